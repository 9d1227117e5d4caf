import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

from tests.server import POSTGRES_URL, Server, postgres_database

# Tests run side by side, so a library's spinning threads would only take each other's cores.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="passive")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("SORTAL_TEST_SHARED", Path(__file__).parents[2] / "shared"))


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    lacks_data = "shared" in item.fixturenames and not SHARED.is_dir()
    if report.skipped and item.config.getoption("no_skips") and not lacks_data:
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@contextmanager
def _database_url(engine):
    if engine == "sqlite":
        yield None
    elif POSTGRES_URL is None:
        pytest.skip("needs PostgreSQL: set SORTAL_TEST_POSTGRES_URL")
    else:
        with postgres_database() as url:
            yield url


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def engine(request):
    return request.param


@pytest.fixture
def database_url(engine):
    """An empty database of each kind, for a test that starts its own server."""
    with _database_url(engine) as url:
        yield url


@pytest.fixture(scope="session")
def server(engine, tmp_path_factory):
    """Shared by all tests, so each uses names of its own."""
    with (
        _database_url(engine) as url,
        Server(tmp_path_factory.mktemp(engine), database_url=url, job_warm_up=None) as running,
    ):
        yield running


@pytest.fixture(scope="session")
def api(server):
    return server.api


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real corpora: set SORTAL_TEST_SHARED to their folder")
    return SHARED
