"""Parquet, whose typed values become the cells that a text file would hold."""

from typing import BinaryIO

import polars as pl

from app.corpora.reading.records import nested_cell
from app.corpora.reading.source import BATCH_BYTES, BATCH_CELLS, Batches, Source, cells, unreadable
from app.corpora.storage import key


def read(file: BinaryIO, source: Source) -> Batches:
    source.reading.format = "parquet"
    try:
        scan = pl.scan_parquet(file)
        source.limits.check("columns", scan.collect_schema().len(), "The file")
        source.limits.check("rows", scan.select(pl.len()).collect().item(), "The file")
        while structs := [n for n, kind in scan.collect_schema().items() if kind == pl.Struct]:
            scan = scan.unnest(pl.selectors.by_name(structs), separator=".")
        source.names = scan.collect_schema().names()
        size = 0
        for chunk in scan.collect_batches(chunk_size=BATCH_CELLS // (len(source.names) + 50)):
            frame = pl.DataFrame([_strings(c).alias(key(i)) for i, c in enumerate(chunk)])
            # Repeated values share their bytes until they are copied, so measure them first.
            lengths = pl.all().str.len_bytes().cast(pl.Int64).sum()
            added = frame.select(pl.sum_horizontal(lengths)).item()
            size += added
            source.limits.check("unpacked_bytes", size, "Unpacked, the file")
            yield from map(cells, frame.iter_slices(frame.height // (added // BATCH_BYTES + 1) + 1))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0][:200]
        raise unreadable(f"The Parquet file cannot be read ({cause}). Export it again.") from None


def _strings(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.List | pl.Array):
        return pl.Series([nested_cell(items) for items in values.to_list()], dtype=pl.String)
    if values.dtype.is_float():
        values = values.fill_nan(None)
    if isinstance(values.dtype, pl.Duration):
        values = values.dt.total_seconds(fractional=True)
    return values.cast(pl.String)
