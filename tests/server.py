"""A real server in its own process, on a database of its own."""

import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest
from sqlalchemy import make_url

from app.db import Database
from app.settings import Settings

KEY = "key-for-tests"
# A job at a low priority would crawl on a busy machine, and a failure needs its whole traceback.
# Most servers run one kind of job, or none, so loading every method would be wasted.
DEFAULTS = {"api_key": KEY, "job_niceness": 0, "log_level": "debug", "job_warm_up": False}
AS_SHIPPED = dict.fromkeys(DEFAULTS.keys() - {"api_key"})
POSTGRES_URL = os.environ.get("SORTAL_TEST_POSTGRES_URL")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def postgres_database():
    name = f"sortal_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    try:
        yield make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(POSTGRES_URL, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def empty_database(engine):
    if engine == "sqlite":
        yield None
    elif POSTGRES_URL is None:
        pytest.skip("needs PostgreSQL: set SORTAL_TEST_POSTGRES_URL")
    else:
        with postgres_database() as url:
            yield url


class Server:
    """Keyword arguments are settings: `max_rows=10` sets SORTAL_MAX_ROWS, and None unsets."""

    def __init__(self, folder, *arguments, command=None, **settings):
        self.folder = Path(folder)
        self.log = self.folder / "server.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"data_dir": self.folder / "data"} | DEFAULTS | settings
        command = command or Path(sys.executable).with_name("sortal")
        self.command = [command, "serve", "--port", str(self.port), *arguments]
        self.api = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {KEY}"}, timeout=300
        )

    @property
    def environment(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SORTAL_")}
        own = {f"SORTAL_{k.upper()}": str(v) for k, v in self.settings.items() if v is not None}
        return inherited | own

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 300
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.api.get("/readyz").status_code == 200:
                    return self
            except httpx.TransportError:
                pass
            time.sleep(0.05)
        self.stop(signal.SIGKILL)
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(60)

    def processes(self, module=""):
        """The living processes below the first one, such as "app.jobs.child"."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if is_alive(process) and module in " ".join(process.cmdline()):
                    found.append(process)
        return found

    @contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def client(self, key=KEY):
        """One that connects anew for each request, and so reaches every worker in time."""
        headers = {"Connection": "close"} | ({"Authorization": f"Bearer {key}"} if key else {})
        return httpx.Client(base_url=self.url, headers=headers, timeout=300)

    @property
    def scratch(self):
        return Path(self.processes()[0].environ()["TMPDIR"])

    @contextmanager
    def database(self):
        """The server's own, to look behind the API or to do damage."""
        where = {name: self.settings.get(name) for name in ("data_dir", "database_url")}
        database = Database(Settings(**where))
        try:
            yield database
        finally:
            database.engine.dispose()

    @contextmanager
    def session(self):
        with self.database() as database, database.write() as session:
            yield session

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.api.close()
        self.stop()
