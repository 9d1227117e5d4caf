"""What a value means in each kind of column, for upload, append, evaluation and prediction alike.

Each `to_` function raises ValueError with the rest of a sentence about the value.
Predictions come through here, so this module must not import Polars.
"""

import math
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from app.corpora import dates, names, numbers
from app.errors import Invalid
from app.limits import MAX_DOCUMENT_CHARS, too_long
from models.table import Column, Table

# How programs write a missing value. `NA` may also be a region, so a file's column decides.
MISSING_MARKS = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", r"\N"})
# In lower case: what stands for a missing number or date.
MISSING_NUMBERS = frozenset(
    {mark.lower() for mark in MISSING_MARKS}
    | {"", "?", "-", "--", "–", "—", ".", "..", "n.a.", "none", "nil", "nat", "missing", "unknown"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"}
)
MISSING_CATEGORIES = frozenset({"", "?"})
_SAME_CATEGORY = dict.fromkeys(MISSING_CATEGORIES) | {
    spelling: truth for truth in ("true", "false") for spelling in (truth.upper(), truth.title())
}


def to_cell(value: object) -> str:
    """A JSON value as a file would hold it."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if not math.isfinite(value):
            raise ValueError("is not a finite number; send null for a missing value")
        case int() | float():
            return repr(value)
    raise ValueError("is not a string, a number, true, false or null")


def to_category(value: object) -> str | None:
    cell = unicodedata.normalize("NFKC", to_cell(value).strip())
    return _SAME_CATEGORY.get(cell, cell)


def to_number(value: object, parse: Callable[[str], float] = numbers.parse) -> float:
    if type(value) is float:
        number = value
    elif type(value) is int and abs(value) < 1e300:
        number = float(value)
    else:
        cell = to_cell(value).strip()
        word = cell.lower()
        # A file's NaN is how NumPy writes a gap, and is gone by now. A request's is a caller's bug.
        if word in MISSING_NUMBERS and word != "nan":
            return math.nan
        number = parse(cell)
    if not math.isfinite(number):
        raise ValueError("is not a finite number; send null for a missing value")
    return number


def to_days(value: object) -> float:
    """A date, or the count of days that stands for one."""
    return to_number(value, lambda cell: (float if numbers.is_plain(cell) else dates.days)(cell))


def converter(column: Column) -> Callable[[object], Any]:
    if column.kind == "number":
        return to_days if column.dated else to_number
    return to_cell if column.kind == "text" else to_category


def bind_inputs(
    columns: Sequence[Column],
    inputs: Sequence[Any],
    *,
    max_document_chars: int = MAX_DOCUMENT_CHARS,
    first_position: int = 0,
) -> Table:
    """Strings or objects as a table. Errors count positions from `first_position`."""
    if len(columns) == 1 and columns[0].kind == "text":
        for item in inputs:
            if type(item) is not str or len(item) > max_document_chars:
                break
        else:
            return Table(columns, {columns[0].name: inputs}, len(inputs))

    records = [
        item if isinstance(item, dict) else _document(columns, item, position)
        for position, item in enumerate(inputs, first_position)
    ]
    values: dict[str, Any] = {}
    for column in columns:
        name, convert, cells = column.name, converter(column), []
        for position, record in enumerate(records, first_position):
            value = record[name] if name in record else _retyped(name, record, columns, position)
            if type(value) is str and len(value) > max_document_chars:
                raise too_long(f"inputs[{position}]", len(value), max_document_chars)
            try:
                cells.append(convert(value))
            except ValueError as error:
                raise Invalid(
                    "invalid_value", f"inputs[{position}]: {describe(name, value, error)}"
                ) from None
        values[name] = np.array(cells, np.float64) if column.kind == "number" else cells
    return Table(columns, values, len(records))


def describe(column: str, value: object, error: ValueError) -> str:
    shown = names.quote(value) if isinstance(value, str) else "the value"
    return f"{shown} in column {names.quote(column)} {error}."


def _document(columns: Sequence[Column], item: object, position: int) -> dict[str, Any]:
    """A string is the only text column; any table columns beside it are missing."""
    texts = [column.name for column in columns if column.kind == "text"]
    if isinstance(item, str) and len(texts) == 1:
        return {column.name: None for column in columns} | {texts[0]: item}
    raise Invalid(
        "invalid_input",
        f"inputs[{position}] must be {'a string or ' * (len(texts) == 1)}an object with the "
        f"columns {names.listing(column.name for column in columns)}.",
    )


def _retyped(name: str, record: Mapping[str, Any], columns: Sequence[Column], position: int) -> Any:
    spare = record.keys() - {column.name for column in columns}
    if found := names.match(name, spare):
        return record[found]
    absent = [c.name for c in columns if c.name not in record and not names.match(c.name, spare)]
    raise Invalid(
        "missing_column",
        f"inputs[{position}] lacks the column{'s' * (len(absent) > 1)} {names.listing(absent)}."
        f"{names.suggest(name, spare)} "
        "Send every column that the model uses, with null for a missing value.",
    )
