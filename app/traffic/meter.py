"""Counting predictions for next to nothing: they are set aside, and summed hundreds at a time."""

from collections.abc import Container
from typing import ClassVar

import numpy as np

from app.db import now
from app.monitoring.metrics import ABSTENTIONS, CONFIDENCE, PREDICTIONS
from app.traffic.periods import MINUTE, Counts, VersionMinute, period_start
from models.arrays import Floats
from models.model import Model, Posteriors

ROWS_AT_ONCE = 1024
NUMBERS_AT_ONCE = 1 << 16  # what may be held of posteriors and cells: half a megabyte


class Meter:
    """One loaded version's. Except for `abstained`, it is used on the event loop only."""

    waiting: ClassVar[set["Meter"]] = set()
    unsaved: ClassVar[dict[VersionMinute, Counts]] = {}

    def __init__(self, name: str, number: int, model: Model) -> None:
        self._version, self._classes, self._reference = (
            (name, number),
            model.classes,
            model.reference,
        )
        width = len(model.classes) + len(model.featuriser.table)
        self._room = min(ROWS_AT_ONCE, NUMBERS_AT_ONCE // width)
        self._abstentions: list[int] = []
        self._clear()

    def add(self, posteriors: Posteriors, best: list[int]) -> None:
        features = posteriors.features
        self.waiting.add(self)
        self._best += best
        self._probabilities.append(posteriors.probabilities)
        self._warned += len(posteriors.warnings)
        if self._reference.columns:
            self._cells.append(features.cells)
        if features.terms:
            self._known += len(features.terms[0].columns)
            self._unknown += posteriors.unknown_terms
        if len(self._best) >= self._room:
            self._sum_up()

    def abstained(self, rows: int) -> None:
        self._abstentions.append(rows)
        self.waiting.add(self)

    @classmethod
    def sum_up_all(cls) -> None:
        while cls.waiting:
            cls.waiting.pop()._sum_up()

    @classmethod
    def keep_only(cls, versions: Container[object]) -> None:
        """Drop the series of deleted versions."""
        cls.sum_up_all()
        for series in (PREDICTIONS.values, ABSTENTIONS.values, CONFIDENCE.cells):
            for labels in [labels for labels in series if labels[:2] not in versions]:
                del series[labels]

    @classmethod
    def keep(cls, minute: VersionMinute, counts: Counts) -> None:
        cls.unsaved[minute] = cls.unsaved[minute] + counts if minute in cls.unsaved else counts

    def _sum_up(self) -> None:
        best = np.array(self._best, np.intp)
        probabilities = _stacked(self._probabilities, len(self._classes))
        confidence = probabilities[np.arange(len(best)), best]
        cells = _stacked(self._cells, len(self._reference.columns))
        terms = self._known + self._unknown, self._unknown
        sums = self._reference.sums(best, confidence, cells, terms)
        abstentions = sum(self._abstentions.pop() for _ in range(len(self._abstentions)))
        minute = (*self._version, period_start(now(), MINUTE))
        self.keep(minute, Counts(sums, abstentions, self._warned))
        for code, rows in zip(*np.unique(best, return_counts=True), strict=True):
            PREDICTIONS.values[*self._version, self._classes[code]] += int(rows)
        buckets = np.searchsorted(CONFIDENCE.bounds, confidence)
        counts = np.bincount(buckets, minlength=len(CONFIDENCE.bounds) + 1)
        observed = np.append(counts, confidence.sum()) + CONFIDENCE.cells[self._version]
        CONFIDENCE.cells[self._version] = observed.tolist()
        ABSTENTIONS.values[self._version] += abstentions
        self._clear()

    def _clear(self) -> None:
        self._best: list[int] = []
        self._probabilities: list[Floats] = []
        self._cells: list[Floats] = []
        self._warned = self._known = self._unknown = 0


def _stacked(blocks: list[Floats], width: int) -> Floats:
    return np.concatenate(blocks) if blocks else np.empty((0, width))
