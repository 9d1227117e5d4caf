"""JSON and JSON Lines: an object for each row, in a file or in a request's `documents`."""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

from app.corpora.names import quote
from app.corpora.reading.json_stream import JsonStream
from app.corpora.reading.source import (
    BATCH_BYTES,
    BATCH_CELLS,
    Batches,
    Source,
    from_columns,
    unreadable,
)
from app.corpora.reading.text import rewind
from app.corpora.values import to_cell
from app.errors import Invalid

MAX_OPTIONS = 100


def read(text: TextIO, source: Source) -> Batches:
    is_lines = source.options.format == "json_lines" or _is_lines(text, source)
    source.reading.format = "json_lines" if is_lines else "json"
    # Python and pandas write NaN for a gap; the column's rules deal with it, as in CSV.
    stream = JsonStream(rewind(text), source, constant=str)
    return _batches(stream.lines() if is_lines else _document(stream), stream, source)


def read_request(text: TextIO, source: Source, options: dict[str, Any]) -> Batches:
    """The `documents` of a request's body. Its other members are put in `options`."""

    def refuse(constant: str) -> None:
        raise stream.error(f"{constant} is not a JSON value; send null for a missing one")

    def documents() -> Iterator[Any]:
        for name in stream.members():
            if name != "documents":
                options[name] = stream.value()
            elif stream.peek() == "[":
                yield from stream.items()
            else:
                raise Invalid("invalid_request", "documents: Input should be a list of objects.")
            if len(options) > MAX_OPTIONS:
                raise Invalid("invalid_request", "The body has too many fields beside documents.")
        if stream.peek():
            raise stream.error("Expecting nothing after the object")

    source.reading.format = "json"
    stream = JsonStream(rewind(text), source, constant=refuse)
    return _batches(documents(), stream, source)


def _is_lines(text: TextIO, source: Source) -> bool:
    """Whether a first object, short enough to be a row, is followed by more."""
    stream = JsonStream(io.StringIO(rewind(text).read(BATCH_BYTES)), source, constant=str)
    try:
        return stream.peek() == "{" and stream.value() is not None and bool(stream.peek())
    except Invalid:
        return False


def _document(stream: JsonStream) -> Iterator[Any]:
    if stream.peek() == "[":
        yield from _named(stream.items(), None)
    else:
        yield from _wrapped(stream)
    yield from stream.lines()


def _wrapped(stream: JsonStream) -> Iterator[Any]:
    """The rows inside an object: its one list of rows, or its columns, or else itself."""
    rest: dict[str, Any] = {}
    lists = []
    for name in stream.members():
        if stream.holds_records():
            lists.append(name)
            if len(lists) > 1:
                raise unreadable(
                    f"The JSON has several lists of rows: {quote(lists[0])} and {quote(name)}. "
                    "Send one list, with the label in each row."
                )
            yield from _named(stream.items(), rest.get("columns"))
        else:
            rest[name] = stream.value()
            stream.source.limits.check("columns", len(rest), "The file")
    if not lists:
        yield from _transposed(rest)


def _named(rows: Iterator[Any], names: Any) -> Iterator[Any]:
    """Rows that are arrays take their names from a list of columns, or from the first of them."""
    for row in rows:
        if not isinstance(row, list):
            yield row
        elif not isinstance(names, list):
            names = row
        elif len(row) != len(names):
            raise unreadable(f"A row has {len(row)} values for {len(names)} columns. Even them up.")
        else:
            yield dict(zip(map(str, names), row, strict=True))


def _transposed(members: dict[str, Any]) -> Iterable[Any]:
    """Rows from the shapes that pandas writes: by column, or by row name."""
    values = list(members.values())
    if values and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return (dict(zip(members, row, strict=True)) for row in zip(*values, strict=True))
    if values and all(isinstance(value, dict) for value in values):
        if all(name.isdigit() for name in values[0]):
            return ({name: cells.get(row) for name, cells in members.items()} for row in values[0])
        return values
    return [members]


def _batches(records: Iterator[Any], stream: JsonStream, source: Source) -> Batches:
    rows: list[Any] = []
    start = 0
    for number, record in enumerate(records, 1):
        if type(record) is not dict:
            fault = (
                f'Row {number} is not an object. Write each as {{"text": "...", "label": "..."}}.'
            )
            if not source.fault_mark:
                raise Invalid("invalid_document", fault)
            record = {source.fault_mark: source.fault_mark + fault}
        rows.append(record)
        if stream.characters_read > start + BATCH_BYTES:
            yield from _frames(rows, stream)
            rows, start = [], stream.characters_read
    yield from _frames(rows, stream)


def _frames(rows: list[dict[str, Any]], stream: JsonStream) -> Batches:
    source = stream.source
    if not {dict, list}.isdisjoint(map(type, chain.from_iterable(map(dict.values, rows)))):
        for row in rows:
            _check_depth(row, 0, stream)
        rows = [dict(_flatten(row, "")) for row in rows]
    source.names = list(dict.fromkeys(chain(source.names, *rows)))
    source.limits.check("columns", len(source.names), "The JSON")
    step = BATCH_CELLS // (len(source.names) + 1) + 1
    try:
        "".join(source.names).encode()
        for start in range(0, len(rows), step):
            yield from_columns([_column(rows[start : start + step], n) for n in source.names])
    except UnicodeEncodeError as error:
        near = error.object[max(0, error.start - 20) : error.end]
        raise Invalid(
            "invalid_json",
            f"The string ending {near!a} has half of a surrogate pair, which is not text. "
            "Remove it, or send the whole character.",
        ) from None


def _flatten(row: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _column(rows: list[dict[str, Any]], name: str) -> list[str | None]:
    values = [row.get(name) for row in rows]
    is_plain = {str, type(None)}.issuperset(map(type, values))
    return values if is_plain else list(map(nested_cell, values))


def _check_depth(value: Any, depth: int, stream: JsonStream) -> None:
    if isinstance(value, dict | list):
        if depth >= stream.source.limits.max_json_depth:
            raise stream.too_deep()
        for inner in value.values() if isinstance(value, dict) else value:
            _check_depth(inner, depth + 1, stream)


def nested_cell(value: Any) -> str:
    """A list of one value is that value; a longer one is kept as JSON."""
    if isinstance(value, list) and len(value) < 2:
        return nested_cell(value[0]) if value else ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return to_cell(value) if value is None or isinstance(value, bool) else str(value)
