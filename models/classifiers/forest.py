"""A random forest that averages its leaves' probabilities."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from models.arrays import Booleans, Floats, Integers
from models.classifiers.base import Fit, Learner, Sample, Step
from models.classifiers.growing.grower import Criterion, Grower
from models.classifiers.growing.workspace import UNLIMITED, Limits
from models.features.matrix import Features
from models.members.nodes import Nodes
from models.members.trees import Trees
from models.parallel import run_each
from models.progress import Tick
from models.spec import Options

EXHAUSTIVE_LEVELS = 8
BATCHES = 30  # each is one task, and one point of the out-of-bag curve
LARGEST_LEAF, ROWS_A_CLASS = 5, 1000
DISTINCT_SHARE = 0.632  # of the rows, in a bootstrap sample

Mtry = Annotated[int, Field(ge=1, le=10**9)] | Literal["sqrt", "all"]


class ForestParams(Options):
    trees: int = Field(300, ge=1, le=10_000)
    mtry: Mtry | None = None
    sample_fraction: float | None = Field(None, gt=0, le=1)
    replace: bool = True
    min_leaf: int | None = Field(None, ge=1, le=10**9)
    criterion: Criterion = "gini"


class Forest(Learner[ForestParams]):
    params_type = ForestParams
    main = "mtry"
    metric = "accuracy"
    gives_probabilities = True
    weighting = "count"
    validation = "oob"

    def untuned(self, sample: Sample) -> int:
        return _resolve("sqrt", sample.features.width)

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        usual = self.untuned(sample)
        tried = values or (usual // 2, usual, 2 * usual)
        return [Step(mtry) for mtry in sorted({_resolve(v, sample.features.width) for v in tried})]

    def held_out(self, sample: Sample, test: Features, steps: Sequence[Step]) -> Iterator[Floats]:
        grower = Grower(sample, draws_features=True)
        for step in steps:
            posteriors = np.zeros((test.size, len(sample.classes)))
            for numbers in _batches(self.params.trees):
                batch, _, _ = self._grow(sample, grower, step, numbers)
                posteriors += batch.outputs(test) * (len(numbers) / self.params.trees)
            with np.errstate(divide="ignore"):
                scores = np.log(posteriors)
            yield scores

    def fit(self, sample: Sample, steps: Sequence[Step], chosen: int, tick: Tick) -> Fit:
        grower, step, trees = Grower(sample, draws_features=True), steps[chosen], self.params.trees
        batches = _batches(trees)
        sums, totals = np.zeros((2, sample.features.size, len(sample.classes)))
        votes = np.zeros(sample.features.size, np.int64)
        parts, curve = [], []
        calls = ((sample, grower, step, numbers) for numbers in batches)
        for numbers, (batch, reached, left_out) in zip(
            batches, run_each(self._test, calls), strict=True
        ):
            parts.append(batch.nodes)
            batch.add_leaves(np.where(left_out, reached, -1), sums)
            batch.add_leaves(reached, totals)
            votes += left_out.sum(axis=1)
            if votes.any():
                error = (sums.argmax(axis=1) != sample.labels)[votes > 0].mean()
                curve.append({"trees": numbers.stop, "error": float(error)})
            tick(numbers.stop / trees)
        member = Trees(Nodes.join(parts), len(sample.classes), gives_probabilities=True)
        sums /= np.where(votes, votes, np.nan)[:, None]
        details = {"oob_curve": curve, "min_leaf": self._min_leaf(sample)}
        return Fit(member, details, out_of_bag=sums, outputs=totals / trees)

    def _min_leaf(self, sample: Sample) -> int:
        """A leaf estimates probabilities, so it grows with a table. Words are too rare."""
        affordable = sample.features.size // (ROWS_A_CLASS * len(sample.classes))
        usual = 1 if sample.features.terms else min(max(affordable, 1), LARGEST_LEAF)
        return self.params.min_leaf or usual

    def _test(
        self, sample: Sample, grower: Grower, step: Step, numbers: range
    ) -> tuple[Trees, Integers, Booleans]:
        """Some trees, the leaf that each row reaches in each, and whether it is out of bag."""
        batch, ends, left_out = self._grow(sample, grower, step, numbers)
        return batch, batch.reached(sample.features, ends), left_out

    def _grow(
        self, sample: Sample, grower: Grower, step: Step, numbers: range
    ) -> tuple[Trees, Integers, Booleans]:
        """Each tree is seeded by its number, so it is the same wherever it is grown."""
        params = self.params
        limits = Limits(
            entropy=params.criterion == "entropy",
            min_split=2,
            min_leaf=self._min_leaf(sample),
            max_depth=UNLIMITED,
            min_risk=0.0,
            mtry=step.value,
            exhaustive_levels=EXHAUSTIVE_LEVELS,
        )
        units = int(sample.units.max()) + 1
        fraction = params.sample_fraction or (1.0 if params.replace else DISTINCT_SHARE)
        size = max(1, round(fraction * units))
        trees, left_out = [], np.empty((sample.features.size, len(numbers)), bool)
        for position, number in enumerate(numbers):
            random = np.random.default_rng([sample.seed, number])
            drawn = np.bincount(random.choice(units, size, params.replace), minlength=units)
            times = drawn[sample.units]
            left_out[:, position] = times == 0
            trees.append(grower.grow(times * sample.weights, limits, int(random.integers(2**63))))
        nodes = Nodes.join([tree.nodes for tree in trees])
        ends = np.column_stack([tree.ends for tree in trees])
        return Trees(nodes, len(sample.classes), gives_probabilities=True), ends, left_out


def _resolve(mtry: int | str, width: int) -> int:
    if isinstance(mtry, str):
        mtry = width if mtry == "all" else math.isqrt(width)
    return max(1, min(mtry, width))


def _batches(trees: int) -> list[range]:
    size = math.ceil(trees / BATCHES)
    return [range(start, min(start + size, trees)) for start in range(0, trees, size)]
