"""Traffic in the database, summed by minute, hour and day so that any window is a few rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np
from sqlalchemy import ColumnElement, and_, delete, select
from sqlalchemy.orm import Session

from app.db import now
from app.registry.tables import Version
from app.traffic.tables import Period
from models.arrays import Floats
from models.drift import ROWS

MINUTE, HOUR, DAY = 60, 3600, 86_400
KEPT = {MINUTE: timedelta(hours=2), HOUR: timedelta(days=8), DAY: timedelta(days=366)}

WindowName = Literal["10m", "1h", "24h", "7d", "30d", "365d"]
VersionMinute = tuple[str, int, datetime]


@dataclass(frozen=True)
class Window:
    """The last few steps, of which the newest is still running."""

    step: int
    steps: int

    def starts(self) -> list[datetime]:
        first = self.first_start()
        return [first + timedelta(seconds=self.step * later) for later in range(self.steps)]

    def first_start(self) -> datetime:
        return period_start(now(), self.step) - timedelta(seconds=self.step * (self.steps - 1))

    def holds(self) -> ColumnElement[bool]:
        return and_(Period.seconds == self.step, Period.start >= self.first_start())


WINDOWS: dict[WindowName, Window] = {
    "10m": Window(MINUTE, 10),
    "1h": Window(MINUTE, 60),
    "24h": Window(HOUR, 24),
    "7d": Window(HOUR, 168),
    "30d": Window(DAY, 30),
    "365d": Window(DAY, 365),
}


@dataclass(frozen=True)
class Counts:
    sums: Floats
    abstentions: int
    warned: int

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.sums + other.sums, self.abstentions + other.abstentions, self.warned + other.warned
        )

    @classmethod
    def of(cls, period: Period) -> "Counts":
        return cls(sums_of(period.sums), period.abstentions, period.warned)


def sums_of(stored: bytes) -> Floats:
    return np.frombuffer(stored, "<f8")


def period_start(moment: datetime, seconds: int) -> datetime:
    return datetime.fromtimestamp(moment.timestamp() // seconds * seconds, UTC)


def add(session: Session, counted: Mapping[VersionMinute, Counts]) -> None:
    for (model, number, minute), counts in sorted(counted.items()):
        # The version's row is the lock between workers. One that is gone has no traffic.
        version = select(Version.number).filter_by(model=model, number=number)
        if session.scalar(version.with_for_update(key_share=True)) is not None:
            for seconds in KEPT:
                _add_to(session, model, number, seconds, period_start(minute, seconds), counts)


def _add_to(
    session: Session, model: str, number: int, seconds: int, start: datetime, counts: Counts
) -> None:
    period = session.get(Period, (model, number, seconds, start))
    if period is None:
        series = {"model": model, "version": number, "seconds": seconds}
        expired = delete(Period).filter_by(**series).where(Period.start < now() - KEPT[seconds])
        session.execute(expired)
        session.add(period := Period(**series, start=start))
    else:
        counts += Counts.of(period)
    period.predictions, period.sums = int(counts.sums[ROWS]), counts.sums.astype("<f8").tobytes()
    period.abstentions, period.warned = counts.abstentions, counts.warned
