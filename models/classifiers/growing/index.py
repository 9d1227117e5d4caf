"""Features sorted once, for all the trees that are grown on them."""

from typing import NamedTuple

import numpy as np

from models.arrays import Booleans, Floats, Integers
from models.features.matrix import Features


class Columns(NamedTuple):
    """Table columns as codes: a number's rank among the distinct values, or a level."""

    codes: Integers  # (columns, rows)
    missing: Integers  # for each column: the code of a missing value, which is its last
    categorical: Booleans
    value_starts: Integers
    values: Floats  # each numeric column's distinct values in turn


class Terms(NamedTuple):
    """The text's non-zeros, both by term (largest value first) and by row."""

    starts: Integers
    rows: Integers
    values: Floats
    row_starts: Integers
    row_terms: Integers
    row_places: Integers  # where each of a row's non-zeros is in the order by term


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


def index_terms(features: Features) -> Terms:
    row_starts, terms, values, width = features.all_terms()
    values = values.astype(np.float32, copy=False)
    # Positive floats are in the same order as their bits.
    order = np.argsort((terms.astype(np.int64) << 32) - values.view(np.int32))
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    rows = np.repeat(np.arange(features.size, dtype=np.int32), np.diff(row_starts))
    starts = np.append(0, np.cumsum(np.bincount(terms, minlength=width)))
    return Terms(starts, rows[order], values[order], row_starts, terms, places)
