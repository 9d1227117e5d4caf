"""Stored vectors are found by their texts' digests, for a job or to be erased."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.corpora.tables import Embedding

Item = TypeVar("Item")

AT_ONCE = 500


def digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def in_batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + AT_ONCE] for start in range(0, len(items), AT_ONCE))


def forget(session: Session, corpus_id: int, texts: Iterable[str]) -> None:
    """A text can be partly recovered from its vector, so erasing one erases the other."""
    if session.scalar(select(Embedding.corpus_id).filter_by(corpus_id=corpus_id).limit(1)) is None:
        return
    own = delete(Embedding).filter_by(corpus_id=corpus_id)
    for digests in in_batches([*map(digest, texts)]):
        session.execute(own.where(Embedding.text_sha256.in_(digests)))
