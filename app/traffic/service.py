"""A model's traffic and a version's drift, read from the stored sums."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db import among
from app.registry.tables import Version
from app.traffic.periods import WINDOWS, WindowName, sums_of
from app.traffic.tables import Period
from models import drift

# Unless a window is named, drift is judged on the first of these that holds enough.
WIDENING: tuple[WindowName, ...] = ("1h", "24h", "7d")
ENOUGH_PREDICTIONS = 500


def traffic(
    session: Session, *, model: str, number: int | None, window: WindowName
) -> dict[str, Any]:
    query = select(Period).filter_by(model=model).where(WINDOWS[window].holds())
    periods = session.scalars(query.filter_by(version=number) if number else query).all()
    used = among(Version.number, {period.version for period in periods})
    named = select(Version.number, Version.classes).filter_by(model=model).where(used)
    classes = dict(session.execute(named).all())
    by_start: dict[datetime, list[Period]] = defaultdict(list)
    for period in periods:
        by_start[period.start].append(period)
    return _volume(periods, classes) | {
        "model": model,
        "window": window,
        "step_seconds": WINDOWS[window].step,
        "points": [
            {"start": start} | _volume(by_start[start], classes)
            for start in WINDOWS[window].starts()
        ],
    }


def _volume(periods: Sequence[Period], classes: Mapping[int, list[str]]) -> dict[str, Any]:
    by_version: dict[int, Any] = defaultdict(int)
    for period in periods:
        by_version[period.version] += sums_of(period.sums)
    totals, by_class = np.zeros(drift.FIRST_BIN), Counter[str]()
    for number, sums in by_version.items():
        totals += sums[: drift.FIRST_BIN]
        counts = sums[drift.FIRST_BIN :].astype(int).tolist()
        by_class.update(dict(zip(classes[number], counts, strict=False)))
    rows, terms = totals[drift.ROWS], totals[drift.TERMS]
    return {
        "predictions": int(rows),
        "abstentions": sum(period.abstentions for period in periods),
        "warned": sum(period.warned for period in periods),
        "mean_confidence": totals[drift.CONFIDENCE] / rows if rows else None,
        "unknown_words": totals[drift.UNKNOWN_TERMS] / terms if terms else None,
        "classes": dict(sorted((+by_class).items())),
        "versions": {number: int(sums[drift.ROWS]) for number, sums in by_version.items()},
    }


def drift_of(session: Session, version: Version, window: WindowName | None) -> dict[str, Any]:
    own = select(Period.sums).filter_by(model=version.model, version=version.number)
    for name in (window,) if window else WIDENING:
        found = [sums_of(sums) for sums in session.scalars(own.where(WINDOWS[name].holds()))]
        sums = np.sum(found, axis=0) if found else None
        rows = 0 if sums is None else int(sums[drift.ROWS])
        if rows >= ENOUGH_PREDICTIONS:
            break
    signals = drift.Reference.model_validate(version.reference).signals(sums, version.classes)
    status = "drifted" if any(signal["drifted"] for signal in signals) else "stable"
    return {
        "model": version.model,
        "version": version.number,
        "window": name,
        "predictions": rows,
        "status": status if rows >= drift.FEWEST_ROWS else "too_few",
        "signals": signals,
    }
