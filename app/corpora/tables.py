"""Corpora in the database. Ids are never reused, so a model can always say what it was fed."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.blobs import Blob
from app.db import Base, now


class Corpus(Base):
    __tablename__ = "corpora"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    next_row: Mapped[int] = mapped_column(BigInteger, default=1)
    revision: Mapped[int] = mapped_column(default=0)  # counts changes, erasures included
    created_at: Mapped[datetime] = mapped_column(default=now)


class CorpusVersion(Base):
    __tablename__ = "corpus_versions"
    __table_args__ = (UniqueConstraint("corpus_id", "number"), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    corpus_id: Mapped[int] = mapped_column(ForeignKey(Corpus.id, ondelete="CASCADE"))
    number: Mapped[int]
    base: Mapped[int]  # the version that last replaced every row; earlier parts do not count
    change: Mapped[str]
    rows: Mapped[int]  # labelled ones
    unlabelled_rows: Mapped[int]
    label_column: Mapped[str]
    id_column: Mapped[str | None]
    classes: Mapped[dict[str, Any]]  # label: rows, in code-point order
    columns: Mapped[list[Any]]  # each a `schemas.CorpusColumn`; the label is not among them
    reading: Mapped[dict[str, Any]]  # a `schemas.Reading`
    warnings: Mapped[list[Any]]
    created_at: Mapped[datetime] = mapped_column(default=now)

    corpus: Mapped[Corpus] = relationship(lazy="joined", innerjoin=True)


class CorpusPart(Base):
    """A Parquet file that a version added: new rows, or amendments to earlier ones."""

    __tablename__ = "corpus_parts"

    id: Mapped[int] = mapped_column(primary_key=True)
    corpus_id: Mapped[int] = mapped_column(ForeignKey(Corpus.id, ondelete="CASCADE"), index=True)
    version: Mapped[int]
    amends: Mapped[bool]
    blob_id: Mapped[str] = mapped_column(ForeignKey(Blob.id), index=True)
    first_row: Mapped[int] = mapped_column(BigInteger)
    last_row: Mapped[int] = mapped_column(BigInteger)


class Embedding(Base):
    """A text's vector, kept so that no job encodes a text that an earlier one did."""

    __tablename__ = "embeddings"

    corpus_id: Mapped[int] = mapped_column(
        ForeignKey(Corpus.id, ondelete="CASCADE"), primary_key=True
    )
    text_sha256: Mapped[bytes] = mapped_column(primary_key=True)
    encoder_checksum: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes]  # little-endian float32
