"""What validation saw, and how far later traffic is from it.

Traffic is summed into a short vector, so that workers and periods simply add up. Each score is
what remains of a difference once chance has been allowed for: a few rows never show drift.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from models.arrays import Floats, Integers
from models.features.featuriser import TableColumn

# A vector of sums begins with these; the predicted classes and each column's bins follow.
ROWS, CONFIDENCE, TERMS, UNKNOWN_TERMS, FIRST_BIN = range(5)

FEWEST_ROWS = 100
STANDARD_ERRORS = 3
INSTABILITY = 0.25  # where the population stability index is customarily called a major shift
CONFIDENCE_FALL = 0.1  # of the range between a guess and certainty
UNKNOWN_RISE = 0.1
UNKNOWN_SPREAD = 0.25  # generous, for the share of unknown terms from one document to the next
NUMBER_BINS, LEVEL_BINS = 10, 20

Count = Annotated[int, Field(ge=0, lt=2**53)]
Share = Annotated[float, Field(ge=0, le=1)]


class Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Bins(Stored):
    """A table column's bins: those of `edges` or `levels`, then the rest, then missing values."""

    name: str
    edges: list[float] = Field([], max_length=2 * NUMBER_BINS)  # a number's, each in the bin below
    levels: dict[str, Count] | None = None  # a category's commonest, with their codes in order
    counts: list[Count] = []

    @classmethod
    def fit(cls, column: TableColumn, cells: Floats) -> Self:
        present = cells[~np.isnan(cells)]
        bins = cls(name=column.name)
        if column.levels is not None:
            sizes = np.bincount(present.astype(np.intp))
            codes = np.sort(np.argsort(-sizes, kind="stable")[:LEVEL_BINS]).tolist()
            bins.levels = {column.levels[code]: code for code in codes}
        elif len(present):
            steps = np.arange(1, NUMBER_BINS) / NUMBER_BINS
            cuts = np.quantile(present, steps, method="lower")
            edges, repeats = np.unique(cuts, return_counts=True)
            # A value that fills a bin by itself gets one, or a move below it would go unnoticed.
            below = np.nextafter(edges[repeats > 1], np.finfo(np.float64).min)
            bins.edges = np.union1d(edges, below).tolist()
        bins.counts = bins.count(cells).tolist()
        return bins

    @property
    def size(self) -> int:
        return len(self.edges if self.levels is None else self.levels) + 2

    def count(self, cells: Floats) -> Integers:
        if self.levels is None:
            places = np.searchsorted(self.edges, cells)
        else:
            codes = np.array([*self.levels.values(), np.inf])
            places = np.searchsorted(codes[:-1], cells)
            places[codes[places] != cells] = self.size - 2
        places[np.isnan(cells)] = self.size - 1
        return np.bincount(places, minlength=self.size)

    def names(self) -> list[str]:
        if self.levels is not None:
            return [*self.levels, "(other)", "(missing or unseen)"]
        # An edge just below the next one stands for "less than" that. NaN follows the last.
        signs = [
            "<" if np.nextafter(edge, following) == following else "≤"
            for edge, following in zip(self.edges, [*self.edges[1:], np.nan], strict=False)
        ]
        ends = [self.edges[at + (sign == "<")] for at, sign in enumerate(signs)]
        names = [f"{sign} {end:.10g}" for sign, end in zip(signs, ends, strict=True)]
        return [*names, f"> {ends[-1]:.10g}" if ends else "(any)", "(missing)"]


class Reference(Stored):
    predicted: list[Count]  # by class, for the held-out rows; without any, the labels
    confidence: Share | None = None
    confidence_spread: Share = 0
    unknown_terms: Share | None = None
    columns: list[Bins] = []

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not sum(self.predicted) or any(
            len(bins.counts) != bins.size or not sum(bins.counts) for bins in self.columns
        ):
            raise ValueError("the reference's counts do not fit its bins")
        return self

    @cached_property
    def _ends(self) -> Integers:
        return np.cumsum([FIRST_BIN, len(self.predicted), *(bins.size for bins in self.columns)])

    def sums(
        self, best: Integers, confidence: Floats, cells: Floats, terms: Sequence[int]
    ) -> Floats:
        """Of some predictions. `terms` are how many their texts had, and how many were unknown."""
        head = [len(best), confidence.sum(), *terms]
        columns = [bins.count(own) for bins, own in zip(self.columns, cells.T, strict=True)]
        return np.concatenate([head, np.bincount(best, minlength=len(self.predicted)), *columns])

    def signals(self, sums: Floats | None, classes: Sequence[str]) -> list[dict[str, Any]]:
        """Confidence counts only when it falls, and unknown words when they rise."""
        sums = np.zeros(self._ends[-1]) if sums is None else sums
        _, predicted, *columns = np.split(sums, self._ends[:-1])
        rows, found = sums[ROWS], [_mix("classes", None, classes, self.predicted, predicted)]
        chance = STANDARD_ERRORS * np.sqrt(1 / max(rows, 1) + 1 / sum(self.predicted))
        if self.confidence is not None:
            now = sums[CONFIDENCE] / rows if rows else None
            fall = 0 if now is None else self.confidence - now - chance * self.confidence_spread
            limit = CONFIDENCE_FALL * (1 - 1 / len(classes))
            found.append(_signal("confidence", fall, limit, rows, self.confidence, now))
        if self.unknown_terms is not None:
            now = sums[UNKNOWN_TERMS] / sums[TERMS] if sums[TERMS] else None
            rise = 0 if now is None else now - self.unknown_terms - chance * UNKNOWN_SPREAD
            found.append(
                _signal("unknown_words", rise, UNKNOWN_RISE, rows, self.unknown_terms, now)
            )
        for bins, counts in zip(self.columns, columns, strict=True):
            found.append(_mix("column", bins.name, bins.names(), bins.counts, counts))
        return found


def _mix(
    kind: str, column: str | None, names: Sequence[str], before: Sequence[int], now: Floats
) -> dict[str, Any]:
    """The population stability index, which by chance alone is a scaled chi-squared."""
    counts = np.array([before, now], np.float64)
    totals = counts.sum(axis=1)
    shares, score = counts / np.maximum(totals, 1)[:, None], 0.0
    if totals[1]:
        used = counts.any(axis=0)
        # Half a row of the smaller sample is added to both, so that equal shares stay equal.
        first, second = (shares[:, used] + 0.5 / totals.min()) / (1 + used.sum() / 2 / totals.min())
        freedom = used.sum() - 1
        chance = (freedom + STANDARD_ERRORS * np.sqrt(2 * freedom)) * np.sum(1 / totals)
        score = np.sum((second - first) * np.log(second / first)) - chance
    bins = [
        {"name": name, "reference": then, "current": current if totals[1] else None}
        for name, then, current in zip(names, *shares.tolist(), strict=True)
    ]
    return _signal(kind, score, INSTABILITY, totals[1]) | {"column": column, "bins": bins}


def _signal(
    kind: str,
    score: float,
    threshold: float,
    rows: float,
    reference: float | None = None,
    current: float | None = None,
) -> dict[str, Any]:
    return {
        "signal": kind,
        "column": None,
        "score": max(0.0, float(score)),
        "threshold": threshold,
        "drifted": bool(rows >= FEWEST_ROWS and score > threshold),
        "reference": reference,
        "current": None if current is None else float(current),
        "bins": [],
    }
