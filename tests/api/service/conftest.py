import pytest

from tests.calls import TICKETS, train, upload


@pytest.fixture(scope="session")
def tickets(api):
    return upload(api, TICKETS)


@pytest.fixture(scope="session")
def trained(api, tickets):
    """A validated model that no test changes."""
    return train(api, tickets, algorithm="naive_bayes")
