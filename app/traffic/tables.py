from datetime import datetime

from sqlalchemy import BigInteger, ForeignKeyConstraint, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db import Base
from app.registry.tables import Version


class Period(Base):
    """A version's predictions in a minute, an hour or a day. It holds sums, never an input."""

    __tablename__ = "traffic"
    __table_args__ = (
        ForeignKeyConstraint(
            ["model", "version"], [Version.model, Version.number], ondelete="CASCADE"
        ),
        Index(None, "seconds", "start"),
    )

    model: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    seconds: Mapped[int] = mapped_column(primary_key=True)
    start: Mapped[datetime] = mapped_column(primary_key=True)
    predictions: Mapped[int] = mapped_column(BigInteger)
    abstentions: Mapped[int] = mapped_column(BigInteger)
    warned: Mapped[int] = mapped_column(BigInteger)
    sums: Mapped[bytes]  # little-endian doubles, as `models.drift` lays them out
