"""Choosing lambdas, and fitting along them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from models.arrays import Floats
from models.classifiers.base import Fit, Learner, Sample, Step
from models.classifiers.logistic.dual import squared_lengths
from models.classifiers.logistic.problem import Problem, Scaling
from models.errors import LearningError
from models.features.matrix import Features
from models.progress import Tick
from models.spec import Options, TextSpec
from models.table import Column

PATH_STEPS, FURTHER_STEPS = 30, 8
SHORTEST_END = 1e-9  # of the path's first lambda
# Ridge on text: 1 / (n * lambda), for rows of unit length. glmnet's path would end far too soon.
TEXT_COSTS, LARGEST_TEXT_COST = (0.3, 1, 3, 10, 30), 3000
SEPARABLE = (
    "The fit did not converge: the features separate the classes perfectly, in all rows or in "
    "some, so coefficients would grow without end. Raise params.lambda, or let it be tuned."
)
STOPPED = (
    "The fit did not converge, so its coefficients are approximate: lambda is very small for "
    "features that are so alike. Raise params.lambda, or lower params.alpha."
)


class LogisticParams(Options):
    alpha: float = Field(0, ge=0, le=1)
    lambda_: float | None = Field(None, alias="lambda", ge=0, le=1e12)
    standardize: bool | None = None


class Logistic(Learner[LogisticParams]):
    params_type = LogisticParams
    main = "lambda"
    metric = "log_loss"
    weighting = "tfidf"

    def check(self, *, columns: Sequence[Column], classes: Sequence[str], text: TextSpec) -> None:
        if self.params.standardize and all(column.kind == "text" for column in columns):
            raise LearningError(
                "invalid_setting",
                "params.standardize applies to table columns, and none is used. Leave it out; "
                "text.weighting scales text.",
            )
        if self.params.lambda_ and self.params.lambda_ < 1e-15:
            raise LearningError("invalid_setting", "params.lambda must be 0, or at least 1e-15.")

    def untuned(self, sample: Sample) -> float:
        return 1 / sample.features.size

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        if values:
            return [Step(value) for value in sorted(values, reverse=True)]
        if self._is_text_ridge(sample):
            return [Step(self.unit_lambda(sample) / cost) for cost in TEXT_COSTS]
        problem = self.problem(sample)
        largest = problem.largest_lambda()
        if largest < 1e-12:
            return [Step(self.untuned(sample))]
        end = 0.01 if sample.features.size < problem.width else 0.0001
        return [Step(float(value)) for value in np.geomspace(largest, largest * end, PATH_STEPS)]

    def further(self, sample: Sample, steps: Sequence[Step]) -> list[Step]:
        last = steps[-1].value
        if self._is_text_ridge(sample):
            more = self.unit_lambda(sample) / last < LARGEST_TEXT_COST
            return [Step(last * share) for share in (0.3, 0.1) if more]
        if len(steps) == 1 or last < SHORTEST_END * steps[0].value:
            return []
        ratio = last / steps[-2].value
        return [Step(last * ratio**power) for power in range(1, FURTHER_STEPS + 1)]

    def held_out(self, sample: Sample, test: Features, steps: Sequence[Step]) -> Iterator[Floats]:
        problem = self.problem(sample)
        absent = np.where(sample.class_totals() > 0, 0, -np.inf)
        for solution in problem.solve([step.value for step in steps], exact=False):
            yield problem.member(solution).outputs(test) + absent

    def fit(self, sample: Sample, steps: Sequence[Step], chosen: int, tick: Tick) -> Fit:
        problem = self.problem(sample)
        counts_along_path = self.params.alpha > 0 and len(steps) > 1
        if counts_along_path:
            for i, solution in enumerate(problem.solve([s.value for s in steps], exact=False)):
                steps[i].facts["nonzero"] = int(np.count_nonzero(solution.weights))
                tick(0.8 * (i + 1) / len(steps))
        (solution,) = problem.solve([steps[chosen].value], exact=True)
        nonzero = int(np.count_nonzero(solution.weights))
        for step in [steps[chosen]] if counts_along_path else steps:
            step.facts["nonzero"] = nonzero
        fit = Fit(problem.member(solution), {"nonzero_coefficients": nonzero})
        if not solution.converged:
            fit.warnings.append(STOPPED if steps[chosen].value else SEPARABLE)
        return fit

    def problem(self, sample: Sample) -> Problem:
        scaling: Scaling = "none" if self.params.standardize is False else "all"
        return Problem(sample, self.params.alpha, scaling)

    def _is_text_ridge(self, sample: Sample) -> bool:
        return self.params.alpha == 0 and any(block.width for block in sample.features.terms)

    def unit_lambda(self, sample: Sample) -> float:
        lengths = sum(float(squared_lengths(block).mean()) for block in sample.features.terms)
        return (float(f"{lengths:.2g}") or 1) / sample.features.size
