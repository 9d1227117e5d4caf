"""Adding a version to a corpus while others may be changing it too."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from sqlalchemy import update
from sqlalchemy.orm import Session

from app import blobs
from app.corpora import service
from app.corpora.tables import Corpus, CorpusPart, CorpusVersion
from app.db import Database, now

Result = TypeVar("Result")

_turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()


class _Overtaken(Exception):
    """Another change was published first."""


def change(database: Database, name: str, attempt: Callable[[CorpusVersion], Result]) -> Result:
    """Call `attempt` with the latest version, again if another change overtakes it.

    No transaction is open while parts are written. Each retry means that someone else succeeded.
    """
    # Taking turns within the process only saves work; `claim` is what makes it safe.
    with _turns.setdefault(name, threading.Lock()):
        while True:
            with database.read() as session:
                latest = service.find_version(session, name=name)
            try:
                return attempt(latest)
            except _Overtaken:
                continue


def claim(session: Session, corpus: Corpus, new_rows: int = 0) -> None:
    """Lock the corpus, provided that it is as it was when it was read."""
    unchanged = update(Corpus).filter_by(id=corpus.id, revision=corpus.revision)
    advanced = unchanged.values(revision=corpus.revision + 1, next_row=corpus.next_row + new_rows)
    if session.scalar(advanced.returning(Corpus.id)) is None:
        raise _Overtaken


def successor(latest: CorpusVersion, change: str) -> CorpusVersion:
    """The next version, so far the same as the latest."""
    same = {column.key: getattr(latest, column.key) for column in CorpusVersion.__table__.columns}
    own: dict[str, object] = {
        "id": None,
        "number": latest.number + 1,
        "created_at": now(),
        "warnings": [],
    }
    return CorpusVersion(**same | own | {"change": change})


@contextmanager
def new_parts(database: Database) -> Iterator[list[CorpusPart]]:
    """A list for parts as they are written. If anything fails, their blobs go at once."""
    parts: list[CorpusPart] = []
    try:
        yield parts
    except Exception:
        if parts:
            with database.write(staging=True) as session:
                blobs.remove(session, [part.blob_id for part in parts])
        raise


def publish(session: Session, version: CorpusVersion, parts: list[CorpusPart]) -> None:
    session.add(version)
    for part in parts:
        part.corpus_id, part.version = version.corpus_id, version.number
    session.add_all(parts)
    blobs.publish(session, [part.blob_id for part in parts])
    session.flush()
    session.refresh(version)
