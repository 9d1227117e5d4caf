"""Large values in the database: written in short transactions, then published in the caller's."""

import hashlib
import uuid
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import BinaryIO

from sqlalchemy import BigInteger, ForeignKey, delete, insert, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.db import Base, Database, among, now
from app.errors import Unavailable

CHUNK_BYTES = 8 << 20
ABANDONED_AFTER = timedelta(hours=1)


class Blob(Base):
    __tablename__ = "blobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    size: Mapped[int] = mapped_column(BigInteger, default=0)
    sha256: Mapped[str] = mapped_column(default="")
    published: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)


class BlobChunk(Base):
    __tablename__ = "blob_chunks"

    blob_id: Mapped[str] = mapped_column(ForeignKey(Blob.id, ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


def store(database: Database, source: BinaryIO) -> str:
    """Write a blob and return its id. Unless it is published, `sweep` removes it."""
    blob_id, digest, size = uuid.uuid4().hex, hashlib.sha256(), 0
    with database.write(staging=True) as session:
        session.add(Blob(id=blob_id))
    for position, data in enumerate(iter(lambda: source.read(CHUNK_BYTES), b"")):
        digest.update(data)
        size += len(data)
        with database.write(staging=True) as session:
            session.execute(insert(BlobChunk).values(blob_id=blob_id, position=position, data=data))
    with database.write(staging=True) as session:
        session.execute(
            update(Blob).where(Blob.id == blob_id).values(size=size, sha256=digest.hexdigest())
        )
    return blob_id


def publish(session: Session, blob_ids: Iterable[str]) -> None:
    wanted = set(blob_ids)
    published = update(Blob).where(among(Blob.id, wanted)).values(published=True)
    if len(session.scalars(published.returning(Blob.id)).all()) < len(wanted):
        raise Unavailable(
            "storing_too_slow",
            "Storing took so long that its first parts were cleared away as abandoned, and "
            "nothing was kept. Try again when the server is less busy, or with less data.",
        )


def load(session: Session, blob_id: str) -> bytes:
    chunks = select(BlobChunk.data).where(BlobChunk.blob_id == blob_id).order_by(BlobChunk.position)
    data = b"".join(session.scalars(chunks))
    if hashlib.sha256(data).hexdigest() != session.scalar(
        select(Blob.sha256).filter_by(id=blob_id)
    ):
        raise Unavailable(
            "damaged_file", "A stored file does not match its checksum. Restore it from a backup."
        )
    return data


def remove(session: Session, blob_ids: Iterable[str]) -> None:
    session.execute(delete(Blob).where(among(Blob.id, blob_ids)))


def sweep(session: Session) -> None:
    """Remove blobs whose writer died before publishing them."""
    session.execute(delete(Blob).where(~Blob.published, Blob.created_at < now() - ABANDONED_AFTER))
