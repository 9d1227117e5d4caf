"""Finding the table in a sheet or a delimited file: its header, and rows that are not data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_low

import polars as pl

from app.corpora import dates, numbers
from app.corpora.names import loosely
from app.corpora.reading import headings
from app.corpora.reading.source import Batches, Source
from app.corpora.values import MISSING_NUMBERS
from app.errors import Invalid

SAMPLE_ROWS = 300
PREAMBLE_ROWS = 30
JUDGED_COLUMNS = 15  # at each end of a wide table
SENTENCE_WORDS = 4
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|totale?|somme|合计):?")

FOOTNOTE = re.compile(r"(?i)(```|\x1a)$|(sources?|notes?|exported|generated)( \w+)?:")

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    first_row: int  # of the data


def find_layout(sample: Sequence[Row], source: Source) -> Layout:
    """Read the top of a file: any title, the header if there is one, and a row of units."""
    skip = source.options.skip_rows
    sample = [list(map(str.strip, row)) for row in sample]
    places = [at for at, row in enumerate(sample) if at >= (skip or 0) and _filled(row)]
    if not places:
        raise Invalid("no_rows", "The file has no rows. Send one with a row for each example.")
    rows = [list(sample[at]) for at in places]
    # A number or a made-up name stands for a position, and hints that there is no header.
    stated = [name for name in source.expected if not re.fullmatch("(column_)?[0-9]+", name)]
    is_positional = bool(source.expected) and not stated
    expected = {loosely(name) for name in (*stated, "text", "label")}

    start = 0 if skip is not None else _skip_preamble(rows, places, expected)
    has_header = source.options.header
    if has_header is None:
        least = 0.001 if is_positional else 0
        has_header = _is_named(rows, start, expected) or _evidence(rows, start) >= least
    if not has_header:
        # Above bare data, a sparse row is data too, unless it is not even split into cells.
        data = (at for at in range(start) if rows[at][1:] and not rows[at][0].startswith("# "))
        start = next(data, start)
    source.reading.header = has_header
    source.reading.skip_rows = places[start]
    source.leave_out("above the table", sum(_filled(row) > 0 for row in sample[: places[start]]))
    if not has_header:
        return Layout(None, places[start])
    has_units = _is_units(rows, start + 1)
    source.leave_out("units below the header", has_units)
    return Layout(rows[start], places[start + has_units] + 1)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _skip_preamble(rows: list[list[str]], places: list[int], expected: set[str]) -> int:
    typical = median_low(map(_filled, rows[len(rows) // 2 :]))

    def is_remark(at: int) -> bool:
        is_note = rows[at][0].endswith(":") or rows[at][0].startswith(("# ", "```"))
        is_sparse = _filled(rows[at]) <= typical / 2
        return (is_sparse or is_note) and not (len(rows[at]) > 1 and _is_named(rows, at, expected))

    candidates = range(min(len(rows) - 1, PREAMBLE_ROWS))
    start = next((at for at in candidates if not is_remark(at)), 0)
    if _is_named(rows, start, expected):
        return start
    for at in candidates[start + 1 :]:
        is_wider = len(set(rows[at]) - {""}) > len(set(rows[start]) - {""})
        is_set_apart = places[at] > places[at - 1] + 1 or (at == start + 1 and is_wider)
        is_full = _filled(rows[at]) >= typical and not any(map(_is_value, rows[at]))
        if is_full and (
            _is_named(rows, at, expected, at_least=2 - is_set_apart)
            or (is_set_apart and _evidence(rows, at) > 0)
        ):
            return at
    return start


def _below(rows: list[list[str]], at: int, column: int) -> list[str]:
    """A column's values under a row, without that row's repeats in files that were joined."""
    cells = (row[column] for row in rows[at + 1 :] if column < len(row) and row != rows[at])
    return [cell for cell in cells if cell.lower() not in MISSING_NUMBERS]


def _is_named(rows: list[list[str]], at: int, expected: set[str], at_least: int = 1) -> bool:
    named = [(i, cell) for i, cell in enumerate(rows[at]) if loosely(cell[:200]) in expected]
    # A class may be called `text`, but then it comes up again.
    return len(named) > 1 or sum(cell not in _below(rows, at, i) for i, cell in named) >= at_least


def _is_value(cell: str) -> bool:
    return len(cell) < 50 and bool(
        any(numbers.respell(cell, mark) for mark in numbers.SPELLINGS)
        or re.match(dates.SPELLING, cell)
    )


def _holds_values(cells: list[str]) -> bool:
    return bool(cells) and sum(map(_is_value, cells[:20])) > 0.8 * len(cells[:20])


def _evidence(rows: list[list[str]], at: int) -> float:
    """Above zero if a row looks like names for the rows below, below if it is one of them."""
    if len(rows[at]) > 2 and [c for c in rows[at] if c] == [*map(str, range(_filled(rows[at])))]:
        return 1  # pandas numbers the columns that have no name
    names = data = 0.0
    cells = list(enumerate(rows[at]))
    for column, cell in cells[:JUDGED_COLUMNS] + cells[JUDGED_COLUMNS:][-JUDGED_COLUMNS:]:
        below = _below(rows, at, column)
        if cell.lower() in MISSING_NUMBERS or not below:
            continue
        if _holds_values(below):
            # Names may be years, so a number counts for less than a word.
            names += not _is_value(cell)
            data += 0.1 * _is_value(cell) * (not re.fullmatch("(19|20)[0-9]{2}", cell) or 0.01)
        elif cell in below:
            data += 1
        elif headings.is_usual(cell):
            names += 0.8
        elif len(cell.split()) >= SENTENCE_WORDS:
            # A survey's header is its questions, but its other columns then show it.
            data += 0.4
        elif len(below) >= 10:
            # The fewer values that were seen only once, the less likely that this is one more.
            novelty = list(Counter(below).values()).count(1) / len(below)
            names += 0.5 * (novelty < 0.02)
    return names - data


def _is_units(rows: list[list[str]], at: int) -> bool:
    """Whether a row has words, such as `kg`, above numbers, and nothing above anything else."""
    if at + 2 >= len(rows):
        return False
    return all(
        not _is_value(cell) and _holds_values(_below(rows, at, column))
        for column, cell in enumerate(rows[at])
        if cell
    )


def data_rows(batches: Iterable[pl.DataFrame], layout: Layout, source: Source) -> Batches:
    """Leave out empty rows, repeats of the header, and a last row of totals."""
    if source.fault_mark:
        yield from batches
        return
    held = None
    header = [name or None for name in source.names] if layout.header else []
    for batch in batches:
        # Looking at one column first spares nearly every batch the full comparison.
        if batch.height and all(cells.has_nulls() for cells in batch):
            rows, batch = batch.height, batch.filter(pl.any_horizontal(pl.all().is_not_null()))
            source.leave_out("empty", rows - batch.height)
        if len(header) > 1 and all(
            cells.eq_missing(name).any() for cells, name in zip(batch, header, strict=True)
        ):
            same = (
                pl.col(c).eq_missing(name) for c, name in zip(batch.columns, header, strict=True)
            )
            rows, batch = batch.height, batch.filter(~pl.all_horizontal(same))
            source.leave_out("repeats the header", rows - batch.height)
        if batch.height:
            if held is not None:
                yield held
            held = batch
    if held is not None:
        footer = _footer(held.row(-1))
        source.leave_out(footer or "", bool(footer))
        yield held.head(-1) if footer else held


def _footer(row: Sequence[str | None]) -> str | None:
    first, *rest = (cell for cell in row if cell)
    if FOOTNOTE.match(first) and not rest:
        return "below the table"
    is_total = _TOTAL.fullmatch(first) and all(map(_is_value, rest))
    return "a row of totals" if is_total and (len(rest) > 1 or None in row) else None
