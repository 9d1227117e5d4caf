import pytest

from tests.calls import TICKETS, train, upload
from tests.encoders import EMBEDDED, default_folder


@pytest.fixture(scope="session")
def embedded(api):
    """A version with the default encoder."""
    default_folder()
    return train(api, upload(api, TICKETS), **EMBEDDED)
