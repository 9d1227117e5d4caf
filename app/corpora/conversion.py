"""Whole columns of cells as a Table, by the rules of `values`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from app.corpora import values
from models.table import Column, Table


def convert(cells: pl.Series, column: Column) -> tuple[Any, dict[int, str]]:
    """A column's values, and what is wrong at each position that had to be left missing."""
    if column.kind == "text":
        return cells.fill_null("").to_list(), {}
    if column.kind == "category":
        return _by_distinct_value(cells, column, object)[0].tolist(), {}

    # Plain numbers, which are nearly all, mean the same to Polars as to `values`.
    plain = cells.cast(pl.Float64, strict=False)
    numbers = plain.to_numpy(writable=True)
    others = np.flatnonzero(cells.is_not_null().to_numpy() & ~np.isfinite(numbers))
    if not len(others):
        return numbers, {}
    numbers[others], faults = _by_distinct_value(cells.gather(others), column, np.float64)
    return numbers, {int(others[position]): fault for position, fault in faults.items()}


def to_table(frame: pl.DataFrame, keys: Mapping[Column, str]) -> tuple[Table, dict[int, str]]:
    """The frame's columns under these keys as a table, and each faulty row's first fault."""
    converted, faults = {}, dict[int, str]()
    for column, key in keys.items():
        converted[column.name], found = convert(frame[key], column)
        faults = found | faults
    return Table(list(keys), converted, frame.height), faults


def codes(cells: pl.Series, distinct: Sequence[str]) -> Any:
    """Each cell's position among the distinct values."""
    return cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).to_numpy(writable=True)


def _by_distinct_value(cells: pl.Series, column: Column, dtype: type) -> tuple[Any, dict[int, str]]:
    cells = cells.fill_null("")
    distinct = cells.unique().to_list()
    convert_one = values.converter(column)
    results, faults = [], {}
    for code, cell in enumerate(distinct):
        try:
            results.append(convert_one(cell))
        except ValueError as error:
            results.append(np.nan)
            faults[code] = values.describe(column.name, cell, error)
    found = codes(cells, distinct)
    faulty = np.flatnonzero(np.isin(found, list(faults))).tolist()
    return np.array(results, dtype)[found], {at: faults[found[at]] for at in faulty}
