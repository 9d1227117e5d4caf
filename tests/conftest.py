import os
from pathlib import Path

import pytest
from hypothesis import settings

from app.runtime.processes import collect_garbage_seldom
from tests.server import POSTGRES_URL, Server, empty_database

# Tests run side by side, so a library's spinning threads would only take each other's cores.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="passive")
collect_garbage_seldom()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("SORTAL_TEST_SHARED", Path(__file__).parents[2] / "shared"))
ONE_SET_UP = {"console", "embeddings"}
SLOW = {*ONE_SET_UP, "operations", "test_docs.py", "test_project.py", "test_prometheus.py"}


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one process, and the slowest go first."""

    def engine_of(item):
        return getattr(getattr(item, "callspec", None), "params", {}).get("engine", "sqlite")

    for item in items:
        together = item.path.parent if item.path.parent.name in ONE_SET_UP else item.path
        item.add_marker(
            pytest.mark.xdist_group(f"{together.parent.name}-{together.stem}-{engine_of(item)}")
        )
    yield
    # A process that went back to SQLite would have to start its shared server again.
    items.sort(
        key=lambda item: (engine_of(item) != "sqlite", SLOW.isdisjoint(item.path.parts[-3:]))
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    lacks_data = "shared" in item.fixturenames and not SHARED.is_dir()
    if report.skipped and item.config.getoption("no_skips") and not lacks_data:
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@pytest.fixture(scope="session", params=["sqlite", "postgresql"] if POSTGRES_URL else ["sqlite"])
def engine(request):
    return request.param


@pytest.fixture
def database_url(engine):
    """An empty database of each kind, for a test that starts its own server."""
    with empty_database(engine) as url:
        yield url


@pytest.fixture(scope="session")
def server(engine, tmp_path_factory):
    """Shared by all tests, so each uses names of its own."""
    with (
        empty_database(engine) as url,
        Server(tmp_path_factory.mktemp(engine), database_url=url) as running,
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
