"""Frames that wait on disk."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import polars as pl

from app.scoring import layout


@contextmanager
def spooled(frames: Iterable[pl.DataFrame]) -> Iterator[Iterator[io.BytesIO]]:
    """Take all the frames now, and give them back one at a time, as Parquet."""
    with tempfile.TemporaryFile() as file:
        sizes = [file.write(layout.encoded(frame).getbuffer()) for frame in frames]
        file.seek(0)
        yield (io.BytesIO(file.read(size)) for size in sizes)
