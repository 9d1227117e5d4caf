"""A scoring job's results as a file, made one stored part at a time."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from app import blobs
from app.db import Database
from app.downloads import chunks_of, safe_csv
from app.jobs.tables import Job
from app.scoring import layout
from app.scoring.schemas import ResultFormat

ROW_GROUP_BYTES = 8 << 20


def stream(
    database: Database, job: Job, form: ResultFormat, columns: Sequence[str] | None
) -> Iterator[bytes]:
    """Unknown columns are refused here, before the first byte is sent."""
    every = job.result["columns"]
    frames = _frames(database, job, layout.find_repeated(columns, every) if columns else every)
    if form == "csv":
        return (safe_csv(frame, header=at == 0) for at, frame in enumerate(frames))
    if form == "jsonl":
        return (frame.write_ndjson().encode() for frame in frames)
    return _as_parquet(frames)


def _frames(database: Database, job: Job, columns: list[str]) -> Iterator[pl.DataFrame]:
    for blob_id in layout.in_order("result", job.files):
        with database.read() as session:
            frame = pl.read_parquet(blobs.load(session, blob_id))
        # Not `select`, to which a name such as `*` is a pattern.
        yield pl.DataFrame([frame.get_column(name) for name in columns])


def _joined(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A Parquet writer keeps something for each row group, so there must not be thousands."""
    held: list[pl.DataFrame] = []
    for frame in frames:
        held.append(frame)
        if sum(each.estimated_size() for each in held) > ROW_GROUP_BYTES:
            yield pl.concat(held, rechunk=True)
            held = []
    if held:
        yield pl.concat(held, rechunk=True)


def _as_parquet(frames: Iterator[pl.DataFrame]) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        parts, rows = [], 1
        for position, frame in enumerate(_joined(frames)):
            parts.append(Path(folder, f"{position}.parquet"))
            frame.write_parquet(parts[-1], compression="lz4", statistics=False)
            rows = max(rows, frame.height)
        whole = Path(folder, "whole.parquet")
        pl.scan_parquet(parts, glob=False).sink_parquet(whole, row_group_size=rows)
        file = whole.open("rb")
    yield from chunks_of(file)
