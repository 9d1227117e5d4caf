"""A linear member's weights in the terms of its method: coefficients, or likelihoods."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Integers
from models.features.design import SCORE, SQUARE
from models.features.featuriser import Featuriser
from models.members.linear import Linear


class Listing(NamedTuple):
    """Rows for the table's columns, then one for each of `terms`, made only when asked for."""

    table: list[dict[str, Any]]
    terms: Integers  # feature numbers
    describe: Callable[[int], dict[str, Any]]

    @property
    def size(self) -> int:
        return len(self.table) + len(self.terms)

    def page(self, offset: int, limit: int) -> list[dict[str, Any]]:
        rows = self.table[offset : offset + limit]
        start = max(0, offset - len(self.table))
        return rows + [
            self.describe(n) for n in self.terms[start : start + limit - len(rows)].tolist()
        ]


def coefficients(
    member: Linear, featuriser: Featuriser, classes: Sequence[str]
) -> tuple[dict[str, float], Listing]:
    """The intercept, and coefficients on the columns' own scales; terms by size, if not zero."""
    design, intercept, table = member.design, member.bias.copy(), []

    def by_class(weights: Floats) -> dict[str, float]:
        found = dict(zip(classes, weights.tolist(), strict=True))
        return {classes[1]: found[classes[1]]} if len(classes) == 2 else found

    def row(column: str, suffix: str, weights: Floats, **more: Any) -> dict[str, Any]:
        return {
            "name": column + suffix,
            "column": column,
            **more,
            "coefficients": by_class(weights),
        }

    for position, column in enumerate(featuriser.table):
        weights = member.table[design.slots(position)]
        if column.levels is None:
            slope = weights[SCORE] / (design.scales[position] or 1)
            intercept -= slope * design.centres[position]
            table.append(row(column.name, "", slope))
            if_missing = weights[-1] + slope * design.centres[position]
        else:
            levels = list(zip(column.levels, weights, strict=False))[0 if weights[0].any() else 1 :]
            table += [row(column.name, level, own, level=level) for level, own in levels]
            if_missing = weights[-1]
        if design.shares[design.slots(position)][-1] > 0:
            table.append(row(column.name, " (missing)", if_missing, missing=True))

    def describe(number: int) -> dict[str, Any]:
        column, term, unit, _ = featuriser.name(number)
        weights = _term_weights(member, featuriser, number)
        return row(column, f":{term}", weights, term=term, unit=unit)

    sizes = np.concatenate([np.zeros(0), *(np.abs(block).max(axis=1) for block in member.terms)])
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return by_class(intercept), Listing(table, len(featuriser.table) + order, describe)


def likelihoods(
    member: Linear, featuriser: Featuriser, classes: Sequence[str], distribution: str
) -> Listing:
    """Each level's and term's probability in each class, and each number's normal distribution."""
    design, zeros, table = member.design, member.zeros, []

    def by_class(values: Floats) -> dict[str, float]:
        return dict(zip(classes, values.tolist(), strict=True))

    for position, column in enumerate(featuriser.table):
        slots = design.slots(position)
        weights = member.table[slots]
        if column.levels is not None:
            shares = np.exp(weights) * (1 if zeros is None else zeros.table[slots] == 0)
            table += [
                {"column": column.name, "level": level, "likelihoods": by_class(own)}
                for level, own in zip(column.levels, shares, strict=False)
            ]
        elif scale := design.scales[position]:
            variances = -0.5 / weights[SQUARE]
            means = design.centres[position] + scale * weights[SCORE] * variances
            spreads = by_class(scale * np.sqrt(variances))
            table.append(
                {"column": column.name, "means": by_class(means), "standard_deviations": spreads}
            )

    def describe(number: int) -> dict[str, Any]:
        column, term, unit, _ = featuriser.name(number)
        weights = _term_weights(member, featuriser, number)
        shares = np.exp(-weights if distribution == "complement" else weights)
        if distribution == "bernoulli":
            shares /= 1 + shares
        if zeros is not None:
            # In the Bernoulli form, a term whose absence is impossible is certain.
            flags = _term_weights(zeros, featuriser, number)
            shares = np.select([flags > 0, flags < 0], [0.0, 1.0], shares)
        return {"column": column, "term": term, "unit": unit, "likelihoods": by_class(shares)}

    terms = sum(block.width for block in featuriser.texts)
    return Listing(table, len(featuriser.table) + np.arange(terms), describe)


def _term_weights(member: Linear, featuriser: Featuriser, number: int) -> Floats:
    block, term = featuriser.locate(number)
    return np.asarray(member.terms[block][term], np.float64)
