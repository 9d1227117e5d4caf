"""The candidates of a training job, their held-out errors, and the choice among them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Booleans, Floats, Integers
from models.classifiers.base import Learner, Step
from models.spec import Metric
from models.validation.calibration import LEAST_ROWS_TO_CALIBRATE, temper
from models.validation.metrics import LEAST_PROBABILITY, macro_f1


@dataclass
class HeldOut:
    """The rows that were scored by a model that had not seen them, fold after fold."""

    rows: Integers
    folds: Integers
    # A choice made with some parts is judged on another. These are the folds, if there are several.
    parts: Integers
    labels: Integers
    weights: Floats
    units: Integers

    @property
    def part_sizes(self) -> Floats:
        return np.bincount(self.parts, self.weights).astype(np.float64)


@dataclass(eq=False)
class Entry:
    """One combination of a method's settings, with its path along the main one."""

    name: str
    learner: Learner[Any]
    values: list[Any] | None = None  # of the main setting, if they were given
    varied: dict[str, Any] = field(default_factory=dict)  # what sets it apart in a grid
    priors: Floats = field(init=False)  # on all rows
    steps: list[Step] = field(default_factory=list)
    # By step, for those that were scored:
    log_posteriors: dict[int, Floats] = field(default_factory=dict)
    errors: dict[int, Floats] = field(default_factory=dict)  # in each part; lower is better


class Choice(NamedTuple):
    entry: Entry
    at: int  # the step's position

    @property
    def step(self) -> Step:
        return self.entry.steps[self.at]

    @property
    def log_posteriors(self) -> Floats:
        return self.entry.log_posteriors[self.at]

    @property
    def settings(self) -> dict[str, Any]:
        return self.entry.varied | {self.entry.learner.main: self.step.value}


@dataclass
class Contender:
    """Entries of which just one can be served."""

    entries: list[Entry]
    metric: Metric
    # Score each candidate as calibration would leave it. Otherwise log loss picks a light penalty
    # for the confidence that it brings, which calibration gives without the overfitting.
    tempered: bool = False

    def enter(self, entry: Entry, index: int, log_posteriors: Floats, held: HeldOut) -> None:
        entry.log_posteriors[index] = log_posteriors
        if self.tempered and len(held.rows) >= LEAST_ROWS_TO_CALIBRATE:
            log_posteriors = temper(log_posteriors, held.labels, held.weights, entry.priors)
        entry.errors[index] = part_errors(log_posteriors, held, self.metric)

    def choose(self, held: HeldOut, rule: str, parts: Booleans | None = None) -> Choice:
        """By the errors in these parts, or in all. Of equals, the simplest wins."""
        sizes = held.part_sizes * (True if parts is None else parts)
        choices = [Choice(e, i) for e in self.entries for i in e.errors if e.steps[i].selectable]
        means = [np.average(c.entry.errors[c.at], weights=sizes) for c in choices]
        best = choices[int(np.argmin(np.round(means, 12)))]
        if rule == "best":
            return best
        bound = min(means) + self.standard_error(best, sizes) + 1e-12
        close = (c for c, mean in zip(choices, means, strict=True) if mean <= bound)
        return next(choice for choice in close if choice.entry is best.entry)

    def standard_error(self, choice: Choice, sizes: Floats) -> float:
        """For accuracy from the count of errors, as in rpart; else between folds, as in glmnet."""
        errors = choice.entry.errors[choice.at]
        mean = np.average(errors, weights=sizes)
        if self.metric == "accuracy":
            return float(np.sqrt(abs(mean * (1 - mean)) / sizes.sum()))
        variance = np.average((errors - mean) ** 2, weights=sizes)
        return float(np.sqrt(variance / max(int(np.count_nonzero(sizes)) - 1, 1)))


def best_alone(
    contenders: list[Contender], held: HeldOut, rule: str, parts: Booleans | None = None
) -> Choice:
    """Each contender chooses by its own metric; they are compared by the first one's."""
    choices = [contender.choose(held, rule, parts) for contender in contenders]
    if len(choices) == 1:
        return choices[0]
    errors = [part_errors(choice.log_posteriors, held, contenders[0].metric) for choice in choices]
    sizes = held.part_sizes * (True if parts is None else parts)
    return choices[int(np.argmin(np.array(errors) @ sizes))]


def part_errors(log_posteriors: Floats, held: HeldOut, metric: Metric) -> Floats:
    if metric == "log_loss":
        given = log_posteriors[np.arange(len(held.labels)), held.labels]
        losses = np.minimum(-given, -np.log(LEAST_PROBABILITY))
    elif metric == "accuracy":
        losses = log_posteriors.argmax(axis=1) != held.labels
    else:
        predicted = log_posteriors.argmax(axis=1)
        parts = (held.parts == part for part in range(held.parts.max() + 1))
        return np.array([1 - macro_f1(held.labels[rows], predicted[rows]) for rows in parts])
    return np.asarray(np.bincount(held.parts, losses * held.weights) / held.part_sizes)
