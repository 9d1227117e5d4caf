from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db import Base, now
from app.registry.tables import ModelName


class Feedback(Base):
    """Outlives the version that was judged, since the labelled input is worth keeping."""

    __tablename__ = "feedback"
    __table_args__ = (Index(None, "model", "created_at"), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(ForeignKey(ModelName.name))
    version: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)
    is_right: Mapped[bool]
    log_loss: Mapped[float]
    confidence: Mapped[float]
    label: Mapped[str]
    predicted: Mapped[str]
    # Once a corpus has the input, it is gone from here: erasing it there leaves no copy.
    corpus: Mapped[str | None]
    input: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
