"""The service's state, read from the database at a cost that polling cannot drive up."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import get_args

from sqlalchemy import func, select
from sqlalchemy.orm import Session, undefer

from app.corpora.tables import Corpus
from app.db import Database, now
from app.feedback.service import figures_by_version
from app.jobs.schemas import Status
from app.jobs.tables import Heartbeat, Job
from app.overview.schemas import AliasedVersion, Durations, Jobs, State
from app.registry.tables import Alias, Version
from app.traffic.periods import WINDOWS, WindowName
from app.traffic.schemas import DriftStatus, Signal
from app.traffic.service import WIDENING, drift_of
from app.traffic.tables import Period

# Feedback that takes longer to add up is not added up again for many times as long.
CHEAP_SECONDS, KEPT_TIMES, LONGEST_KEPT_SECONDS = 0.1, 50, 60

Numbered = tuple[str, int]


class Overview:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = threading.Lock()
        # By version and by its traffic in each window: drift changes only when that does.
        self._drift: dict[tuple[object, ...], tuple[DriftStatus, list[Signal]]] = {}
        self._feedback: dict[Numbered, tuple[int, float]] = {}
        self._feedback_kept_until = 0.0

    def read(self) -> State:
        with self._turn, self._database.read() as session:
            self._read_feedback(session)
            models, versions = session.execute(
                select(func.count(Version.model.distinct()), func.count())
            ).one()
            return State(
                at=now(),
                corpora=session.scalar(select(func.count(Corpus.id))) or 0,
                models=models,
                versions=versions,
                jobs=_jobs(session),
                aliases=list(self._aliases(session)),
            )

    def _read_feedback(self, session: Session) -> None:
        if (started := time.monotonic()) > self._feedback_kept_until:
            self._feedback = {
                (row.model, row.version): (row.rows, row.correct / row.rows)
                for row in session.execute(figures_by_version("30d"))
            }
            if (took := time.monotonic() - started) > CHEAP_SECONDS:
                self._feedback_kept_until = started + min(KEPT_TIMES * took, LONGEST_KEPT_SECONDS)

    def _aliases(self, session: Session) -> Iterator[AliasedVersion]:
        traffic = [_predictions(session, window) for window in WIDENING]
        known, self._drift = self._drift, {}
        aliased = select(Alias.name, Version.model, Version.number, Version.scores)
        aliased = aliased.join_from(Alias, Version).order_by(Alias.model, Alias.name)
        for alias, model, number, scores in session.execute(aliased).all():
            hour, day, week = (counts.get((model, number), 0) for counts in traffic)
            key = model, number, hour, day, week
            if key not in known:
                known[key] = _drift(session, model, number) if week else ("too_few", [])
            status, signals = self._drift[key] = known[key]
            rows, accuracy = self._feedback.get((model, number), (0, None))
            yield AliasedVersion(
                model=model,
                alias=alias,
                version=number,
                scores=scores,
                predictions_last_hour=hour,
                predictions_last_day=day,
                drift=status,
                drifted=[each.column or each.signal for each in signals if each.drifted],
                signals=signals,
                feedback_rows=rows,
                live_accuracy=accuracy,
            )


def _drift(session: Session, model: str, number: int) -> tuple[DriftStatus, list[Signal]]:
    needed = undefer(Version.classes), undefer(Version.reference)
    version = session.get_one(Version, (model, number), options=needed)
    found = drift_of(session, version, None)
    return found["status"], [Signal(**signal | {"bins": []}) for signal in found["signals"]]


def _jobs(session: Session) -> Jobs:
    moment = now()
    counts = dict(session.execute(select(Job.status, func.count()).group_by(Job.status)).all())
    oldest = session.scalar(select(func.min(Job.created_at)).filter_by(status="queued"))
    recent = select(Job.kind, Job.status, Job.started_at, Job.finished_at)
    seconds, failed = defaultdict(list), 0
    for kind, status, start, end in session.execute(
        recent.where(Job.finished_at > moment - timedelta(days=1))
    ):
        assert end is not None
        failed += status == "failed" and end > moment - timedelta(hours=1)
        if status == "succeeded" and start:
            seconds[kind].append((end - start).total_seconds())
    return Jobs(
        counts={status: counts.get(status, 0) for status in get_args(Status)},
        runners=session.scalar(select(func.count()).where(Heartbeat.expires_at > moment)) or 0,
        longest_wait_seconds=(moment - oldest).total_seconds() if oldest else 0,
        failed_last_hour=failed,
        durations=[
            Durations(
                kind=kind, jobs=len(own), mean_seconds=sum(own) / len(own), longest_seconds=max(own)
            )
            for kind, own in sorted(seconds.items())
        ],
    )


def _predictions(session: Session, window: WindowName) -> dict[Numbered, int]:
    totals = select(Period.model, Period.version, func.sum(Period.predictions))
    totals = totals.where(WINDOWS[window].holds()).group_by(Period.model, Period.version)
    return {(model, number): int(rows) for model, number, rows in session.execute(totals)}
