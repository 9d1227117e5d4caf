"""The arrays that the growing kernels work in. Allocating them here keeps compiling short."""

from typing import NamedTuple, Self

import numpy as np

from models.arrays import Booleans, Floats, Integers
from models.classifiers.growing.index import Columns, Terms
from models.members.nodes import TYPES, Nodes

UNLIMITED = 2**31
CELLS_PER_ROW = 6  # a histogram beats a sort while it has no more cells than this for each row
RADIX_BITS = 8
# With one, a term always meets the same rivals; four are as accurate as separate draws.
SECTORS = 4


class Limits(NamedTuple):
    entropy: bool  # otherwise Gini
    min_split: int
    min_leaf: int
    max_depth: int
    min_risk: float  # a node that misclassifies no more weight than this is a leaf
    mtry: int
    exhaustive_levels: int  # with more than two classes, try every subset of this many levels


class Bag(NamedTuple):
    """The rows of one tree. Each node owns a run of `rows`."""

    rows: Integers
    places: Integers  # where each row is in `rows`, or -1; kept up only if there is text
    labels: Integers
    weights: Floats

    @classmethod
    def of(cls, labels: Integers, weights: Floats) -> Self:
        rows = np.flatnonzero(weights > 0).astype(np.int32)
        places = np.full(len(weights), -1, np.int32)
        places[rows] = np.arange(len(rows))
        return cls(rows, places, labels, weights)


class Groups(NamedTuple):
    """A node's rows, grouped by one feature's value. An entry is one or more rows of a class."""

    starts: Integers  # each group's first entry
    codes: Integers
    labels: Integers  # for each entry
    weights: Floats
    rows: Integers
    order: Integers  # groups to move across the split, one at a time; ~group moves one back
    totals: Floats  # the node's weight in each class
    moved: Floats  # zeros between scans

    @classmethod
    def blank(cls, size: int, classes: int, limits: Limits) -> Self:
        starts, codes, labels, rows = np.empty((4, size + 1), np.int32)
        order = np.empty(size + 2**limits.exhaustive_levels, np.int32)
        totals, moved = np.zeros((2, classes))
        return cls(starts, codes, labels, np.empty(size + 1), rows, order, totals, moved)


class Search(NamedTuple):
    random: Integers  # the generator's state
    pool: Integers  # every column; those drawn for a node are shuffled to the front
    origins: Integers  # for a node: where its run begins in each sector, and the first sector
    keys: Integers  # sorted by their upper halves
    spare: Integers
    buckets: Integers
    cell_weights: Floats  # a histogram of codes by classes; zeros between uses
    cell_rows: Integers
    scores: Floats  # for each group
    leanings: Floats  # for each class
    goes_left: Booleans  # for each code of the best column so far
    class_rows: Integers  # the node's rows in each class
    pending: Integers  # the start, end and depth of each right child that is still to grow

    @classmethod
    def blank(
        cls, size: int, classes: int, columns: Columns, terms: Terms, limits: Limits, seed: int
    ) -> Self:
        is_drawn = limits.mtry < len(columns.codes) + len(terms.names)
        sectors = min(SECTORS if is_drawn else 1, len(terms.names))
        codes = int(columns.missing.max(initial=0)) + 1
        cells = min(codes * classes, CELLS_PER_ROW * size)
        return cls(
            random=np.array([seed], np.uint64),
            pool=np.arange(len(columns.codes), dtype=np.int32),
            origins=np.zeros(sectors + 1, np.int64),
            keys=np.empty(size + len(terms.rows), np.int64),
            spare=np.empty(size + len(terms.rows), np.int64),
            buckets=np.empty(2**RADIX_BITS, np.int32),
            cell_weights=np.zeros(cells),
            cell_rows=np.zeros(cells, np.int32),
            scores=np.empty(size),
            leanings=np.empty(classes),
            goes_left=np.empty(codes, bool),
            class_rows=np.empty(classes, np.int64),
            pending=np.empty((size + 1, 3), np.int32),
        )


def blank_nodes(size: int) -> Nodes:
    """Room for any tree on so many rows."""
    # A split lists the levels of its smaller side, where a row can be only log2(size) times.
    lengths = {"features": 2 * size, "levels": size * (size.bit_length() + 1)}
    return Nodes(*(np.empty(lengths.get(name, size), kind) for name, kind in TYPES.items()))
