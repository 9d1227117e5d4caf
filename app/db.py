"""Connections and transactions, on SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

from pydantic_core import to_json
from sqlalchemy import (
    JSON,
    URL,
    ColumnElement,
    Connection,
    DateTime,
    Dialect,
    MetaData,
    TypeDecorator,
    bindparam,
    create_engine,
    event,
    make_url,
)
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import DeclarativeBase, QueryableAttribute, Session

from app.errors import SortalError
from app.settings import Settings

BUSY_TIMEOUT_SECONDS = 30
PAGES_RETURNED_AT_ONCE = 4096
OLDEST_SQLITE = (3, 35)  # for RETURNING
POSTGRES_OPTIONS = {
    # Without these, a connection to a machine that has vanished hangs for a quarter of an hour.
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "tcp_user_timeout": "20000",
    # A database made under the C locale is SQL_ASCII, whose text psycopg would return as bytes.
    "client_encoding": "utf8",
}

# What the current request records in the same transaction as its change: who made it, and once.
before_commit: ContextVar[Callable[[Session], None] | None] = ContextVar("hook", default=None)


def now() -> datetime:
    return datetime.now(UTC)


class Timestamp(TypeDecorator[datetime]):
    """A moment in UTC. SQLite keeps no zone, so it is put back on reading."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {datetime: Timestamp, dict[str, Any]: JSON, list[Any]: JSON}


class Database:
    def __init__(self, settings: Settings) -> None:
        if settings.database_url is None:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.engine = create_engine(
            database_url(settings),
            json_serializer=_as_json,
            pool_pre_ping=True,
            pool_size=5,
            max_overflow=15,
            hide_parameters=True,
        )
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        if self.is_sqlite:
            _prepare_sqlite(Path(str(self.engine.url.database)))
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
            self._reader, self._writer = self.engine, self.engine.execution_options(writes=True)
        else:
            # Whatever the server's default, a writer that waited for a lock must see the new rows.
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
            self._writer = self.engine.execution_options(isolation_level="READ COMMITTED")

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Every query in it sees the database as the first did, whatever is deleted meanwhile."""
        with Session(self._reader) as session:
            yield session

    @contextmanager
    def write(self, *, staging: bool = False) -> Iterator[Session]:
        """A transaction that commits on leaving. Keep it short: SQLite has one writer.

        A `staging` transaction changes nothing that a caller can see.
        """
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session
            if not staging and (record := before_commit.get()):
                record(session)

    def return_space(self) -> None:
        """Drop SQLite's free pages, and its log of old ones. PostgreSQL vacuums by itself."""
        if not self.is_sqlite:
            return
        # What fails here is done by the next call, and the runner makes one every minute.
        file = str(self.engine.url.database)
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as connection:
            (free,) = connection.execute("PRAGMA freelist_count").fetchone()
            for _ in range(0, free, PAGES_RETURNED_AT_ONCE):
                connection.executescript(f"PRAGMA incremental_vacuum({PAGES_RETURNED_AT_ONCE})")
            # Writers wait while the checkpoint waits for readers.
            connection.execute("PRAGMA busy_timeout = 200")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def after_commit(session: Session, action: Callable[[], object]) -> None:
    event.listen(session, "after_commit", lambda _: action(), once=True)


def among(column: QueryableAttribute[Any], values: Iterable[str | int]) -> ColumnElement[bool]:
    """IN, for any number of ids. SQLite binds 32,766 parameters at most, and PostgreSQL 65,535."""
    return column.in_(bindparam(None, list(values), column.type, literal_execute=True))


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / "sortal.db"))
    url = make_url(settings.database_url.get_secret_value())
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise ArgumentError("the URL names neither PostgreSQL nor a SQLite file")
    return url.set(drivername="postgresql+psycopg", query={**POSTGRES_OPTIONS, **url.query})


def _as_json(value: object) -> str:
    """NaN becomes null, since PostgreSQL refuses it. Unlike orjson, this takes any integer."""
    return to_json(value, inf_nan_mode="null").decode()


def _prepare_sqlite(file: Path) -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise SortalError(
            "sqlite_too_old",
            f"This Python has SQLite {sqlite3.sqlite_version}, and Sortal needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))}. Use another Python, or set SORTAL_DATABASE_URL.",
        )
    # SQLite would let every user read it. Its log takes the same mode.
    with suppress(FileExistsError):
        file.touch(mode=0o600, exist_ok=False)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `_begin_sqlite` opens transactions instead
    connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000}")
    if connection.execute("PRAGMA page_count").fetchone() == (0,):
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute(f"PRAGMA journal_size_limit = {16 << 20}")
    connection.execute("PRAGMA foreign_keys = ON")
    # Always, not only when erasing: a row's earlier copies were freed by other statements.
    connection.execute("PRAGMA secure_delete = ON")


def _begin_sqlite(connection: Connection) -> None:
    # A reader that later tries to write fails at once, whatever the time-out; a writer waits.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
