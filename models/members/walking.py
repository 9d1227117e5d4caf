"""The kernels that take rows through trees."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers, bare_kernel
from models.members.nodes import LEAF, Nodes

# A split's mask has a bit for each low level that goes left, one for all higher ones, and one for a
# missing value. A cell has one of these bits.
HIGH_LEVEL, MISSING = 62, 63


class Routes(NamedTuple):
    """Nodes with their links worked out. A split's left child is the next node."""

    roots: Integers  # for each tree, and then the number of nodes
    features: Integers  # for each node
    links: Integers  # a split's right child; a leaf's number among the leaves
    thresholds: Floats
    masks: Integers  # int64
    level_starts: Integers
    levels: Integers


class Leaves(NamedTuple):
    starts: Integers
    classes: Integers
    values: Floats


class Rows(NamedTuple):
    """Features, with the text blocks end to end and their terms under their feature numbers."""

    cells: Floats
    starts: Integers  # (blocks, rows + 1)
    terms: Integers
    values: Floats
    first_term: int  # what to add to `terms` to get feature numbers
    current: Floats  # one row's value of every feature; zeros between rows
    bits: Integers  # int64: each of that row's cells' bit, and then a zero
    waiting: Integers  # room for a number for each tree


def link(nodes: Nodes) -> tuple[Routes, Leaves]:
    size = len(nodes.features)
    links, roots = np.empty(size, np.int32), np.empty(size + 1, np.int32)
    trees = _link(nodes.features, links, roots, np.empty(size, np.int32))
    if trees == 0 or roots[trees] != size:
        raise ValueError("A tree is unfinished.")
    is_split = nodes.features != LEAF
    thresholds, masks = np.zeros(size), np.zeros(size, np.int64)
    level_starts = np.zeros(size + 1, np.int32)
    thresholds[is_split] = nodes.thresholds
    masks[is_split] = nodes.missing_left.astype(np.int64) << MISSING
    level_starts[1:][is_split] = nodes.level_counts
    np.cumsum(level_starts, out=level_starts)
    _mark_levels(level_starts, nodes.levels, masks)
    roots = roots[: trees + 1].copy()
    return (
        Routes(roots, nodes.features, links, thresholds, masks, level_starts, nodes.levels),
        Leaves(np.append(0, np.cumsum(nodes.value_counts)), nodes.classes, nodes.values),
    )


@bare_kernel
def _link(features: Integers, links: Integers, roots: Integers, waiting: Integers) -> int:
    trees = leaves = depth = roots[0] = 0
    for node in range(len(features)):
        if features[node] != LEAF:
            waiting[depth] = node
            depth += 1
            continue
        links[node] = leaves
        leaves += 1
        if depth:
            depth -= 1
            links[waiting[depth]] = node + 1
        else:
            trees += 1
            roots[trees] = node + 1
    return trees


@bare_kernel
def _mark_levels(level_starts: Integers, levels: Integers, masks: Integers) -> None:
    for node in range(len(masks)):
        for level in levels[level_starts[node] : level_starts[node + 1]]:
            masks[node] |= 1 << min(max(level, 0), HIGH_LEVEL)


@bare_kernel
def _spread(rows: Rows, row: int, present: bool) -> None:
    """Write a row into `rows.current`, or wipe it."""
    for column in range(rows.cells.shape[1]):
        cell = rows.current[column] = rows.cells[row, column] if present else 0.0
        rows.bits[column] = 1 << (MISSING if cell != cell else int(min(max(cell, 0), HIGH_LEVEL)))
    for block in range(len(rows.starts)):
        for at in range(rows.starts[block, row], rows.starts[block, row + 1]):
            rows.current[rows.first_term + rows.terms[at]] = rows.values[at] if present else 0.0


@bare_kernel
def _descend(routes: Routes, rows: Rows, reached: Integers) -> None:
    """Replace each node in `reached` by the leaf below it that the row gets to.

    The trees take a step each in turn, with no branch on its outcome, so their loads overlap.
    """
    _, features, links, thresholds, masks, level_starts, levels = routes
    current, bits, waiting, columns = rows.current, rows.bits, rows.waiting, rows.cells.shape[1]
    count = len(reached)
    for first in range(count):
        waiting[first] = first
    while count:
        kept = 0
        for position in range(count):
            tree = np.uint32(waiting[position])
            node = np.uint32(reached[tree])
            feature = features[node]
            while feature >= columns and current[np.uint32(feature)] == 0:
                node = np.uint32(node + 1)
                feature = features[node]
            if feature == LEAF:
                reached[tree] = node
                continue
            value = current[np.uint32(feature)]
            shared = masks[node] & bits[min(np.uint32(feature), np.uint32(columns))]
            left = (value < thresholds[node]) | (shared != 0)
            if shared == 1 << HIGH_LEVEL:
                listed = levels[level_starts[node] : level_starts[node + 1]]
                at = np.searchsorted(listed, value)
                left = at < len(listed) and listed[at] == value
            reached[tree] = links[node] - (links[node] - np.int64(node) - 1) * left
            waiting[np.uint32(kept)] = tree
            kept += 1
        count = kept


@bare_kernel
def _add(links: Integers, leaves: Leaves, reached: Integers, sums: Floats) -> None:
    for node in reached:
        if node >= 0:
            leaf = links[node]
            for at in range(leaves.starts[leaf], leaves.starts[leaf + 1]):
                sums[leaves.classes[at]] += leaves.values[at]


@bare_kernel
def descend(routes: Routes, rows: Rows, reached: Integers) -> None:
    """`reached` is (rows, trees): where to start going in, the leaves coming out."""
    for row in range(len(reached)):
        _spread(rows, row, True)
        _descend(routes, rows, reached[row])
        _spread(rows, row, False)


@bare_kernel
def add(links: Integers, leaves: Leaves, reached: Integers, sums: Floats) -> None:
    for row in range(len(reached)):
        _add(links, leaves, reached[row], sums[row])


@bare_kernel
def score(
    routes: Routes, leaves: Leaves, rows: Rows, divisor: float, reached: Integers, sums: Floats
) -> None:
    """Take every row through `len(reached)` trees at a time."""
    trees = len(routes.roots) - 1
    for first in range(0, trees, len(reached)):
        some = reached[: trees - first]
        for row in range(len(sums)):
            for tree in range(len(some)):
                some[tree] = routes.roots[first + tree]
            _spread(rows, row, True)
            _descend(routes, rows, some)
            _spread(rows, row, False)
            _add(routes.links, leaves, some, sums[row])
    for row in range(len(sums)):
        for label in range(sums.shape[1]):
            sums[row, label] /= divisor


@bare_kernel
def trace(routes: Routes, reached: Integers, path: Integers) -> int:
    """List the nodes from each root to the leaf reached, tree after tree; return how many."""
    count = 0
    for tree in range(len(reached)):
        node = routes.roots[tree]
        while node != reached[tree]:
            path[count] = node
            count += 1
            node = node + 1 if reached[tree] < routes.links[node] else routes.links[node]
        path[count] = node
        count += 1
    return count


@bare_kernel
def apportion(
    routes: Routes,
    leaves: Leaves,
    weights: Floats,
    path: Integers,
    slots: Integers,
    sums: Floats,
    amounts: Floats,
) -> None:
    """Add the change in the mean leaf value at each split on `path` to `amounts[its slot]`.

    Climbs from each leaf. A subtree is a run of nodes, so the means need not be stored.
    """
    end, weight = 0, 0.0
    for step in range(len(path) - 1, -1, -1):
        node = path[step]
        is_leaf = routes.features[node] == LEAF
        if is_leaf:
            end, weight = node, 0.0
            for label in range(len(sums)):
                sums[label] = 0.0
        else:
            for label in range(len(sums)):
                amounts[slots[step], label] += sums[label] / weight
        from_right = not is_leaf and path[step + 1] != node + 1
        other, unseen = (node + 1 if from_right else end), 1
        while unseen:
            if routes.features[other] == LEAF:
                leaf = routes.links[other]
                weight += weights[leaf]
                for at in range(leaves.starts[leaf], leaves.starts[leaf + 1]):
                    sums[leaves.classes[at]] += weights[leaf] * leaves.values[at]
                unseen -= 1
            else:
                unseen += 1
            other += 1
        end = max(end, other)
        if not is_leaf:
            for label in range(len(sums)):
                amounts[slots[step], label] -= sums[label] / weight
