"""Rows as Parquet parts, and a version as the parts that add up to it.

A part of rows has the columns ROW, LABEL and a string column for each of the version's columns,
named by position: users' names could collide with ours, or read as patterns to Polars.
A part of amendments has ROW, LABEL and REMOVED, and applies to rows of earlier versions.
"""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from app import blobs
from app.corpora.ahead import ahead
from app.corpora.tables import CorpusPart, CorpusVersion
from app.db import Database

ROW, LABEL, REMOVED = "row", "label", "removed"
FEW_COLUMNS = 6


def key(position: int) -> str:
    return f"c{position}"


def keys(columns: Sequence[dict[str, Any]]) -> dict[str, str]:
    """Each column's name in the parts."""
    return {column["name"]: key(position) for position, column in enumerate(columns)}


def write_parts(database: Database, frames: Iterable[pl.DataFrame]) -> Iterator[CorpusPart]:
    """Store frames, each while the next is encoded. Their blobs are not yet published."""

    def encode(frame: pl.DataFrame) -> tuple[CorpusPart, io.BytesIO]:
        file = io.BytesIO()
        if frame.width > FEW_COLUMNS:  # zstd suits texts, but slows a table by a quarter
            frame.write_parquet(file, compression="lz4", statistics=False)
        else:
            frame.write_parquet(file, compression="zstd", compression_level=1, statistics=False)
        file.seek(0)
        rows = frame[ROW]
        return CorpusPart(amends=REMOVED in frame, first_row=rows.min(), last_row=rows.max()), file

    with ahead(map(encode, frames)) as encoded:
        for part, file in encoded:
            part.blob_id = blobs.store(database, file)
            yield part


def read_part(session: Session, part: CorpusPart, wanted: Sequence[str] | None) -> pl.DataFrame:
    """Columns that a later append brought are missing in this part's rows."""
    scan = pl.scan_parquet(blobs.load(session, part.blob_id))
    if wanted is not None:
        present = scan.collect_schema()
        scan = scan.select(
            pl.col(name) if name in present else pl.lit(None, pl.String).alias(name)
            for name in dict.fromkeys([ROW, LABEL, *wanted])
        )
    return scan.collect()


def list_parts(session: Session, corpus_id: int, first: int, last: int) -> list[CorpusPart]:
    """The parts that these versions added, oldest first."""
    added = select(CorpusPart).filter_by(corpus_id=corpus_id).order_by(CorpusPart.id)
    return list(session.scalars(added.where(CorpusPart.version.between(first, last))))


def _amend(frame: pl.DataFrame, amendments: pl.DataFrame) -> pl.DataFrame:
    """Apply amendments, of which a row's last counts."""
    latest = amendments.unique(ROW, keep="last").rename({LABEL: "amended"})
    joined = frame.join(latest, on=ROW, how="left", maintain_order="left")
    gone = amendments.filter(REMOVED)[ROW]
    label = pl.when(pl.col(REMOVED).is_null()).then(LABEL).otherwise("amended")
    kept = joined.filter(~pl.col(ROW).is_in(gone.implode()))
    return kept.with_columns(label.alias(LABEL)).select(frame.columns)


def frames(
    session: Session,
    version: CorpusVersion,
    wanted: Sequence[str] | None = None,
    *,
    rows: Sequence[int] | None = None,
) -> Iterator[pl.DataFrame]:
    """A version's rows, a part at a time: ROW, LABEL and the wanted keys (by default, all)."""
    wanted = list(keys(version.columns).values()) if wanted is None else wanted
    numbers = pl.Series(rows, dtype=pl.Int64)
    parts = list_parts(session, version.corpus_id, version.base, version.number)
    if rows is not None:
        parts = [p for p in parts if numbers.is_between(p.first_row, p.last_row).any()]

    def read(part: CorpusPart) -> pl.DataFrame:
        frame = read_part(session, part, None if part.amends else wanted)
        return frame if rows is None else frame.filter(pl.col(ROW).is_in(numbers.implode()))

    return assemble(parts, read)


def assemble(
    parts: Sequence[CorpusPart], read: Callable[[CorpusPart], pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """Each part of rows, as the amendments after it leave it."""
    amendments = [(part.version, read(part)) for part in parts if part.amends]
    for part in parts:
        if not part.amends:
            later = [changes for version, changes in amendments if version > part.version]
            yield _amend(read(part), pl.concat(later)) if later else read(part)


def gather(parts: Iterable[pl.DataFrame], wanted: Iterable[str] = ()) -> pl.DataFrame:
    """Frames as one, which has the right columns even if there are none."""
    schema = {ROW: pl.Int64, LABEL: pl.String} | dict.fromkeys(wanted, pl.String)
    return pl.concat(list(parts) or [pl.DataFrame(schema=schema)])


@dataclass
class Census:
    """The counts that a version reports, kept up as rows come and go."""

    labels: Counter[str | None] = field(default_factory=Counter)
    missing: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, version: CorpusVersion) -> "Census":
        labels: Counter[str | None] = Counter({None: version.unlabelled_rows})
        labels.update(version.classes)
        return cls(labels, Counter({key(i): c["missing"] for i, c in enumerate(version.columns)}))

    def add(self, frame: pl.DataFrame, sign: int = 1) -> None:
        for label, rows in frame[LABEL].value_counts().iter_rows():
            self.labels[label] += sign * rows
        for cells in frame.drop(ROW, LABEL):
            self.missing[cells.name] += sign * cells.null_count()

    @property
    def classes(self) -> dict[str, int]:
        present = {label: rows for label, rows in self.labels.items() if label and rows}
        return dict(sorted(present.items()))

    def record(self, version: CorpusVersion) -> None:
        version.classes = self.classes
        version.rows = sum(version.classes.values())
        version.unlabelled_rows = self.labels[None]
        version.columns = [
            column | {"missing": self.missing[key(position)]}
            for position, column in enumerate(version.columns)
        ]
