"""Naive Bayes over terms, categories and numbers at once, as a linear member."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from models.arrays import Floats, Integers, kernel
from models.classifiers.base import Fit, Learner, Sample, Step
from models.errors import LearningError
from models.features.design import SCORE, SQUARE, Design
from models.features.matrix import Features, Sparse
from models.members.linear import Linear
from models.progress import Tick
from models.spec import Options, TextSpec
from models.table import Column

SMOOTHINGS = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01)
LEAST_TUNED_SMOOTHING = 1e-4
VARIANCE_FLOOR = 1e-9  # of the column's own variance


class NaiveBayesParams(Options):
    smoothing: float | None = Field(None, ge=0, le=1e6)
    distribution: Literal["multinomial", "bernoulli", "complement"] = "multinomial"
    prior: (
        Literal["empirical", "uniform"] | dict[str, Annotated[float, Field(gt=0, le=1e9)]] | None
    ) = None


class NaiveBayes(Learner[NaiveBayesParams]):
    params_type = NaiveBayesParams
    main = "smoothing"
    metric = "accuracy"  # its raw posteriors are too extreme for log loss to judge
    weighting = "count"

    def check(self, *, columns: Sequence[Column], classes: Sequence[str], text: TextSpec) -> None:
        kinds = {column.kind for column in columns}
        if kinds == {"number"} and self.params.smoothing is not None:
            raise LearningError(
                "invalid_setting",
                "params.smoothing applies to text and categories, and only numbers are used. "
                "Leave it out.",
            )
        if self.params.distribution == "bernoulli" and text.weighting not in (None, "binary"):
            raise LearningError(
                "invalid_setting",
                f"text.weighting {text.weighting!r} does not apply to Bernoulli naive Bayes, which "
                "sees only whether a term is present. Leave it out.",
            )
        if "text" not in kinds and "distribution" in self.params.model_fields_set:
            raise LearningError(
                "invalid_setting",
                "params.distribution applies to text, and no text column is used. Leave it out: "
                "categories are categorical, and numbers Gaussian.",
            )
        if isinstance(self.params.prior, dict) and set(self.params.prior) != set(classes):
            raise LearningError(
                "invalid_setting",
                f"params.prior needs one number for each class: {', '.join(classes[:50])}.",
            )
        if self.params.distribution == "complement" and self.params.smoothing == 0:
            raise LearningError(
                "invalid_setting", "params.smoothing must be above 0 for complement naive Bayes."
            )

    def untuned(self, sample: Sample) -> float:
        return 1.0

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        smooths = sample.features.terms or sample.features.levels.any()
        default = SMOOTHINGS if smooths else [self.untuned(sample)]
        return [Step(value) for value in sorted(values or default, reverse=True)]

    def further(self, sample: Sample, steps: Sequence[Step]) -> list[Step]:
        least = steps[-1].value
        if len(steps) == 1 or least <= LEAST_TUNED_SMOOTHING:
            return []
        return [Step(round(least * share, 8)) for share in (0.3, 0.1)]

    @property
    def has_given_priors(self) -> bool:
        return self.params.prior not in (None, "empirical")

    def priors(self, sample: Sample) -> Floats:
        # The complement form is defined without a prior.
        default = "uniform" if self.params.distribution == "complement" else "empirical"
        prior = self.params.prior or default
        if prior == "empirical":
            return super().priors(sample)
        shares = np.array(
            [prior[name] if isinstance(prior, dict) else 1.0 for name in sample.classes]
        )
        shares *= sample.class_weights()
        return np.asarray(shares / shares.sum())

    def held_out(self, sample: Sample, test: Features, steps: Sequence[Step]) -> Iterator[Floats]:
        # Only the terms that the held-out rows hold need a weight.
        wanted, blocks = [], []
        for block in test.terms:
            used = np.zeros(block.width, bool)
            used[block.columns] = True
            renumber = np.cumsum(used, dtype=np.int32) - 1
            wanted.append(np.flatnonzero(used))
            blocks.append(
                Sparse(block.starts, renumber[block.columns], block.values, len(wanted[-1]))
            )
        tallies = Tallies(sample, self.params.distribution, self.priors(sample), wanted)
        test = Features(test.cells, test.levels, blocks)
        for step in steps:
            yield tallies.member(step.value).outputs(test)

    def fit(self, sample: Sample, steps: Sequence[Step], chosen: int, tick: Tick) -> Fit:
        wanted = [np.arange(block.width) for block in sample.features.terms]
        tallies = Tallies(sample, self.params.distribution, self.priors(sample), wanted)
        return Fit(tallies.member(steps[chosen].value))


class Tallies:
    """A sample's counts by class, from which any smoothing gives a member."""

    def __init__(
        self, sample: Sample, distribution: str, priors: Floats, wanted: Sequence[Integers]
    ) -> None:
        classes, features = len(sample.classes), sample.features
        self.distribution, self.priors, self.levels = distribution, priors, features.levels
        self.rows = np.bincount(sample.labels, minlength=classes).astype(np.float64)
        self.design = Design.fit(features, sample.weights)
        self.slots = sum_by_class(self.design.spread(features), sample.labels, classes)
        self.blocks = []
        for block, terms in zip(features.terms, wanted, strict=True):
            if distribution == "bernoulli":
                # An absent term is evidence too, so every term is needed.
                block = block._replace(values=np.ones_like(block.values))
                counts, kept = sum_by_class(block, sample.labels, classes), terms
                self.blocks.append((counts.astype(np.float32), self.rows, block.width, kept))
                continue
            counts = sum_by_class(block, sample.labels, classes, terms)
            counts, totals = counts[:-1], counts.sum(axis=0)
            if distribution == "complement":
                counts, totals = counts.sum(axis=1, keepdims=True) - counts, totals.sum() - totals
            self.blocks.append(
                (np.maximum(counts, 0, dtype=np.float32), totals, block.width, terms)
            )

    def member(self, smoothing: float) -> Linear:
        """Logarithms are taken of each part's likelihoods; zeros are counted apart."""
        bias, zero_bias = _split_zeros(self.priors * (self.rows > 0))
        table, zero_table = np.zeros_like(self.slots), np.zeros_like(self.slots)
        for column, levels in enumerate(self.levels):
            slots = self.design.slots(column)
            if levels:
                shares = _shares(self.slots[slots][:-1], smoothing)
                table[slots][:-1], zero_table[slots][:-1] = _split_zeros(shares)
            elif self.design.scales[column] > 0:
                bias += self._gaussian(column, table[slots])

        terms, zero_terms = [], []
        for counts, totals, width, wanted in self.blocks:
            outcomes = 2 if self.distribution == "bernoulli" else width
            denominators = (totals + smoothing * outcomes).astype(np.float32)
            denominators[denominators == 0] = 1
            likelihoods = counts + np.float32(smoothing)
            likelihoods /= denominators  # in place: new memory costs more than the arithmetic
            weights, zeros = _split_zeros(likelihoods, smoothing)
            if self.distribution == "bernoulli":
                without = (totals - counts + smoothing).astype(np.float32) / denominators
                absent, zero_absent = _split_zeros(without, smoothing)
                bias += absent.sum(axis=0, dtype=np.float64)
                weights = (weights - absent)[wanted]
                if not smoothing:
                    zero_bias += zero_absent.sum(axis=0)
                    zeros = (zeros - zero_absent)[wanted]
            terms.append(-weights if self.distribution == "complement" else weights)
            zero_terms.append(zeros)

        presence = self.distribution == "bernoulli"
        member = Linear(bias, self.design, table, terms, presence)
        if not smoothing or zero_bias.any():
            member.zeros = Linear(zero_bias, self.design, zero_table, zero_terms, presence=True)
        return member

    def _gaussian(self, column: int, weights: Floats) -> Floats:
        """Write a normal log density's weights, and return its constant."""
        sums = self.slots[self.design.slots(column)]
        present = self.rows - sums[-1]
        # A class with too few values borrows the whole column's mean (0) or variance (1).
        means = sums[SCORE] / np.maximum(present, 1)
        squares = sums[SQUARE] - present * means**2
        variances = np.where(present > 1, squares / np.maximum(present - 1, 1), 1.0)
        variances = np.maximum(variances, VARIANCE_FLOOR)
        constant = -0.5 * (np.log(2 * np.pi * variances) + means**2 / variances)
        constant -= np.log(self.design.scales[column])
        weights[SCORE], weights[SQUARE] = means / variances, -0.5 / variances
        weights[-1] = -constant  # a missing value is left out of the product
        return np.asarray(constant)


def _shares(counts: Floats, smoothing: float) -> Floats:
    smoothed = counts + smoothing
    smoothed[:, smoothed.sum(axis=0) == 0] = 1  # a class that never has a value here
    return np.asarray(smoothed / smoothed.sum(axis=0))


def _split_zeros(likelihoods: Floats, smoothing: float = 0) -> tuple[Floats, Floats]:
    """Logarithms with 0 in place of -inf, and flags for those places; no rows if smoothed."""
    if smoothing:
        tiny = np.finfo(likelihoods.dtype).tiny
        np.maximum(likelihoods, tiny, out=likelihoods)
        return np.log(likelihoods, out=likelihoods), likelihoods[:0]
    zeros = likelihoods == 0
    return np.log(np.where(zeros, 1, likelihoods)), zeros.astype(likelihoods.dtype)


def sum_by_class(
    rows: Sparse, labels: Integers, classes: int, wanted: Integers | None = None
) -> Floats:
    """Each column's sum in each class; with `wanted`, those columns' and then all the others'."""
    places = np.arange(rows.width)
    if wanted is not None:
        places = np.full(rows.width, len(wanted))
        places[wanted] = np.arange(len(wanted))
    sums = np.zeros((rows.width if wanted is None else len(wanted) + 1, classes))
    _add_rows(rows.starts, rows.columns, rows.values, labels, places, sums)
    return sums


@kernel
def _add_rows(
    starts: Integers,
    columns: Integers,
    values: Floats,
    labels: Integers,
    places: Integers,
    sums: Floats,
) -> None:
    for row in range(len(labels)):
        for entry in range(starts[row], starts[row + 1]):
            sums[places[columns[entry]], labels[row]] += values[entry]
