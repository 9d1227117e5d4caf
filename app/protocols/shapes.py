"""Columns and bare rows, turned into the strings and objects that the predictor takes."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from app.corpora.names import listing, match, quote
from app.errors import Invalid
from models.features.featuriser import TableColumn
from models.table import Column


def invalid(detail: str) -> Invalid:
    return Invalid("invalid_request", detail)


def from_columns(model_columns: Sequence[Column], given: Mapping[str, list[Any]]) -> list[Any]:
    (first, size), *others = ((name, len(cells)) for name, cells in given.items())
    for name, own in others:
        if own != size:
            raise invalid(
                f"{quote(first)} has {size:,} values and {quote(name)} has {own:,}. Send one value "
                "for each row in every column."
            )
    if not others and _is_documents(model_columns):
        return _documents(model_columns, given[first])
    return [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]


def from_rows(
    model_columns: Sequence[Column], rows: Sequence[Any], names: Sequence[str] | None = None
) -> list[Any]:
    """Rows that are lists. Without `names`, they hold the model's columns in its order."""
    names = [column.name for column in model_columns] if names is None else names
    if len(set(names)) < len(names):
        raise invalid(f"The columns {listing(names)} repeat a name. Send each once.")
    for position, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(names):
            raise invalid(
                f"Row {position} is not a list of one value for each of {listing(names)}."
            )
    if len(names) == 1 and _is_documents(model_columns):
        return _documents(model_columns, [row[0] for row in rows])
    return [dict(zip(names, row, strict=True)) for row in rows]


def restore_codes(table: Sequence[TableColumn], inputs: list[Any]) -> None:
    """A matrix has one type, as has a data frame's column with gaps: the code 3 arrives as 3.0."""
    first = inputs[0] if isinstance(inputs[0], dict) else {}
    for column in table:
        if not column.levels or (name := match(column.name, first)) is None:
            continue
        for record in inputs:
            value = record.get(name) if type(record) is dict else None
            if type(value) is float and value.is_integer() and not _has(column.levels, repr(value)):
                record[name] = int(value)


def _has(levels: Sequence[str], level: str) -> bool:
    return level in levels[(at := bisect_left(levels, level)) : at + 1]


def _is_documents(columns: Sequence[Column]) -> bool:
    """Then a caller's only column can mean nothing else, whatever it is called."""
    return len(columns) == 1 and columns[0].kind == "text"


def _documents(columns: Sequence[Column], cells: list[Any]) -> list[Any]:
    return [cell if type(cell) is str else {columns[0].name: cell} for cell in cells]
