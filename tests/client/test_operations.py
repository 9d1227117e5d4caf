import asyncio
import gzip
import pickle

import numpy as np
import polars as pl
import pytest

from sortal_client import APIError, AsyncClient, Client, InvalidArgument, NotFound
from tests import made_up
from tests.calls import QUICK, TICKETS, ok, refused, unique
from tests.client.sqlite import ON_SQLITE
from tests.server import KEY

pytestmark = ON_SQLITE

TEXTS = made_up.inputs(made_up.tickets(100))


def test_a_models_life(client, tickets, tmp_path):
    assert client.predict(tickets, "I was charged twice")["predictions"][0]["label"] == "billing"
    assert client.promote(tickets, 2)["previous_version"] == 1
    assert client.version(tickets)["settings"] != client.version(tickets, "1")["settings"]
    assert client.roll_back(tickets)["version"] == 1
    assert [move["version"] for move in client.history(tickets)["items"]] == [1, 2, 1]

    copy = client.import_version(unique(), client.export_version(tickets, tmp_path / "m", 2))
    original = client.predict(tickets, TEXTS, version="2")["predictions"]
    assert client.predict(copy["model"], TEXTS)["predictions"] == original

    client.delete_model(tickets)
    with pytest.raises(NotFound) as caught:
        client.metrics(tickets)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.status, error.code, tickets in str(error)) == (404, "model_not_found", True)


def test_every_kind_of_source_makes_the_same_corpus(client, tmp_path):
    frame = pl.read_csv(TICKETS)
    (tmp_path / "packed").write_bytes(gzip.compress(TICKETS.read_bytes()))
    with gzip.open(tmp_path / "packed") as stream:
        sources = [str(TICKETS), TICKETS.read_bytes(), stream, frame, iter(frame.to_dicts())]
        names = [client.upload(unique(), source)["name"] for source in sources]
    for name in names:
        rows = client.rows(name)["items"]
        assert [(row["values"]["text"], row["label"]) for row in rows] == frame.rows()


def test_reading_options_reach_the_server(client):
    stored = client.upload(
        unique(),
        b"a|1|-9\nb|2|3\na|1|4\n",
        header=False,
        label_column="column_1",
        kinds={"column_2": "category"},
        missing_values=["-9"],
    )
    found = [(column["kind"], column["missing"]) for column in stored["columns"]]
    assert (stored["classes"], found) == ({"a": 2, "b": 1}, [("category", 0), ("number", 1)])


def test_lists_are_gathered_from_every_page(client):
    name = client.upload(unique(), made_up.gibberish(1100, words=3), text_columns=["text"])["name"]
    assert [row["row"] for row in client.rows(name)["items"]] == list(range(1, 1101))
    part = client.rows(name, limit=1001)
    assert (len(part["items"]), part["total"]) == (1001, 1100)
    client.correct_labels(name, {1100: "other"})
    assert [row["row"] for row in client.rows(name, label="other")["items"]] == [1100]


def test_batches_shrink_to_the_servers_limit_and_keep_the_order(client, tickets, server):
    def directly(inputs, **options):
        body = {"inputs": inputs, "explain": True} | options
        return server.api.post(f"/v1/models/{tickets}/predict", json=body)

    refused(directly(TEXTS * 3), 413)
    predictions = client.predict(tickets, TEXTS * 3, ids=np.arange(300), explain=True)[
        "predictions"
    ]
    assert [each["id"] for each in predictions] == list(range(300))
    assert predictions[200:] == ok(directly(TEXTS, ids=list(range(200, 300))))["predictions"]
    assert client.predict(tickets, [])["predictions"] == []


def test_an_error_gives_the_position_among_all_the_inputs(client, tickets):
    with pytest.raises(APIError, match=r"^inputs\[57\]"):
        client.predict(tickets, [*TEXTS[:57], {"wrong": "a"}], batch_size=10)
    with pytest.raises(InvalidArgument, match="100 inputs but 1 ids"):
        client.predict(tickets, TEXTS, ids=["a"])


def test_gaps_in_frames_and_arrays_are_missing_values(client):
    name = client.upload(unique(), made_up.customers(80))["name"]
    client.train(name, **QUICK)
    row = {"spend": None, "plan": "pro", "noise": 0.5}
    expected = client.predict(name, row)
    assert client.predict(name, pl.DataFrame([row | {"spend": float("nan")}])) == expected
    numpy_row = {"spend": np.float32("nan"), "plan": np.str_("pro"), "noise": np.float32(0.5)}
    assert client.predict(name, [numpy_row]) == expected


def test_feedback_is_counted_and_moves_to_the_corpus(client, tickets):
    receipt = client.feedback(tickets, ["refund my payment"] * 2, np.array(["billing", "account"]))
    assert (receipt["rows"], receipt["correct"]) == (2, 1)
    assert client.live_accuracy(tickets)["versions"][0]["accuracy"] == 0.5
    assert client.append_feedback(tickets)["rows"] == 102
    assert client.retrain(tickets)["corpus_version"] == 2


def test_a_corpus_is_scored_by_a_version_given_as_text(client, tickets):
    name = unique()
    client.upload(name, TICKETS.read_bytes() + b"Where is my parcel?,\n")
    job = client.score_corpus(tickets, name, version="1")
    assert job["result"]["rows"] == job["result"]["predicted"]["delivery"] == 1
    assert client.score_corpus(tickets, name, rows="all")["result"]["rows"] == 101


def test_a_failed_download_leaves_the_old_file(client, tickets, tmp_path):
    target = tmp_path / "scores.parquet"
    client.download_scores(client.score(tickets, TICKETS), target)
    with pytest.raises(NotFound):
        client.download_scores("unknown", target)
    assert pl.read_parquet(target).height == 100
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize("alias", ["..", "../versions/2", "", "a?b"])
def test_a_name_cannot_reach_another_route(client, alias):
    with pytest.raises(InvalidArgument, match="not a valid name"):
        client.delete_alias("tickets", alias)


def test_the_address_and_the_key_come_from_the_environment(client, server, monkeypatch):
    key = client.create_key(unique(), ["read"])
    monkeypatch.setenv("SORTAL_URL", server.url + "/")
    monkeypatch.setenv("SORTAL_API_KEY", key["key"] + "\n")
    with Client() as reader:
        assert reader.request("GET", "/v1/jobs", query={"limit": 1})["limit"] == 1
        with pytest.raises(APIError) as caught:
            reader.keys()
    assert caught.value.code == "missing_scope"


def test_the_async_client_does_the_same(client, server, tmp_path):
    async def use(name):
        async with AsyncClient(server.url, KEY) as service:
            await service.upload(name, TICKETS)
            await service.train(name, **QUICK)
            await service.export_version(name, tmp_path / "model")
            with pytest.raises(NotFound):
                await service.model("absent")
            return await asyncio.gather(*(service.predict(name, TEXTS) for _ in range(2)))

    name = unique()
    assert asyncio.run(use(name)) == [client.predict(name, TEXTS)] * 2
    assert client.import_version(name, tmp_path / "model")["version"] == 2


def test_an_error_has_the_names_to_choose_from(client):
    with pytest.raises(APIError) as caught:
        client.upload(unique(), TICKETS, label_column="queue")
    assert pickle.loads(pickle.dumps(caught.value)).choices == ["text", "label"]
