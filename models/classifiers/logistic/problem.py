"""A sample as the solvers want it, and their solutions as members."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.sparse import hstack

from models.arrays import Floats
from models.classifiers.base import Sample
from models.classifiers.logistic import dual, newton
from models.features.design import SCORE, SQUARE, Design
from models.features.matrix import Sparse
from models.members.linear import Linear

# Which table columns are brought to unit variance before they are penalised.
Scaling = Literal["all", "numbers", "none"]


class Problem:
    def __init__(self, sample: Sample, alpha: float, scaling: Scaling) -> None:
        self.sample, self.alpha = sample, alpha
        self.present, labels = np.unique(sample.labels, return_inverse=True)
        self.labels = labels.astype(np.int32)
        self.design = Design.fit(sample.features, sample.weights)
        self.terms = sample.features.all_terms()

        spread = self.design.spread(sample.features).to_scipy()
        self.means = spread.T @ sample.weights / len(labels)
        self.variances = spread.power(2).T @ sample.weights / len(labels) - self.means**2
        self.factors = self._factors(scaling)
        self.slots = np.flatnonzero(self.factors)
        table = spread[:, self.slots]
        table.data = (table.data * self.factors[self.slots][table.indices]).astype(np.float32)
        self.table = Sparse.from_scipy(table)

    @property
    def width(self) -> int:
        return self.table.width + self.terms.width

    @cached_property
    def matrix(self) -> Sparse:
        if not self.table.width or not self.terms.width:
            return self.table if self.table.width else self.terms
        return Sparse.from_scipy(hstack([self.table.to_scipy(), self.terms.to_scipy()], "csr"))

    def largest_lambda(self) -> float:
        rows = self.matrix, self.labels, self.sample.weights
        return newton.largest_lambda(*rows, len(self.present), self.alpha)

    def solve(self, lambdas: Sequence[float], *, exact: bool) -> Iterator[newton.Solution]:
        classes, known = len(self.present), (self.labels, self.sample.weights)
        if classes == 1:
            yield from [newton.Solution(np.zeros((self.width, 1)), np.zeros(1), True)] * len(
                lambdas
            )
            return
        if self.alpha == 0 and self.terms.width and (ridged := [x for x in lambdas if x > 0]):
            yield from dual.solve_path(self.terms, self.table, *known, classes, ridged, exact=exact)
            lambdas = lambdas[len(ridged) :]
        if lambdas:
            yield from newton.solve_path(
                self.matrix, *known, classes, self.alpha, lambdas, exact=exact
            )

    def member(self, solution: newton.Solution) -> Linear:
        table = np.zeros((self.design.width, len(self.sample.classes)))
        table[self.slots] = self._for_all_classes(solution.weights[: self.table.width], np.float64)
        table *= self.factors[:, None]
        for column in np.flatnonzero(self.sample.features.levels).tolist():
            slots = self.design.slots(column)
            if self.means[slots][-1] == 0:
                # Training saw no missing value, so one stands for the average level, not the first.
                table[slots][-1] = self.means[slots] @ table[slots]
        ends = np.cumsum([self.table.width, *(block.width for block in self.sample.features.terms)])
        terms = [
            self._for_all_classes(solution.weights[start:end], np.float32)
            for start, end in pairwise(ends)
        ]
        bias = self._for_all_classes(solution.intercept[None], np.float64)[0]
        return Linear(bias, self.design, table, terms)

    def _for_all_classes(self, weights: Floats, dtype: type[np.floating]) -> Floats:
        """One column for each class. Of two classes, the first is the baseline."""
        if weights.shape[1] == len(self.sample.classes):
            return np.array(weights, dtype, order="C")
        spread = np.zeros((len(weights), len(self.sample.classes)), dtype)
        spread[:, self.present[-weights.shape[1] :]] = weights
        return spread

    def _factors(self, scaling: Scaling) -> Floats:
        """What each of the design's slots is multiplied by; 0 leaves it out."""
        varies = self.variances > 1e-12
        standard = varies / np.sqrt(np.where(varies, self.variances, 1))
        factors = standard.copy() if scaling == "all" else varies.astype(np.float64)
        for column, first in enumerate(self.design.offsets[:-1]):
            if self.sample.features.levels[column]:
                factors[first] *= scaling == "numbers"  # glmnet's baseline is the first level
                continue
            factors[first + SQUARE] = 0
            own_units = min(self.design.scales[column], 1e15)  # within single precision
            factors[first + SCORE] = own_units if scaling == "none" else standard[first + SCORE]
        return np.asarray(factors)
