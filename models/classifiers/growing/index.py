"""Features sorted once, for all the trees that are grown on them."""

from typing import NamedTuple

import numpy as np

from models.arrays import Booleans, Floats, Integers, kernel
from models.features.matrix import Features


class Columns(NamedTuple):
    """Table columns as codes: a number's rank among the distinct values, or a level."""

    codes: Integers  # (columns, rows)
    missing: Integers  # for each column: the code of a missing value, which is its last
    categorical: Booleans
    value_starts: Integers
    values: Floats  # each numeric column's distinct values in turn


class Terms(NamedTuple):
    """The text's non-zeros, in order of term and then of value, the largest first."""

    names: Integers  # each term's number among the features' terms
    starts: Integers  # for each term
    owners: Integers  # for each non-zero: its term
    rows: Integers
    values: Floats
    row_starts: Integers
    row_places: Integers  # where each row's non-zeros are in that order, ascending


def index_columns(features: Features) -> Columns:
    codes = np.empty((len(features.levels), features.size), np.int32)
    missing = features.levels.astype(np.int64)
    values = [np.empty(0)]
    for column, levels in enumerate(features.levels):
        cells = features.cells[:, column]
        if levels:
            distinct = np.empty(0)
            codes[column] = np.where(np.isnan(cells), levels, cells)
        else:
            distinct, codes[column] = np.unique(cells, return_inverse=True)  # NaN comes last
            missing[column] = np.count_nonzero(~np.isnan(distinct))
        values.append(distinct)
    starts = np.cumsum([len(distinct) for distinct in values])
    return Columns(codes, missing, features.levels > 0, starts, np.concatenate(values))


def index_terms(features: Features, seed: int | None) -> Terms:
    """With a seed the terms are shuffled, so that any run of them is a random sample."""
    row_starts, terms, values, width = features.all_terms()
    values = values.astype(np.float32, copy=False)
    positions = np.arange(width) if seed is None else np.random.default_rng(seed).permutation(width)
    terms = positions.astype(np.int32)[terms]
    # Positive floats are in the same order as their bits. The lower half is the non-zero's number.
    by_value = np.arange(len(values)) - (values.view(np.int32).astype(np.int64) << 32)
    by_value.sort()
    counts = np.bincount(terms, minlength=width)
    starts = np.append(0, np.cumsum(counts))
    order = _in_groups(by_value.astype(np.int32), terms, starts)
    rows = np.repeat(np.arange(features.size, dtype=np.int32), np.diff(row_starts))[order]
    places = _in_groups(np.arange(len(rows), dtype=np.int32), rows, row_starts)
    owners = np.repeat(np.arange(width, dtype=np.int32), counts)
    return Terms(np.argsort(positions), starts, owners, rows, values[order], row_starts, places)


@kernel
def _in_groups(items: Integers, groups: Integers, starts: Integers) -> Integers:
    """A stable sort of `items` by `groups[item]`, given where each group will start."""
    ends, ordered = starts.copy(), np.empty_like(items)
    for item in items:
        ordered[ends[groups[item]]] = item
        ends[groups[item]] += 1
    return ordered
