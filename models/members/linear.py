"""Scores that are sums of weights: logistic regression, naive Bayes, and blends of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from models.arrays import Floats, Integers, vector_kernel
from models.features.design import Design, slot_counts
from models.features.matrix import Features, Sparse
from models.instructions import prefetch
from models.members.base import Arrays, Contributions, require, within

LOOK_AHEAD, LINE = 8, 16  # entries between a prefetch and its use; weights in a cache line


@dataclass
class Linear:
    family: ClassVar[str] = "linear"
    gives_probabilities: ClassVar[bool] = False

    bias: Floats  # float64 (classes,)
    design: Design
    table: Floats  # float64 (the design's slots, classes)
    terms: list[Floats]  # float32 (terms, classes) for each text block; no rows if it is unused
    presence: bool = False  # count each term as 1, whatever its value
    # Counts a row's zero likelihoods, which sums of logarithms cannot carry: -inf + inf is NaN.
    zeros: "Linear | None" = None

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.state()[1].values())

    def outputs(self, features: Features) -> Floats:
        scores = np.empty((features.size, len(self.bias)))
        scores[:] = self.bias
        for _, rows, weights in self._parts(features):
            add_products(rows.starts, rows.columns, rows.values, weights, scores)
        if self.zeros is not None:
            scores[self.zeros.outputs(features) > 0.5] = -np.inf
        return scores

    def contributions(self, features: Features) -> list[Contributions]:
        parts, found = list(self._parts(features)), []
        for row in range(features.size):
            numbers: list[Integers] = [np.empty(0, np.int64)]
            amounts = [np.empty((0, len(self.bias)))]
            for first, rows, weights in parts:
                entries = slice(rows.starts[row], rows.starts[row + 1])
                columns = rows.columns[entries]
                owners = np.searchsorted(self.design.offsets, columns, "right") - 1
                numbers.append(owners if first is None else first + columns)
                amounts.append(rows.values[entries, None].astype(np.float64) * weights[columns])
            found.append(Contributions.merged(self.bias, numbers, amounts))
        return found

    def _parts(self, features: Features) -> Iterator[tuple[int | None, Sparse, Floats]]:
        """For the table and each text block: its first feature's number, its rows and weights."""
        if len(self.table):
            yield None, self.design.spread(features), self.table
        first = len(features.levels)
        for rows, weights in zip(features.terms, self.terms, strict=True):
            if len(weights):
                seen = rows._replace(values=np.ones_like(rows.values)) if self.presence else rows
                yield first, seen, weights
            first += rows.width

    @classmethod
    def weighted_sum(cls, members: Sequence["Linear"], weights: Sequence[float]) -> "Linear":
        """One member that scores as these do together. They share a design and `presence`."""

        def total(arrays: Sequence[Floats]) -> Floats:
            used = [
                float(w) * array for w, array in zip(weights, arrays, strict=True) if len(array)
            ]
            return sum(used[1:], used[0]) if used else arrays[0]

        terms = [total(block) for block in zip(*(member.terms for member in members), strict=True)]
        bias, table = total([m.bias for m in members]), total([m.table for m in members])
        return cls(bias, members[0].design, table, terms, members[0].presence)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        arrays: Arrays = {"bias": self.bias, "table": self.table, **self.design._asdict()}
        arrays |= {f"terms.{block}": weights for block, weights in enumerate(self.terms)}
        facts: dict[str, Any] = {
            "blocks": len(self.terms),
            "presence": self.presence,
            "zeros": None,
        }
        if self.zeros is not None:
            facts["zeros"], more = self.zeros.state()
            arrays |= {f"zeros.{name}": array for name, array in more.items()}
        return facts, arrays

    @classmethod
    def restore(cls, facts: dict[str, Any], arrays: Arrays) -> Self:
        zeros = None
        if facts["zeros"] is not None:
            zeros = cls.restore(facts["zeros"], within(arrays, "zeros."))
        design = Design(*(arrays[name] for name in Design._fields))
        terms = [arrays[f"terms.{block}"] for block in range(facts["blocks"])]
        return cls(arrays["bias"], design, arrays["table"], terms, bool(facts["presence"]), zeros)

    def check(self, shape: Features, classes: int) -> None:
        slots = slot_counts(shape.levels)
        expected: list[tuple[Any, type, tuple[int, ...]]] = [
            (self.bias, np.float64, (classes,)),
            (self.design.offsets, np.int64, (len(slots) + 1,)),
            (self.design.centres, np.float64, slots.shape),
            (self.design.scales, np.float64, slots.shape),
            (self.design.shares, np.float64, (slots.sum(),)),
            (self.table, np.float64, (slots.sum(), classes)),
        ]
        for weights, block in zip(self.terms, shape.terms, strict=True):
            expected.append((weights, np.float32, (block.width if len(weights) else 0, classes)))
        for array, dtype, size in expected:
            require(array, dtype, size)
        if not np.array_equal(self.design.offsets, np.concatenate([[0], np.cumsum(slots)])):
            raise ValueError("a linear member's slots do not match the table's columns")
        if self.zeros is not None:
            self.zeros.check(shape, classes)


@vector_kernel
def add_products(
    starts: Integers, columns: Integers, values: Floats, weights: Floats, scores: Floats
) -> None:
    """Add a sparse matrix times `weights` to `scores`."""
    classes = weights.shape[1]
    for row in range(len(scores)):
        for entry in range(starts[row], starts[row + 1]):
            if classes >= LINE:
                ahead = columns[min(entry + LOOK_AHEAD, len(columns) - 1)] * classes
                for offset in range(0, min(classes + LINE - 1, 6 * LINE), LINE):
                    prefetch(weights, ahead + offset)
            value, column = np.float64(values[entry]), columns[entry]
            for k in range(classes):
                scores[row, k] += value * weights[column, k]
