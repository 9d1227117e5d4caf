import pytest

from sortal_client import Client
from tests.calls import QUICK, TICKETS, unique
from tests.server import KEY


@pytest.fixture(scope="session")
def client(server):
    with Client(server.url, KEY) as connected:
        yield connected


@pytest.fixture
def tickets(client):
    """A model of its own, with two versions, and a corpus of the same name."""
    name = client.upload(unique(), TICKETS)["name"]
    client.train(name, **QUICK)
    client.train(name, params={"smoothing": 50}, **QUICK)
    return name
