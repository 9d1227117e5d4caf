"""Ridge logistic regression on sentence embeddings, as one more member of a blend."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from models.arrays import Floats
from models.classifiers.base import Fit, Sample, Step
from models.classifiers.logistic.learner import Logistic
from models.features.matrix import Features
from models.members.dense import Dense, as_rows, centred
from models.members.linear import Linear
from models.progress import Tick

COSTS, FURTHER_COSTS = (0.5, 2, 8), (32, 128)  # 1 / (n * lambda)


class EmbeddingRidge(Logistic):
    worth_going_on = 0.01

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        return [Step(value) for value in values] if values else _steps(sample, COSTS)

    def further(self, sample: Sample, steps: Sequence[Step]) -> list[Step]:
        return _steps(sample, FURTHER_COSTS[len(steps) - len(COSTS) :][:1])

    def held_out(self, sample: Sample, test: Features, steps: Sequence[Step]) -> Iterator[Floats]:
        seen = _Standardised(sample)
        return super().held_out(seen.sample, seen.features(test), steps)

    def fit(self, sample: Sample, steps: Sequence[Step], chosen: int, tick: Tick) -> Fit:
        seen = _Standardised(sample)
        linear = super().fit(seen.sample, steps, chosen, tick).member
        assert isinstance(linear, Linear)
        return Fit(Dense(linear.bias, seen.centres, linear.terms[0] * seen.scale))


def _steps(sample: Sample, costs: Sequence[float]) -> list[Step]:
    return [Step(1 / (sample.features.size * cost)) for cost in costs]


class _Standardised:
    """Vectors centred, and of unit length on average: encoders differ widely in both."""

    def __init__(self, sample: Sample) -> None:
        vectors = sample.features.vectors
        assert vectors is not None
        present = np.maximum(vectors.any(axis=2).sum(axis=0), 1)[:, None]
        self.centres = (vectors.sum(axis=0, dtype=np.float64) / present).astype(np.float32)
        squares = np.square(centred(sample.features, self.centres)).sum(dtype=np.float64)
        spread = float(np.sqrt(squares / len(vectors)))
        self.scale = 1 / spread if spread > 1e-6 else 1.0
        self.sample = replace(sample, features=self.features(sample.features))

    def features(self, features: Features) -> Features:
        rows = as_rows(centred(features, self.centres) * self.scale)
        return Features(features.cells[:, :0], features.levels[:0], [rows])
