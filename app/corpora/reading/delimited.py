"""Delimited text. Polars reads the blocks that are regular, and Python's csv module the rest."""

import codecs
import io
import shutil
import tempfile
from collections.abc import Iterable
from itertools import islice
from typing import TextIO

import numpy as np
import polars as pl

from app.corpora.reading import grid
from app.corpora.reading.dialects import ONE_COLUMN, Dialect, blocks, count, find_dialect
from app.corpora.reading.source import (
    BATCH_BYTES,
    BATCH_CELLS,
    Batches,
    Source,
    cells,
    from_columns,
    unreadable,
)
from app.corpora.reading.text import lines, rewind
from app.corpora.storage import key

FEWEST_ROWS = 300  # in a batch; each of its columns has a cost however short it is


def read(text: TextIO, source: Source) -> Batches:
    if codecs.lookup(text.encoding).name == "utf-8":
        yield from _read_utf8(text, source)
    else:
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as copy:
            shutil.copyfileobj(rewind(text), copy)
            yield from _read_utf8(copy, source)


def _read_utf8(text: TextIO, source: Source) -> Batches:
    dialect = find_dialect(text, source)
    source.reading.format = "delimited"
    source.reading.delimiter = None if dialect.delimiter == ONE_COLUMN else dialect.delimiter
    source.reading.quotes = dialect.quoting != "none"

    if dialect.quoting == "careless":
        source.warnings.append(
            'Some quoted cells have quotes inside that are not written as "". Every row was read, '
            "but those cells lost a quote or two."
        )

    sample = _sample(text, dialect, source)
    layout = grid.find_layout(sample, source)
    starts_quoted = rewind(text).read(1) == '"'
    source.names = _names(layout, sample[layout.first_row :], starts_quoted)
    source.limits.check("columns", len(source.names), "The file")

    if source.fault_mark and len(source.names) == 1 and dialect.delimiter != ONE_COLUMN:
        dialect = Dialect(ONE_COLUMN, "careless")  # a document on each line, commas and all
    above = dialect.reader(lines(rewind(text), source))
    for _ in islice(above, layout.first_row):
        pass
    short_lines: list[int] = []
    batches = _batches(text, dialect, source, above.line_num, short_lines)
    yield from grid.data_rows(batches, layout, source)
    if short_lines:
        source.warnings.append(
            f"Some rows have fewer than {len(source.names)} cells, the first at line "
            f"{short_lines[0]}. Their last columns were read as missing."
        )


def _sample(text: TextIO, dialect: Dialect, source: Source) -> list[list[str]]:
    wanted = grid.SAMPLE_ROWS + (source.options.skip_rows or 0)
    rows, size = [], 0
    for row in islice(dialect.reader(lines(rewind(text), source)), wanted):
        source.limits.check("columns", len(row), "The file")
        rows.append(row)
        size += sum(map(len, row))
        if size > BATCH_BYTES and len(rows) > 3:
            break
    if rows and rows[0] and rows[0][0].lower() in ("sep=", f"sep={dialect.delimiter}"):
        rows[0] = []
    return rows


def _names(layout: grid.Layout, sample: list[list[str]], starts_quoted: bool) -> list[str]:
    body = [row for row in sample if any(row)]
    if layout.header is None:
        widths = [len(row) for row in body]
        return [""] * max(widths, key=widths.count)
    # R's write.table puts no name, not even an empty one, above the row names.
    if body and all(len(row) == len(layout.header) + 1 for row in body):
        firsts = [row[0] for row in body]
        is_counted = firsts == [str(number + 1) for number in range(len(body))]
        is_r = is_counted or (starts_quoted and len(set(firsts)) == len(body))
        if is_r and any(row[-1] for row in body):
            return ["", *layout.header]
    return layout.header


def _batches(
    text: TextIO, dialect: Dialect, source: Source, line: int, short_lines: list[int]
) -> Batches:
    if not dialect.is_regular:
        yield from _row_by_row(lines(text, source), dialect, source, line, short_lines)
        return
    skipped = sum(len(each.encode()) for each in islice(lines(rewind(text), source), line))
    for block in blocks(text, skipped, source):
        line_ends = count(block, b"\n")
        frame = _whole_block(block, line_ends, dialect.delimiter, len(source.names))
        if frame is None:
            rows = io.StringIO(block.decode(), newline="")
            yield from _row_by_row(rows, dialect, source, line, short_lines)
        else:
            yield frame if _is_bare(block, dialect.delimiter) else cells(frame)
        line += line_ends


def _is_bare(block: bytes, delimiter: str) -> bool:
    """Whether no cell can need trimming, as in most tables that a program wrote."""
    if b'"' in block or not block.isascii() or (delimiter != "\t" and b"\t" in block):
        return False
    codes = np.frombuffer(b"\n" + block + b"\n", np.uint8)
    is_space, is_edge = codes == ord(" "), (codes == ord(delimiter)) | (codes < ord(" "))
    return not ((is_space[1:] & is_edge[:-1]).any() or (is_space[:-1] & is_edge[1:]).any())


def _whole_block(data: bytes, line_ends: int, delimiter: str, width: int) -> pl.DataFrame | None:
    """The block's rows, or None unless each has exactly `width` cells."""
    if line_ends * width > 4 * len(data):
        return None  # padding so many short rows at once could exhaust memory
    header = delimiter.join(map(key, range(width))) + "\n"
    try:
        frame = pl.read_csv(header.encode() + data, separator=delimiter, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    if frame.width != width:
        return None
    # A short row leaves its last cell null, so only then need delimiters be counted.
    if frame[:, -1].has_nulls():
        quoted = pl.sum_horizontal(pl.all().str.count_matches(delimiter, literal=True).sum())
        between = count(data, delimiter.encode()) - (b'"' in data and frame.select(quoted).item())
        if between != frame.height * (width - 1):
            return None
    return frame


def _row_by_row(
    text: Iterable[str], dialect: Dialect, source: Source, line: int, short_lines: list[int]
) -> Batches:
    width, reader = len(source.names), dialect.reader(text)
    flat: list[str] = []
    size = 0
    for row in reader:
        if not row and width == 1 and source.fault_mark:
            row = [""]  # an empty document
        if len(row) != width:
            if not "".join(row).strip():
                source.leave_out("empty", 1)
                continue
            if any(cell.strip() for cell in row[width:]):
                fault = (
                    f"Line {line + reader.line_num} has {len(row)} cells where the table has "
                    f"{width}. Put quotes around cells that hold {dialect.delimiter!r}, or correct "
                    "the options delimiter, header or skip_rows."
                )
                if not source.fault_mark:
                    raise unreadable(fault)
                row[width - 1] = source.fault_mark + fault
            lacks_named = any(source.names[len(row) :]) or not source.reading.header
            is_data = not grid.FOOTNOTE.match(row[0])
            if len(row) < width and lacks_named and is_data and not short_lines:
                short_lines.append(line + reader.line_num)
            row = (row + [""] * width)[:width]
        flat += row
        size += sum(map(len, row))
        if size > BATCH_BYTES or len(flat) > max(BATCH_CELLS, FEWEST_ROWS * width):
            yield from_columns([flat[column::width] for column in range(width)])
            flat, size = [], 0
    yield from_columns([flat[column::width] for column in range(width)])
