"""A tree, a forest or boosted trees, ready to score."""

import threading
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from models.arrays import Floats, Integers
from models.features.matrix import Features
from models.members import walking
from models.members.base import Arrays, Contributions
from models.members.nodes import LEAF, Nodes

LARGEST_VALUE = 1e100  # so that no sum of values or weights overflows
CACHED_NODES, MANY_ROWS = 100_000, 32
NO_TERMS: tuple[Integers, Integers, Floats]
NO_TERMS = np.empty((0, 1), np.int64), np.empty(0, np.int32), np.empty(0, np.float32)


class _Scratch(threading.local):
    """Kept between calls, since zeroing a large vocabulary takes longer than scoring."""

    current = np.zeros(0)


_scratch = _Scratch()


class Trees:
    """Outputs are the mean of the leaves reached if those hold probabilities, else their sum."""

    family: ClassVar[str] = "trees"

    def __init__(self, nodes: Nodes, classes: int, *, gives_probabilities: bool) -> None:
        self.nodes = nodes
        self.classes = classes
        self.gives_probabilities = gives_probabilities
        self.routes, self.leaves = walking.link(nodes)
        self.size = len(self.routes.roots) - 1
        self.divisor = float(self.size if gives_probabilities else 1)

    @property
    def nbytes(self) -> int:
        distinct = {id(array): array for array in (*self.nodes, *self.routes, *self.leaves)}
        return sum(array.nbytes for array in distinct.values())

    def outputs(self, features: Features) -> Floats:
        sums = np.zeros((features.size, self.classes))
        # Many rows go through a few trees at a time, which then stay in the processor's cache.
        cached = 1 + self.size * CACHED_NODES // len(self.nodes.features)
        reached = np.empty(self.size if features.size < MANY_ROWS else cached, np.int32)
        walking.score(
            self.routes, self.leaves, _rows(features, self.size), self.divisor, reached, sums
        )
        return sums

    def reached(self, features: Features, known: Integers | None = None) -> Integers:
        """The node at which each row ends in each tree, (rows, trees).

        `known` has a node that the row passes, counted from that tree's root.
        """
        reached = np.tile(self.routes.roots[:-1], (features.size, 1))
        if known is not None:
            reached += known
        walking.descend(self.routes, _rows(features, self.size), reached)
        return reached

    def add_leaves(self, reached: Integers, sums: Floats) -> None:
        walking.add(self.routes.links, self.leaves, reached, sums)

    def path(self, reached: Integers) -> Integers:
        """The nodes that one row visited, tree after tree."""
        path = np.empty(len(self.nodes.features), np.int32)
        return path[: walking.trace(self.routes, reached, path)].copy()

    def contributions(self, features: Features) -> list[Contributions]:
        """Each split credits its feature with the change it makes in the mean value (Saabas)."""
        found = []
        for reached in self.reached(features):
            path = self.path(reached)
            used, slots = np.unique(self.nodes.features[path], return_inverse=True)
            amounts, sums = np.zeros((len(used), self.classes)), np.empty(self.classes)
            walking.apportion(
                self.routes, self.leaves, self.nodes.weights, path, slots, sums, amounts
            )
            amounts /= self.divisor
            found.append(Contributions(self._base, used[1:], amounts[1:]))  # LEAF sorts first
        return found

    @cached_property
    def _base(self) -> Floats:
        nodes = self.nodes
        tree = np.repeat(np.arange(self.size), (np.diff(self.routes.roots) + 1) // 2)
        shares = nodes.weights / np.bincount(tree, nodes.weights)[tree]
        values = np.repeat(shares, nodes.value_counts) * nodes.values
        return np.bincount(nodes.classes, values, self.classes) / self.divisor

    def state(self) -> tuple[dict[str, Any], Arrays]:
        facts = {"classes": self.classes, "gives_probabilities": self.gives_probabilities}
        return facts, self.nodes.pack()

    @classmethod
    def restore(cls, facts: dict[str, Any], arrays: Arrays) -> Self:
        averaged = bool(facts["gives_probabilities"])
        return cls(Nodes.unpack(arrays), int(facts["classes"]), gives_probabilities=averaged)

    def check(self, shape: Features, classes: int) -> None:
        """Lengths and links were settled on restoring; this is what depends on the model."""
        nodes = self.nodes
        if self.classes != classes or ((nodes.classes < 0) | (nodes.classes >= classes)).any():
            raise ValueError("The trees are for other classes.")
        if nodes.features.max() >= shape.width:
            raise ValueError("A split uses a feature that the model does not have.")
        levels = np.append(shape.levels, 0)
        allowed = levels[np.minimum(nodes.features[nodes.features != LEAF], len(shape.levels))]
        if ((nodes.levels < 0) | (nodes.levels >= np.repeat(allowed, nodes.level_counts))).any():
            raise ValueError("A split uses a level that its column does not have.")
        if not (
            (np.abs(nodes.values) < LARGEST_VALUE).all()
            and ((nodes.weights > 0) & (nodes.weights < LARGEST_VALUE)).all()
            and (nodes.rows > 0).all()
            and (nodes.thresholds < np.inf).all()
        ):
            raise ValueError("A node holds an impossible number.")
        if self.gives_probabilities:
            leaf = np.repeat(np.arange(len(nodes.rows)), nodes.value_counts)
            totals = np.bincount(leaf, nodes.values, len(nodes.rows))
            if (nodes.values < 0).any() or not np.allclose(totals, 1):
                raise ValueError("A leaf does not hold probabilities.")


def _rows(features: Features, trees: int) -> walking.Rows:
    blocks = features.terms
    if len(_scratch.current) < features.width:
        _scratch.current = np.zeros(features.width)
    if not blocks:
        starts, terms, values = NO_TERMS
    elif len(blocks) == 1:
        starts, terms, values = blocks[0].starts[None], blocks[0].columns, blocks[0].values
    else:
        shifted_starts, shifted_terms, entries, width = [], [], 0, 0
        for block in blocks:
            shifted_starts.append(block.starts + entries)
            shifted_terms.append(block.columns + width)
            entries += len(block.columns)
            width += block.width
        starts, terms = np.array(shifted_starts), np.concatenate(shifted_terms)
        values = np.concatenate([block.values for block in blocks])
    cells, waiting = np.ascontiguousarray(features.cells), np.empty(trees, np.int32)
    columns = len(features.levels)
    bits = np.zeros(columns + 1, np.int64)
    return walking.Rows(cells, starts, terms, values, columns, _scratch.current, bits, waiting)
