"""The client on a network that loses replies."""

import socket
import time

import httpx
import pytest

from sortal_client import APIError, Client, Unreachable
from tests.calls import QUICK, TICKETS, unique
from tests.client.sqlite import ON_SQLITE
from tests.server import KEY, free_port

pytestmark = ON_SQLITE


class Meddling(httpx.HTTPTransport):
    """Reaches the real server, then lets `meddle` act or give another reply."""

    def __init__(self, meddle):
        super().__init__()
        self.meddle, self.count = meddle, 0

    def handle_request(self, request):
        response = super().handle_request(request)
        response.read()
        self.count += 1
        return self.meddle(self.count) or response


def lose_every_other(count):
    if count % 2:
        raise httpx.ReadError("Connection reset")


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


def test_a_write_whose_reply_is_lost_happens_once(client, server, tickets, pauses):
    client.promote(tickets, 2)
    with Client(server.url, KEY, transport=Meddling(lose_every_other)) as unlucky:
        with TICKETS.open("rb") as stream:
            assert unlucky.append(tickets, stream)["rows"] == 200
        assert unlucky.train(tickets, **QUICK)["version"] == 3
        assert unlucky.roll_back(tickets)["version"] == 1
    assert len(pauses) >= 4
    assert client.corpus(tickets)["version"] == 2
    assert client.jobs(model=tickets)["total"] == 3


def test_what_would_happen_twice_is_not_retried(client, server):
    name = unique()
    with (
        Client(server.url, KEY, transport=Meddling(lose_every_other)) as unlucky,
        pytest.raises(Unreachable, match="may or may not"),
    ):
        unlucky.create_key(name, ["read"])
    assert [key["name"] for key in client.keys()["items"]].count(name) == 1


def test_retries_heed_retry_after_and_come_to_an_end(server, pauses):
    busy = Meddling(lambda _: httpx.Response(503, headers={"Retry-After": "7"}, text="<html>"))
    with (
        Client(server.url, KEY, retries=2, transport=busy) as refused,
        pytest.raises(APIError, match="503 Service Unavailable, but not as Sortal does"),
    ):
        refused.models()
    assert busy.count == 3
    assert [int(pause) for pause in pauses] == [7, 7]


def test_a_promotion_between_batches_does_not_mix_versions(client, server, tickets):
    def promote(_):
        client.promote(tickets, 2)

    with Client(server.url, KEY, transport=Meddling(promote)) as racing:
        reply = racing.predict(tickets, ["a refund"] * 3, batch_size=1)
    assert reply == client.predict(tickets, ["a refund"] * 3, version=1)
    assert reply["predictions"] != client.predict(tickets, ["a refund"] * 3)["predictions"]


def test_with_no_server_the_error_says_how_to_start_one(pauses):
    with pytest.raises(Unreachable, match="sortal serve"):
        Client(f"http://127.0.0.1:{free_port()}", KEY).models()


def test_a_silent_server_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        impatient = Client(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.05, retries=0)
        with pytest.raises(Unreachable, match="timed out"):
            impatient.models()
