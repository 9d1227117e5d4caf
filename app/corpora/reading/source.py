"""What the reader of each format is given, and what it gives back."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

import polars as pl

from app.corpora.schemas import Reading, ReadOptions
from app.corpora.storage import key
from app.errors import Invalid
from app.limits import CorpusLimits

# A batch ends at whichever comes first, so memory does not grow with the file.
BATCH_BYTES = 3 << 20
BATCH_CELLS = 300_000

Batches = Generator[pl.DataFrame, None, None]


@dataclass
class Source:
    """A file being read. A reader yields `cells` and fills in the rest as it learns it."""

    options: ReadOptions
    limits: CorpusLimits
    expected: Sequence[str] = ()  # names that the file should have, which give its header away
    # If set, no row is left out, and one that cannot be read gets a cell of this and the cause.
    fault_mark: str = ""
    names: list[str] = field(default_factory=list)  # "" for a column that has none
    has_line_feeds: bool = True  # otherwise lines end with a bare CR, as on old Macs
    reading: Reading = field(default_factory=Reading)
    warnings: list[str] = field(default_factory=list)

    def leave_out(self, reason: str, rows: int) -> None:
        if rows:
            self.reading.left_out[reason] = self.reading.left_out.get(reason, 0) + rows

    @property
    def longest_record(self) -> int:
        """Characters past which a row is refused unread. Escapes can make a document 12 times."""
        return BATCH_BYTES + 12 * self.limits.max_document_chars


def cells(frame: pl.DataFrame) -> pl.DataFrame:
    """String columns, named by position, without outer white space and null where empty."""
    trimmed = pl.all().str.strip_chars()
    frame = frame.select(pl.when(trimmed != "").then(trimmed).name.keep())
    return frame.rename({name: key(position) for position, name in enumerate(frame.columns)})


def from_columns(columns: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    series = [pl.Series(key(i), column, pl.String) for i, column in enumerate(columns)]
    return cells(pl.DataFrame(series))


def unreadable(detail: str) -> Invalid:
    return Invalid("unreadable_file", detail)


def multi_label(place: str) -> Invalid:
    return Invalid(
        "multi_label",
        f"This is a multi-label file: {place}. One label a row is supported. Keep one label for "
        "each row, or make a corpus of yes and no for each label.",
    )
