from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, ForeignKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.blobs import Blob
from app.db import Base, now


class ModelName(Base):
    """Outlives a deleted model, so that its numbers are never reused."""

    __tablename__ = "models"

    name: Mapped[str] = mapped_column(primary_key=True)
    last_number: Mapped[int]


class Version(Base):
    __tablename__ = "versions"

    model: Mapped[str] = mapped_column(ForeignKey(ModelName.name), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    algorithm: Mapped[str]
    # Plain values, since a model goes on serving when its corpus is deleted.
    corpus: Mapped[str | None]
    corpus_version: Mapped[int | None]
    corpus_version_id: Mapped[int | None] = mapped_column(index=True)
    job_id: Mapped[str | None]
    seed: Mapped[int] = mapped_column(BigInteger)
    scores: Mapped[dict[str, Any]]  # the headline figures of `metrics`
    warnings: Mapped[list[Any]]
    file_id: Mapped[str] = mapped_column(ForeignKey(Blob.id), index=True)
    record_id: Mapped[str] = mapped_column(ForeignKey(Blob.id), index=True)
    format: Mapped[int]
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    memory_bytes: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[datetime] = mapped_column(default=now)
    created_by: Mapped[str]
    # Large, and left out of lists. SQLite reads past earlier columns, so they come last.
    columns: Mapped[list[Any]] = mapped_column(deferred_group="detail")
    classes: Mapped[list[Any]] = mapped_column(deferred_group="detail")
    spec: Mapped[dict[str, Any]] = mapped_column(deferred_group="detail")  # as it was asked for
    settings: Mapped[dict[str, Any]] = mapped_column(deferred_group="detail")  # as it was chosen
    metrics: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    reference: Mapped[dict[str, Any]] = mapped_column(deferred=True)  # the model's, for drift


class Alias(Base):
    __tablename__ = "aliases"
    __table_args__ = (ForeignKeyConstraint(["model", "number"], [Version.model, Version.number]),)

    model: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int]


class AliasMove(Base):
    __tablename__ = "alias_moves"

    id: Mapped[int] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(ForeignKey(ModelName.name), index=True)
    alias: Mapped[str]
    action: Mapped[str]
    version: Mapped[int | None]
    previous_version: Mapped[int | None]
    at: Mapped[datetime] = mapped_column(default=now)
    actor: Mapped[str]
