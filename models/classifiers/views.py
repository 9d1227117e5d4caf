"""A method that sees the text differently from the other members of a blend."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from models.arrays import Floats
from models.classifiers.base import Fit, Learner, Sample, Step
from models.classifiers.naive_bayes import sum_by_class
from models.features.matrix import Features, Sparse
from models.members.linear import Linear
from models.progress import Tick

RELEVANCE_SMOOTHING = 2.0  # documents, shared among the classes


@dataclass(frozen=True)
class View:
    blocks: tuple[int, ...] | None = None  # the text blocks to keep; by default all
    presence: bool = False  # every term counts 1
    # Scale each term by how well it tells classes apart, which frees the telling ones from the
    # penalty (Wang and Manning, 2012).
    relevance: bool = False


class Viewed(Learner[Any]):
    """Only a linear method may see text through a view; any method may see none of it."""

    def __init__(self, learner: Learner[Any], view: View) -> None:
        super().__init__(learner.params)
        self.learner, self.view = learner, view
        self.main, self.metric = learner.main, learner.metric
        self.gives_probabilities = learner.gives_probabilities
        self.worth_going_on = learner.worth_going_on

    def untuned(self, sample: Sample) -> Any:
        return self.learner.untuned(self._seen(sample)[0])

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        return self.learner.path(self._seen(sample)[0], values)

    def further(self, sample: Sample, steps: Sequence[Step]) -> list[Step]:
        return self.learner.further(self._seen(sample)[0], steps)

    def held_out(self, sample: Sample, test: Features, steps: Sequence[Step]) -> Iterator[Floats]:
        seen, scales = self._seen(sample)
        return self.learner.held_out(seen, self._through(test, scales), steps)

    def fit(self, sample: Sample, steps: Sequence[Step], chosen: int, tick: Tick) -> Fit:
        seen, scales = self._seen(sample)
        fit = self.learner.fit(seen, steps, chosen, tick)
        if isinstance(fit.member, Linear):
            unused: Floats = np.empty((0, len(sample.classes)), np.float32)
            terms = [unused] * len(sample.features.terms)
            for (block, scale), weights in zip(scales.items(), fit.member.terms, strict=True):
                terms[block] = weights if scale is None else weights * scale[:, None]
            fit.member = replace(fit.member, terms=terms, presence=self.view.presence)
        return fit

    def _seen(self, sample: Sample) -> tuple[Sample, dict[int, Floats | None]]:
        terms = sample.features.terms
        scales = {
            block: _relevance(terms[block], sample) if self.view.relevance else None
            for block in (range(len(terms)) if self.view.blocks is None else self.view.blocks)
        }
        return replace(sample, features=self._through(sample.features, scales)), scales

    def _through(self, features: Features, scales: dict[int, Floats | None]) -> Features:
        terms = []
        for block, scale in scales.items():
            rows = features.terms[block]
            values = np.ones_like(rows.values) if self.view.presence else rows.values
            terms.append(
                rows._replace(values=values if scale is None else values * scale[rows.columns])
            )
        return replace(features, terms=terms)


def _relevance(rows: Sparse, sample: Sample) -> Floats:
    """The spread, over the classes, of each term's naive Bayes log likelihood."""
    present = rows._replace(values=np.ones_like(rows.values))
    counts = sum_by_class(present, sample.labels, len(sample.classes)).astype(np.float32)
    totals = counts.sum(axis=0) + 1
    shares = totals / totals.sum()
    logs = np.log(counts / shares + RELEVANCE_SMOOTHING)
    logs -= (logs @ shares)[:, None]
    return np.asarray(np.sqrt(np.square(logs) @ shares))
