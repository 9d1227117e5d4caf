"""A classification tree, pruned by rpart's complexity parameter."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from models.arrays import Floats
from models.classifiers.base import Fit, Learner, Sample, Step
from models.classifiers.growing.grower import Criterion, Grower
from models.classifiers.growing.pruning import FullTree
from models.classifiers.growing.workspace import UNLIMITED, Limits
from models.features.matrix import Features
from models.progress import Tick
from models.spec import Options

MIN_SPLIT = 20
TABLE_DEPTH = 30
EXHAUSTIVE_LEVELS = 14
MOST_STEPS = 40


class TreeParams(Options):
    cp: float | None = Field(None, ge=0, le=1)
    min_split: int | None = Field(None, ge=1, le=10**9)
    min_leaf: int | None = Field(None, ge=1, le=10**9)
    max_depth: int | None = Field(None, ge=1, le=10**9)
    criterion: Criterion = "gini"


class Tree(Learner[TreeParams]):
    params_type = TreeParams
    main = "cp"
    metric = "accuracy"
    gives_probabilities = True
    weighting = "binary"

    def untuned(self, sample: Sample) -> float:
        return 0.01

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        """The rows of the `cp` table, down to the smallest value given."""
        floor = min(values or [0.0])
        full = self._grow(sample, floor)
        turns = np.unique(full.complexities[full.complexities > floor])[::-1]
        shown = {*_thinned(turns).tolist(), *(values or [floor])}
        steps = []
        for cp in sorted(shown, reverse=True):
            # The same subtree is best from `cp` up to the next turn; folds try the middle.
            above = turns[turns > cp]
            tested = math.sqrt(cp * above[-1]) if len(above) else 1.0
            facts = full.facts(cp) | {"tested_at": tested}
            steps.append(Step(cp, facts, selectable=values is None or cp in values))
        return steps

    def held_out(self, sample: Sample, test: Features, steps: Sequence[Step]) -> Iterator[Floats]:
        tested = [step.facts["tested_at"] for step in steps]
        full = self._grow(sample, min(tested))
        reached = full.member.reached(test)
        for cp in tested:
            subtree, owners = full.pruned(cp)
            posteriors = np.zeros((test.size, len(sample.classes)))
            subtree.add_leaves(owners[reached], posteriors)
            with np.errstate(divide="ignore"):
                scores = np.log(posteriors)
            yield scores

    def fit(self, sample: Sample, steps: Sequence[Step], chosen: int, tick: Tick) -> Fit:
        cp = steps[chosen].value
        member, _ = self._grow(sample, cp).pruned(cp)
        table = [
            {"cp": step.value} | {name: step.facts[name] for name in ("splits", "relative_error")}
            for step in steps
        ]
        return Fit(member, {"cp_table": table, "leaves": len(member.nodes.rows)})

    def _grow(self, sample: Sample, cp: float) -> FullTree:
        """A tree that contains the best subtree for `cp` and for every larger value."""
        params = self.params
        min_split = params.min_split or (3 * params.min_leaf if params.min_leaf else MIN_SPLIT)
        totals = np.bincount(sample.labels, sample.weights)
        limits = Limits(
            entropy=params.criterion == "entropy",
            min_split=min_split,
            min_leaf=params.min_leaf or max(1, round(min_split / 3)),
            max_depth=params.max_depth or (UNLIMITED if sample.features.terms else TABLE_DEPTH),
            min_risk=float(cp * (totals.sum() - totals.max())),
            mtry=sample.features.width,
            exhaustive_levels=EXHAUSTIVE_LEVELS,
        )
        grower = Grower(sample, draws_features=False)
        nodes, risks, _ = grower.grow(sample.weights, limits)
        return FullTree(nodes, risks, len(sample.classes))


def _thinned(turns: Floats) -> Floats:
    """Evenly spread rows of a table that is too long to cross-validate whole."""
    rows = np.linspace(0, len(turns) - 1, min(len(turns), MOST_STEPS - 1))
    return np.take(turns, rows.round().astype(np.intp))
