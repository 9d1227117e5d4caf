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
from app.feedback.service import accuracy_by_version
from app.jobs.schemas import Status
from app.jobs.tables import Heartbeat, Job
from app.overview.schemas import AliasedVersion, Durations, Jobs, State
from app.registry.tables import Alias, Version
from app.traffic.periods import WINDOWS, WindowName
from app.traffic.service import drift_of
from app.traffic.tables import Period

# A reading that takes longer is kept, for so long that reading takes a small share of the time.
CHEAP_SECONDS, KEPT_TIMES, LONGEST_KEPT_SECONDS = 0.02, 50, 30


class Overview:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = threading.Lock()
        self._aliases: list[AliasedVersion] = []
        self._kept_until = 0.0

    def read(self) -> State:
        with self._turn, self._database.read() as session:
            if (started := time.monotonic()) > self._kept_until:
                self._aliases = list(_aliases(session))
                took = time.monotonic() - started
                if took > CHEAP_SECONDS:
                    self._kept_until = started + min(KEPT_TIMES * took, LONGEST_KEPT_SECONDS)
            models, versions = session.execute(
                select(func.count(Version.model.distinct()), func.count())
            ).one()
            return State(
                at=now(),
                corpora=session.scalar(select(func.count(Corpus.id))) or 0,
                models=models,
                versions=versions,
                jobs=_jobs(session),
                aliases=self._aliases,
            )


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


def _aliases(session: Session) -> Iterator[AliasedVersion]:
    hour, day, week = (_predictions(session, window) for window in ("1h", "24h", "7d"))
    aliased = select(Alias.name, Version).join_from(Alias, Version)
    aliased = aliased.options(undefer(Version.classes), undefer(Version.reference))
    for alias, version in session.execute(aliased.order_by(Alias.model, Alias.name)).all():
        key = version.model, version.number
        drift = drift_of(session, version, None) if key in week else {}
        signals = drift.get("signals", [])
        judged = accuracy_by_version(session, model=version.model, window="30d")
        live = next((each for each in judged if each["version"] == version.number), {})
        yield AliasedVersion(
            model=version.model,
            alias=alias,
            version=version.number,
            scores=version.scores,
            predictions_last_hour=hour.get(key, 0),
            predictions_last_day=day.get(key, 0),
            drift=drift.get("status", "too_few"),
            drifted=[each["column"] or each["signal"] for each in signals if each["drifted"]],
            signals=signals,
            feedback_rows=live.get("rows", 0),
            live_accuracy=live.get("accuracy"),
        )


def _predictions(session: Session, window: WindowName) -> dict[tuple[str, int], int]:
    totals = select(Period.model, Period.version, func.sum(Period.predictions))
    totals = totals.where(WINDOWS[window].holds()).group_by(Period.model, Period.version)
    return {(model, number): int(rows) for model, number, rows in session.execute(totals)}
