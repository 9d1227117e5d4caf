"""How a delimited file separates and quotes its cells."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, BinaryIO, Literal, TextIO

import numpy as np
import polars as pl

from app.corpora.names import match
from app.corpora.reading.grid import SAMPLE_ROWS
from app.corpora.reading.source import BATCH_BYTES, Source, unreadable
from app.corpora.reading.text import all_lines, rewind
from app.limits import too_long

DELIMITERS = "\t;|,"  # on a tie the rarest in ordinary text wins
ONE_COLUMN = "\x1f"
ENDLESS = b'"'  # stands for a block whose last row has no end in sight; it is irregular
SAMPLE_CHARACTERS = 1 << 18
SEARCHED_BYTES = 1 << 16

Quoting = Literal["standard", "backslash", "none", "careless"]
_SETTINGS: dict[Quoting, dict[str, Any]] = {
    "standard": {"strict": True},
    "backslash": {"strict": True, "escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
    "careless": {},
}


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoting: Quoting = "standard"
    is_regular: bool = False  # every line is RFC 4180, so blocks can go to Polars

    def reader(self, text: Iterable[str]) -> Any:
        settings = _SETTINGS[self.quoting]
        return csv.reader(text, delimiter=self.delimiter, skipinitialspace=True, **settings)


def find_dialect(text: TextIO, source: Source) -> Dialect:
    csv.field_size_limit(max(csv.field_size_limit(), source.longest_record))
    sample = rewind(text).read(SAMPLE_CHARACTERS)
    declared = re.match(r'"?sep=(.)"?[,;\t]*[\r\n]', sample, re.IGNORECASE)
    delimiter = source.options.delimiter or (declared and declared[1]) or _delimiter(sample, source)
    if not delimiter.isascii() or delimiter in '"\\':
        raise unreadable(f"Cells cannot be separated by {delimiter!r}. Save the file with commas.")
    dialect = Dialect(delimiter)
    quotes = source.options.quotes
    if quotes is False or (quotes is None and _has_literal_quotes(text, dialect, source)):
        return replace(dialect, quoting="none")
    if delimiter != " " and all(_is_regular(block, delimiter) for block in blocks(text, 0, source)):
        return replace(dialect, is_regular=True)
    return _irregular(text, dialect, source)


def _widths(sample: str, dialect: Dialect) -> list[int]:
    rows = islice(dialect.reader(io.StringIO(sample, newline="")), SAMPLE_ROWS)
    return [len(row) for row in rows if any(cell.strip() for cell in row)] or [1]


def _delimiter(sample: str, source: Source) -> str:
    """The one that splits most rows into the same number of cells."""
    first_line = re.split("[\r\n]", sample, maxsplit=1)[0].strip('" ')
    if len(source.expected) == 1 and match(first_line, source.expected):
        return ONE_COLUMN
    if re.fullmatch(r'[^"]*(" "[^"]*)+', first_line):
        return " "  # R's write.table
    shares, in_first_row = {}, []
    for delimiter in DELIMITERS:
        widths = _widths(sample, Dialect(delimiter, "careless"))
        split = Counter(width for width in widths if width > 1)
        shares[delimiter] = max(split.values(), default=0) / len(widths)
        in_first_row += [delimiter] * (widths[0] > 1)
    best = max(shares, key=shares.__getitem__)
    if shares[best] > 0.5 or (shares[best] and len(sample) < 1000):
        return best
    return max(in_first_row, key=shares.__getitem__, default=ONE_COLUMN)


def blocks(text: TextIO, skipped: int, source: Source) -> Iterator[bytes]:
    """Runs of whole rows in UTF-8, after some bytes of it. Stray quotes can spoil the cuts."""
    file = text.buffer
    file.seek(0)
    file.seek(skipped + len(BOM_UTF8) * (file.read(len(BOM_UTF8)) == BOM_UTF8))
    # Each column of a block has a cost of its own, so a wide table gets longer blocks.
    size = BATCH_BYTES * (2 if len(source.names) > 100 else 1)
    while block := file.read(size):
        rest = _rest_of_row(file, count(block, b'"'), source.longest_record)
        yield ENDLESS if rest is None else block + rest


def _rest_of_row(file: BinaryIO, quotes: int, longest: int) -> bytes | None:
    """Up to the first line end outside quotes, after so many of them. None if that is too far."""
    rest = bytearray()
    while len(rest) < longest:
        piece = file.read(SEARCHED_BYTES)
        codes = np.frombuffer(piece, np.uint8)
        is_quoted = np.logical_xor.accumulate(codes == ord('"')) ^ bool(quotes % 2)
        ends = np.flatnonzero((codes == ord("\n")) & ~is_quoted)
        if len(ends) or not piece:
            size = int(ends[0]) + 1 if piece else 0
            file.seek(size - len(piece), io.SEEK_CUR)
            return bytes(rest + piece[:size])
        rest += piece
        quotes += count(piece, b'"')
    return None


def count(block: bytes, character: bytes) -> int:
    """Several times as fast as `bytes.count`, and it releases the GIL."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def _is_regular(block: bytes, delimiter: str) -> bool:
    if b'"' not in block and (b"\r" not in block or block.count(b"\r\n") == count(block, b"\r")):
        return True
    mark = rf"\x{ord(delimiter):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{mark}]*)'
    # Polars' patterns run in linear time. Bytes that are not UTF-8 become null, and so irregular.
    text = pl.Series([block]).cast(pl.String, strict=False)
    return bool(text.str.contains(rf"\A(?:{cell}(?:{mark}|\r?\n))*{cell}\z").item())


def _has_literal_quotes(text: TextIO, dialect: Dialect, source: Source) -> bool:
    """Tab-separated files often quote nothing, and two stray quotes would swallow rows between."""
    if dialect.delimiter != "\t" or not any(b'"' in block for block in blocks(text, 0, source)):
        return False
    widths, has_stray = set(), False
    for line in filter(str.strip, all_lines(text, source)):
        widths.add(line.count("\t"))
        if len(widths) > 1:
            return False
        has_stray = has_stray or line.count('"') % 2 == 1
    return has_stray


def _irregular(text: TextIO, dialect: Dialect, source: Source) -> Dialect:
    """The first way of quoting that makes sense of the whole file."""
    reader, last_good = dialect.reader(all_lines(text, source)), 0
    try:
        for _ in reader:
            last_good = reader.line_num
        return dialect
    except csv.Error as error:
        if "field limit" in str(error):
            place = f"Line {last_good + 1}, unless its quote is an ordinary one (quotes=false),"
            raise too_long(place, source.longest_record, source.limits.max_document_chars) from None
    others: list[Quoting] = ["backslash", "none", "careless"]
    for quoting in others:
        other = replace(dialect, quoting=quoting)
        if not (quoting == "none" and source.options.quotes) and _fits(text, other, source):
            return other
    raise unreadable(
        f"The row at line {last_good + 1} has a quote that is not closed, or text after a closing "
        'quote. Write a quote inside a cell as "", or send quotes=false if the file quotes nothing.'
    )


def _fits(text: TextIO, dialect: Dialect, source: Source) -> bool:
    reader = dialect.reader(all_lines(text, source))
    widths, quoted, rows = Counter[int](), 0, 0
    try:
        for rows, row in enumerate(reader, 1):
            if dialect.quoting == "careless" and (reader.line_num > rows or _runs_on(row)):
                return False
            widths[len(row)] += any(row)
            quoted += any(cell[:1] == '"' == cell[-1:] for cell in row)
    except csv.Error:
        return False
    is_even = max(+widths, default=0) == widths.most_common(1)[0][0]
    return is_even and (dialect.quoting != "none" or quoted < rows / 2)


def _runs_on(row: list[str]) -> bool:
    return bool(row) and row[-1].endswith("\n")
