"""A file read once into scratch space, so that its columns are judged by all their cells."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import polars as pl

from app.corpora.ahead import ahead
from app.corpora.names import quote
from app.corpora.reading import files, records
from app.corpora.reading.source import Batches, Source
from app.corpora.reading.survey import Survey, add_batch
from app.corpora.reading.text import open_text
from app.corpora.schemas import ReadOptions
from app.corpora.storage import key
from app.errors import Invalid
from app.limits import CorpusLimits, too_long

LONGEST_NAME = 500
_NAMELESS = re.compile(r"|Unnamed: [0-9]+|__index_level_[0-9]+__")


@dataclass(frozen=True)
class FileColumn:
    name: str  # unique, and never empty
    is_named: bool
    position: int
    survey: Survey

    @property
    def key(self) -> str:
        return key(self.position)


@dataclass
class Staged:
    source: Source
    scratch: BinaryIO
    rows: int = 0
    columns: dict[str, FileColumn] = field(default_factory=dict)
    sizes: list[int] = field(default_factory=list)
    conventions: Counter[str] = field(default_factory=Counter)  # of its numbers and dates

    def batches(self) -> Batches:
        """The cells again, under each column's `key`. May be called any number of times."""
        self.scratch.seek(0)
        for size in self.sizes:
            batch = pl.read_ipc(self.scratch.read(size))
            # In JSON a column may first appear after this batch.
            later = (c.key for c in self.columns.values() if c.position >= batch.width)
            yield batch.with_columns(pl.lit(None, pl.String).alias(name) for name in later)


@contextmanager
def stage(
    file: BinaryIO,
    options: ReadOptions,
    limits: CorpusLimits,
    expected: Sequence[str] = (),
    fault_mark: str = "",
) -> Iterator[Staged]:
    """Read a file of any format. `expected` are columns that it should have."""
    stated = (options.label_column, options.id_column, *options.text_columns, *options.kinds)
    source = Source(options, limits, [*expected, *filter(None, stated)], fault_mark)
    with tempfile.TemporaryFile(buffering=0) as scratch:
        yield _fill(Staged(source, scratch), files.read(file, source))


@contextmanager
def stage_request(body: BinaryIO, limits: CorpusLimits, fields: dict[str, Any]) -> Iterator[Staged]:
    """Read the `documents` of a JSON body, and put its other members in `fields`."""
    source = Source(ReadOptions(encoding="utf-8"), limits)
    with tempfile.TemporaryFile(buffering=0) as scratch:
        with open_text(body, source) as text:
            staged = _fill(Staged(source, scratch), records.read_request(text, source, fields))
        yield staged


def _fill(staged: Staged, batches: Batches) -> Staged:
    source = staged.source
    surveys: list[Survey] = []
    with closing(batches), ahead(batches) as coming:
        for batch in coming:
            if batch.is_empty():
                continue
            source.limits.check("columns", batch.width, "The file")
            source.limits.check("rows", staged.rows + batch.height, "The file")
            if not source.fault_mark:
                _check_lengths(batch, staged)
            add_batch(surveys, batch)
            start = staged.scratch.tell()
            batch.write_ipc(staged.scratch)
            staged.sizes.append(staged.scratch.tell() - start)
            staged.rows += batch.height
    if not staged.rows:
        raise Invalid(
            "no_rows",
            "There are no rows of data. Send a file with a row for each example, or documents "
            'such as [{"text": "...", "label": "..."}].',
        )
    staged.columns = _name_columns(source, surveys)
    for survey in surveys:
        if survey.holds != "words":
            staged.conventions.update(survey.counts)
    return staged


def _check_lengths(batch: pl.DataFrame, staged: Staged) -> None:
    limit = staged.source.limits.max_document_chars
    longest = batch.select(pl.all().str.len_bytes().max()).row(0)
    for name, cells, size in zip(staged.source.names, batch, longest, strict=False):
        if (size or 0) > limit:
            lengths = cells.str.len_chars()
            for row in (lengths > limit).arg_true().head(1):
                place = f"Row {staged.rows + row + 1}, column {quote(name)},"
                raise too_long(place, lengths[row], limit)


def _name_columns(source: Source, surveys: list[Survey]) -> dict[str, FileColumn]:
    typed = [
        " ".join(re.sub("[\0-\x1f\ufeff]", " ", n).split())[:LONGEST_NAME] for n in source.names
    ]
    columns: dict[str, FileColumn] = {}
    for position, (given, survey) in enumerate(zip(typed, surveys, strict=True)):
        is_named = not _NAMELESS.fullmatch(given)
        if not is_named and not survey.counts["filled"]:
            continue
        name = stem = given if is_named else f"column_{position + 1}"
        copies = 1
        while name in columns or (name != given and name in typed):
            copies += 1
            name = f"{stem}_{copies}"
        if is_named and name != given:
            source.warnings.append(
                f"Several columns are named {quote(given)}; number {position + 1} is now "
                f"{quote(name)}."
            )
        columns[name] = FileColumn(name, is_named, position, survey)
    return columns
