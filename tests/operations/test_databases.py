"""Where SQLite and PostgreSQL differ from each other, from build to build, or by their settings."""

import io
import math
import sqlite3
import stat
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import psycopg
import pytest
from sqlalchemy import event, func, make_url, select, update
from sqlalchemy.pool import Pool

from app import blobs, migrate
from app.db import Database, among, now
from app.errors import NoSpace, SortalError, Unavailable
from app.jobs import queue
from app.jobs.tables import Job
from app.runtime.resources import require_disk
from app.settings import Settings
from tests.server import POSTGRES_URL


@contextmanager
def migrated(**settings):
    database = Database(Settings(**settings))
    migrate.upgrade(database)
    try:
        yield database
    finally:
        database.engine.dispose()


@pytest.fixture
def stock_sqlite():
    """SQLite's own defaults, which Debian's build changes."""

    def reset(connection, _record):
        if isinstance(connection, sqlite3.Connection):
            connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32_766)
            connection.execute("PRAGMA secure_delete = OFF")

    event.listen(Pool, "connect", reset)
    yield
    event.remove(Pool, "connect", reset)


@pytest.fixture
def database(stock_sqlite, database_url, tmp_path):
    with migrated(data_dir=tmp_path, database_url=database_url) as opened:
        yield opened


def stored(database, data=b"data"):
    return blobs.store(database, io.BytesIO(data))


def test_a_statement_takes_more_ids_than_can_be_bound(database):
    kept, doomed = stored(database), stored(database)
    with database.write() as session:
        blobs.remove(session, [doomed, "it's 100%", *map(str, range(70_000))])
        blobs.remove(session, [])
        assert session.scalars(select(blobs.Blob.id)).all() == [kept]
        sized = select(func.count()).where(among(blobs.Blob.size, range(70_000)))
        assert session.scalar(sized) == 1


def test_a_reader_still_sees_what_is_deleted_meanwhile(database):
    blob_id = stored(database)
    with database.read() as reading:
        assert reading.scalar(select(blobs.Blob.id)) == blob_id
        with database.write() as session:
            blobs.remove(session, [blob_id])
        assert blobs.load(reading, blob_id) == b"data"


def test_a_blob_that_was_swept_cannot_be_published(database):
    slow = stored(database)
    with database.write() as session:
        session.execute(update(blobs.Blob).values(created_at=now() - timedelta(days=1)))
        blobs.sweep(session)
    last = stored(database)
    with pytest.raises(Unavailable, match="nothing was kept"), database.write() as session:
        blobs.publish(session, [slow, last])


def test_a_job_that_does_not_succeed_keeps_no_input(database):
    files = {"input": stored(database)}
    job = Job(kind="score", model="", created_by="", spec={}, files=files)
    with database.write() as session:
        queue.submit(session, Settings(), job)
    with database.write() as session:
        assert queue.cancel(session, job.id).files == {}
        assert session.scalar(select(blobs.Blob.id)) is None


def test_json_is_stored_alike(database):
    result = {"undefined": math.nan, "nul": "\0é", "huge": 10**30}
    with database.write() as session:
        session.add(Job(id="a", kind="", model="", created_by="", spec={}, result=result))
    with database.read() as session:
        assert session.get(Job, "a").result == result | {"undefined": None}


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_sqlites_files_are_private_and_keep_nothing_that_was_deleted(database, tmp_path):
    secret, _ = stored(database, b"a secret " * 20), stored(database)
    with database.write() as session:
        blobs.remove(session, [secret])
    database.return_space()
    files = list(tmp_path.glob("sortal.db*"))
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert not [file.name for file in files if b"a secret" in file.read_bytes()]


def test_an_old_sqlite_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SortalError, match=r"needs 3\.35"):
        Database(Settings(data_dir=tmp_path))


def test_the_disk_of_a_sqlite_url_is_watched(tmp_path, monkeypatch):
    def usage(path):
        return type("Usage", (), {"free": 0 if path == tmp_path else 1 << 40})

    monkeypatch.setattr("shutil.disk_usage", usage)
    with pytest.raises(NoSpace, match="for the database"):
        require_disk(Settings(database_url=f"sqlite:///{tmp_path}/own.db"), 0)


@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
def test_postgresql_may_have_other_defaults(database_url):
    name = f"{make_url(database_url).database}_c"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as admin, ExitStack() as stack:
        admin.execute(f"CREATE DATABASE {name} ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
        stack.callback(admin.execute, f"DROP DATABASE {name} WITH (FORCE)")
        admin.execute(f"ALTER DATABASE {name} SET default_transaction_isolation = serializable")
        url = make_url(database_url).set(database=name).render_as_string(hide_password=False)
        with migrated(database_url=url) as database, database.write() as session:
            assert session.scalar(select(func.trim(" é📦 "))) == "é📦"
            assert session.scalar(func.current_setting("transaction_isolation")) == "read committed"
