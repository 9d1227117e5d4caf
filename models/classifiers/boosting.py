"""Gradient-boosted trees, grown by LightGBM and kept in our own format."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, csr_matrix, hstack

from models.arrays import Floats, Integers
from models.classifiers.base import Fit, Learner, Sample, Step
from models.errors import LearningError
from models.features.matrix import Features
from models.members.nodes import ANY_NUMBER, BY_LEVELS, LEAF, Nodes
from models.members.trees import Trees
from models.parallel import cores
from models.progress import Tick
from models.spec import Options

# Each later set of rounds is tried only while the last of the one before is the best.
ROUNDS = ((5, 10, 20, 35, 50, 75, 100, 140, 200), (280, 400, 560, 800), (1100, 1600, 2200))
MOST_TERMS = 5000  # of each text block, the commonest; rarer ones seldom fill a leaf


class BoostingParams(Options):
    trees: int | None = Field(None, ge=1, le=10_000, description="Rounds of boosting.")
    learning_rate: float = Field(0.1, ge=1e-4, le=1)
    leaves: int = Field(24, ge=2, le=255)
    min_leaf: int | None = Field(None, ge=1, le=10**9)
    feature_fraction: float = Field(0.6, ge=1e-3, le=1)


class Boosting(Learner[BoostingParams]):
    params_type = BoostingParams
    main = "trees"
    metric = "log_loss"
    weighting = "binary"
    worth_going_on = 5e-3  # more rounds mean growing the first ones again

    def untuned(self, sample: Sample) -> int:
        return 100

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        return [Step(rounds) for rounds in sorted(values or ROUNDS[0])]

    def further(self, sample: Sample, steps: Sequence[Step]) -> list[Step]:
        return [Step(r) for r in next((more for more in ROUNDS if more[0] > steps[-1].value), ())]

    def held_out(self, sample: Sample, test: Features, steps: Sequence[Step]) -> Iterator[Floats]:
        present = np.unique(sample.labels)
        scores = np.full((test.size, len(sample.classes)), -np.inf)
        scores[:, present] = 0
        if len(present) == 1 or not sample.features.width:
            yield from [scores] * len(steps)
            return
        booster, matrix, done = self.booster(sample, steps[-1].value), _matrix(test), 0
        for step in steps:
            if done < booster.current_iteration():  # it stops early once no split is left
                more = booster.predict(
                    matrix, done, step.value - done, raw_score=True, num_threads=1
                )
                scores[:, _raised(present)] += more.reshape(test.size, -1)
            done = step.value
            yield scores.copy()

    def fit(self, sample: Sample, steps: Sequence[Step], chosen: int, tick: Tick) -> Fit:
        rounds, raised = steps[chosen].value, _raised(np.arange(len(sample.classes)))
        booster = self.booster(sample, rounds, lambda state: tick((state.iteration + 1) / rounds))
        fields: dict[str, list[Any]] = defaultdict(list)
        numbers = _numbers(sample.features)
        for position, tree in enumerate(booster.dump_model()["tree_info"]):
            _add_node(tree["tree_structure"], raised[position % len(raised)], numbers, fields)
        nodes = Nodes.of(**{name: fields[name] for name in Nodes._fields})
        return Fit(Trees(nodes, len(sample.classes), gives_probabilities=False))

    def booster(self, sample: Sample, rounds: int, *callbacks: Any) -> Any:
        if not is_available():
            raise LearningError(
                "boosting_unavailable",
                "LightGBM cannot be loaded on this machine. Install OpenMP (libgomp1 on Debian, "
                "libomp on macOS), or choose another algorithm.",
            )
        import lightgbm

        present, labels = np.unique(sample.labels, return_inverse=True)
        min_leaf = self.params.min_leaf or min(20, max(2, len(labels) // (20 * len(present))))
        settings = {
            "objective": "binary" if len(present) == 2 else "multiclass",
            "num_class": len(_raised(present)),
            "learning_rate": self.params.learning_rate,
            "num_leaves": self.params.leaves,
            "feature_fraction_bynode": self.params.feature_fraction,
            # LightGBM's own floors suit large tables, and leave a small one without any split.
            "min_data_in_leaf": min_leaf,
            "min_data_per_group": min_leaf,
            "cat_smooth": min(10, min_leaf),
            "min_data_in_bin": 1,
            "lambda_l2": 1.0,  # without it, a rare class's leaves overshoot
            "seed": sample.seed % 2**31,
            "deterministic": True,
            "force_row_wise" if sample.features.terms else "force_col_wise": True,
            "num_threads": 1 if sample.features.terms else cores(),
            "verbosity": -1,
        }
        categories = np.flatnonzero(sample.features.levels).tolist()
        rows = lightgbm.Dataset(
            _matrix(sample.features), labels, weight=sample.weights, categorical_feature=categories
        )
        return lightgbm.train(settings, rows, rounds, callbacks=list(callbacks))


def is_available() -> bool:
    """LightGBM needs the system's OpenMP library, which a bare machine may lack."""
    try:
        import lightgbm  # noqa: F401
    except OSError:
        return False
    return True


def _raised(present: Integers) -> Integers:
    """The classes that get a tree in each round."""
    return present[1:] if len(present) == 2 else present


def _matrix(features: Features) -> Any:
    if not features.terms:
        return features.cells
    blocks = [block.to_scipy()[:, :MOST_TERMS] for block in features.terms]
    return csr_matrix(hstack([csr_array(features.cells), *blocks], "csr", np.float64))


def _numbers(features: Features) -> list[int]:
    """The feature number of each of `_matrix`'s columns."""
    numbers, first = list(range(len(features.levels))), len(features.levels)
    for block in features.terms:
        numbers += range(first, first + min(block.width, MOST_TERMS))
        first += block.width
    return numbers


def _add_node(
    node: dict[str, Any], label: int, numbers: list[int], fields: dict[str, list[Any]]
) -> None:
    """Append a subtree in preorder."""
    if "leaf_value" in node:
        leaf = {"features": LEAF, "rows": _rows(node), "weights": _rows(node), "value_counts": 1}
        for name, value in (leaf | {"classes": label, "values": node["leaf_value"]}).items():
            fields[name].append(value)
        return
    left, right, levels = node["left_child"], node["right_child"], []
    if node["decision_type"] == "==":
        levels = sorted(map(int, str(node["threshold"]).split("||")))
        threshold, missing_left = BY_LEVELS, False
    else:
        threshold = min(np.nextafter(node["threshold"], np.inf), ANY_NUMBER)  # from <= to <
        # Where it saw no missing value, LightGBM would read one as zero.
        learned = node["missing_type"] == "NaN"
        missing_left = node["default_left"] if learned else _rows(left) >= _rows(right)
    fields["features"].append(numbers[node["split_feature"]])
    fields["thresholds"].append(threshold)
    fields["missing_left"].append(missing_left)
    fields["level_counts"].append(len(levels))
    fields["levels"] += levels
    _add_node(left, label, numbers, fields)
    _add_node(right, label, numbers, fields)


def _rows(node: dict[str, Any]) -> int:
    return max(1, node.get("leaf_count") or node.get("internal_count") or 0)
