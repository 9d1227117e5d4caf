"""A random forest that averages its leaves' probabilities."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from models.arrays import Booleans, Floats, Integers
from models.classifiers.base import Fit, Learner, Sample, Step, Tick
from models.classifiers.growing.grower import Criterion, Grower
from models.classifiers.growing.workspace import UNLIMITED, Limits
from models.features.matrix import Features
from models.members.nodes import Nodes
from models.members.trees import Trees
from models.parallel import run_each
from models.spec import Options
from models.validation.metrics import LEAST_PROBABILITY

EXHAUSTIVE_LEVELS = 8
BATCHES = 30  # each is one task, and one point of the out-of-bag curve
PILOT_TREES, PILOT_BATCHES = 24, 8
MTRY_FACTOR = 3
NOISY_LEAF = 5  # larger leaves suit tables whose columns do not settle the class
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
    method = "oob"

    def untuned(self, sample: Sample) -> int:
        return _resolve("sqrt", sample.features.width)

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        """Left to itself, it chooses by small pilot forests, so that only one full one is grown."""
        width, root = sample.features.width, self.untuned(sample)
        if values:
            return [Step(mtry) for mtry in sorted({_resolve(value, width) for value in values})]
        grower = Grower(sample)
        min_leaf = self.params.min_leaf or 1
        usual = self._pilot(sample, grower, root, min_leaf)
        if self.params.min_leaf is None and not sample.features.terms:
            usual = _better(usual, [self._pilot(sample, grower, root, NOISY_LEAF)], sample)
        others = sorted({max(1, root // MTRY_FACTOR), root * MTRY_FACTOR} - {root})
        counts = dict.fromkeys(min(mtry, width) for mtry in others if width > 1)
        pilots = [self._pilot(sample, grower, mtry, usual.facts["min_leaf"]) for mtry in counts]
        best = _better(usual, pilots, sample)
        shown = [step for step in (usual, *pilots) if step is not best]
        chosen = Step(best.value, {"trees": self.params.trees, "min_leaf": best.facts["min_leaf"]})
        return sorted([chosen, *shown], key=lambda step: step.value)

    def _pilot(self, sample: Sample, grower: Grower, mtry: int, min_leaf: int) -> Step:
        facts = {"trees": min(PILOT_TREES, self.params.trees), "min_leaf": min_leaf}
        step = Step(mtry, facts, selectable=False)
        pilot = self._forest(sample, grower, step, lambda _: None, PILOT_BATCHES)
        posteriors, curve = pilot.out_of_bag, pilot.details["oob_curve"]
        assert posteriors is not None
        rows = np.flatnonzero(~np.isnan(posteriors[:, 0]))
        if len(rows):
            labels, weights = sample.labels[rows], sample.weights[rows]
            losses = -np.log(np.maximum(posteriors[rows, labels], LEAST_PROBABILITY))
            right = posteriors[rows].argmax(axis=1) == labels
            step.facts["accuracy"] = float(np.average(right, weights=weights))
            step.facts["log_loss"] = float(np.average(losses, weights=weights))
            # Few trees flatter a large mtry. The excess error goes as 1 / trees, so extrapolate.
            half, whole = curve[(len(curve) - 1) // 2]["error"], curve[-1]["error"]
            step.facts["projected_accuracy"] = min(1.0, max(0.0, 1 - (2 * whole - half)))
        return step

    def held_out(self, sample: Sample, test: Features, steps: Sequence[Step]) -> Iterator[Floats]:
        grower = Grower(sample)
        for step in steps:
            posteriors = np.zeros((test.size, len(sample.classes)))
            trees = step.facts.get("trees", self.params.trees)
            for numbers in _batches(trees, BATCHES):
                batch, _ = self._grow(sample, grower, step, numbers)
                posteriors += batch.outputs(test) * (len(numbers) / trees)
            with np.errstate(divide="ignore"):
                scores = np.log(posteriors)
            yield scores

    def fit(self, sample: Sample, steps: Sequence[Step], chosen: int, tick: Tick) -> Fit:
        return self._forest(sample, Grower(sample), steps[chosen], tick, BATCHES)

    def _forest(self, sample: Sample, grower: Grower, step: Step, tick: Tick, tasks: int) -> Fit:
        trees = step.facts.get("trees", self.params.trees)
        batches = _batches(trees, tasks)
        sums = np.zeros((sample.features.size, len(sample.classes)))
        votes = np.zeros(sample.features.size, np.int64)
        parts, curve = [], []
        calls = ((sample, grower, step, numbers) for numbers in batches)
        for numbers, (batch, reached) in zip(batches, run_each(self._test, calls), strict=True):
            parts.append(batch.nodes)
            batch.add_leaves(reached, sums)
            votes += (reached >= 0).sum(axis=1)
            if votes.any():
                error = (sums.argmax(axis=1) != sample.labels)[votes > 0].mean()
                curve.append({"trees": numbers.stop, "error": float(error)})
            tick(numbers.stop / trees)
        member = Trees(Nodes.join(parts), len(sample.classes), gives_probabilities=True)
        sums /= np.where(votes, votes, np.nan)[:, None]
        return Fit(member, {"oob_curve": curve}, out_of_bag=sums)

    def _test(
        self, sample: Sample, grower: Grower, step: Step, numbers: range
    ) -> tuple[Trees, Integers]:
        """Some trees, and the leaves that their out-of-bag rows reach."""
        batch, left_out = self._grow(sample, grower, step, numbers)
        return batch, batch.reached(sample.features, left_out)

    def _grow(
        self, sample: Sample, grower: Grower, step: Step, numbers: range
    ) -> tuple[Trees, Booleans]:
        """Each tree is seeded by its number, so it is the same wherever it is grown."""
        params = self.params
        limits = Limits(
            entropy=params.criterion == "entropy",
            min_split=2,
            min_leaf=step.facts.get("min_leaf", params.min_leaf or 1),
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
            trees.append(
                grower.grow(times * sample.weights, limits, int(random.integers(2**63)))[0]
            )
        return Trees(Nodes.join(trees), len(sample.classes), gives_probabilities=True), left_out


def _resolve(mtry: int | str, width: int) -> int:
    if isinstance(mtry, str):
        mtry = width if mtry == "all" else math.isqrt(width)
    return max(1, min(mtry, width))


def _better(usual: Step, rivals: Sequence[Step], sample: Sample) -> Step:
    """Pilots are noisy, so a rival must win by two standard errors."""
    accuracy = usual.facts.get("projected_accuracy", 1.0)
    bar = accuracy + 2 * math.sqrt(accuracy * (1 - accuracy) / sample.features.size)
    winners = [step for step in rivals if step.facts.get("projected_accuracy", 0.0) > bar]
    return max(winners, key=lambda step: step.facts["projected_accuracy"], default=usual)


def _batches(trees: int, tasks: int) -> list[range]:
    size = math.ceil(trees / tasks)
    return [range(start, min(start + size, trees)) for start in range(0, trees, size)]
