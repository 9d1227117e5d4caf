from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db import Base, now

UNFINISHED = ("queued", "running")


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "status", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    status: Mapped[str] = mapped_column(default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str] = mapped_column(default="queued")
    model: Mapped[str]
    version: Mapped[int | None]
    corpus: Mapped[str | None]
    corpus_version: Mapped[int | None]
    corpus_version_id: Mapped[int | None]
    error: Mapped[str | None]
    error_code: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    holder: Mapped[str | None]  # new for each attempt; only its bearer may write to the job
    lease_ends_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    created_by: Mapped[str]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None] = mapped_column(index=True)
    warnings: Mapped[list[Any]] = mapped_column(default=list)
    files: Mapped[dict[str, Any]] = mapped_column(default=dict)  # blobs, which expire with the job
    spec: Mapped[dict[str, Any]]
    result: Mapped[dict[str, Any]] = mapped_column(default=dict)


class Heartbeat(Base):
    """A row for each living runner."""

    __tablename__ = "runners"

    id: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]
