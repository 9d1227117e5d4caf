from datetime import datetime, timedelta

from sqlalchemy import delete, func, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.db import Base, now

REMEMBERED_FOR = timedelta(hours=24)


class StoredReply(Base):
    """Made in the transaction that carries a request out; the reply is added just after."""

    __tablename__ = "stored_replies"

    key: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    fingerprint: Mapped[str]
    status: Mapped[int | None]
    location: Mapped[str | None]
    body: Mapped[bytes | None]


def forget_old_replies(session: Session) -> None:
    session.execute(delete(StoredReply).where(StoredReply.created_at < now() - REMEMBERED_FOR))


def forget_bodies(session: Session, *, starting: bytes) -> None:
    """A retry of such a request still does not run; it is told that the reply is lost."""
    starts_so = func.substr(StoredReply.body, 1, len(starting)) == starting
    session.execute(update(StoredReply).where(starts_so).values(status=None, body=None))
