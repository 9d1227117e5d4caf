"""What a learning method provides. Folds, grids, selection and calibration are done for it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from models.arrays import Floats, Integers
from models.features.matrix import Features
from models.members.base import Member
from models.progress import Tick
from models.spec import Metric, Options, TextSpec, ValidationMethod, Weighting
from models.table import Column

Params = TypeVar("Params", bound=Options)


@dataclass(slots=True)
class Sample:
    """Training rows. In a fold, some classes may have none."""

    features: Features
    labels: Integers  # int32 positions in `classes`
    classes: Sequence[str]
    weights: Floats  # float64, with mean 1; all ones unless classes are weighted
    units: Integers  # int32, 0 up without gaps; copies and groups share one, and stay together
    seed: int

    def class_totals(self) -> Floats:
        """The weight of each class's rows."""
        return np.bincount(self.labels, self.weights, len(self.classes)).astype(np.float64)

    def class_weights(self) -> Floats:
        """The weight of one row of each class; 1 for a class with none."""
        weights = np.ones(len(self.classes))
        weights[self.labels] = self.weights
        return weights


@dataclass(slots=True)
class Step:
    """One value of a method's main setting: a row of the tuning table."""

    value: Any
    facts: dict[str, Any] = field(default_factory=dict)  # more columns for that row, as JSON
    selectable: bool = True  # otherwise it is scored only to be shown


@dataclass(slots=True)
class Fit:
    member: Member
    details: dict[str, Any] = field(default_factory=dict)  # JSON, added to the version's metrics
    warnings: list[str] = field(default_factory=list)
    out_of_bag: Floats | None = None  # posteriors; NaN for a row that was never left out
    outputs: Floats | None = None  # the member's for the sample, if fitting gave them for free


class Learner(ABC, Generic[Params]):
    """A method with all its settings fixed but the main one, which is tuned along a path.

    Learners hold nothing but `params`: folds run in threads, or on other machines.
    """

    params_type: type[Params]  # one value for each setting; the main one defaults to None
    main: str
    metric: Metric
    weighting: ClassVar[Weighting]
    gives_probabilities = False  # as its members do
    worth_going_on = 1e-4  # the share of the error that a path's last step must have removed
    validation: ClassVar[ValidationMethod] = "cv"  # "oob" promises `Fit.out_of_bag`

    def __init__(self, params: Params) -> None:
        self.params = params

    def check(self, *, columns: Sequence[Column], classes: Sequence[str], text: TextSpec) -> None:
        """Raise LearningError if a setting does not apply. Runs before the job is queued."""

    @property
    def has_given_priors(self) -> bool:
        return False

    def priors(self, sample: Sample) -> Floats:
        """The posteriors of a row that holds no evidence."""
        totals = sample.class_totals()
        return np.asarray(totals / totals.sum())

    @abstractmethod
    def untuned(self, sample: Sample) -> Any:
        """The main setting when there is no validation."""

    @abstractmethod
    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        """The steps to try, simplest model first: these values, or the method's own choice."""

    def further(self, sample: Sample, steps: Sequence[Step]) -> list[Step]:
        """Steps past the end of the method's own path; asked while its last step is the best."""
        return []

    @abstractmethod
    def held_out(self, sample: Sample, test: Features, steps: Sequence[Step]) -> Iterator[Floats]:
        """Fit one fold on one core, and yield log posteriors of `test` for each step in turn.

        They may be off by a constant in each row, and -inf stands for zero.
        """

    @abstractmethod
    def fit(self, sample: Sample, steps: Sequence[Step], chosen: int, tick: Tick) -> Fit:
        """Fit at `steps[chosen]`, on all cores if that helps. May add to any step's facts."""
