"""Stored rows, as a dataset to learn from or as rows to show."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from app.corpora import conversion, datasets, service, storage
from app.corpora.storage import LABEL, ROW
from app.corpora.tables import CorpusVersion
from app.db import Database
from app.errors import Invalid
from app.schemas import Paging
from models.arrays import Integers
from models.table import Column, Dataset, Table


def dataset(
    database: Database,
    version_id: int,
    columns: Sequence[Column],
    group_column: str | None = None,
    time_column: str | None = None,
    *,
    one_in: int = 1,
) -> Dataset:
    """The labelled rows or, with `one_in`, a sample that has all of a text's copies or none."""
    with database.read() as session:
        version = service.version_by_id(session, version_id)
        clock = [datasets.clock(version, time_column)] if time_column is not None else []
        group = [Column(group_column, "category")] if group_column is not None else []
        keys = storage.keys(version.columns)
        needed = [*columns, *clock, *group]
        names = datasets.find_inputs(version, needed)
        wanted = {column: keys[name] for column, name in zip(needed, names, strict=True)}
        parts = storage.frames(session, version, list(wanted.values()))
        kept = pl.col(LABEL).is_not_null()
        if one_in > 1:
            texts = [key for column, key in wanted.items() if column.kind == "text"]
            kept &= pl.coalesce(*texts, pl.col(ROW).cast(pl.String)).hash() % one_in == 0
        frame = storage.gather((part.filter(kept) for part in parts), wanted.values())

    def read(chosen: Sequence[Column]) -> Table:
        table, faults = conversion.to_table(frame, {column: wanted[column] for column in chosen})
        if faults:
            row, fault = frame[ROW][min(faults)], faults[min(faults)]
            raise Invalid("invalid_value", f"Row {row} of corpus {version.corpus.name!r}: {fault}")
        return table

    classes = sorted(frame[LABEL].unique())
    return Dataset(
        table=read(columns),
        classes=classes,
        labels=conversion.codes(frame[LABEL], classes),
        row_ids=frame[ROW].to_numpy(writable=True),
        groups=_groups(read(group).values[group[0].name]) if group else None,
        times=read(clock).values[clock[0].name] if clock else None,
    )


def _groups(values: list[str | None]) -> Integers:
    """Numbers in order of appearance. A row with no value is a group of its own."""
    numbers: dict[str | int, int] = {}
    found = [numbers.setdefault(value or row, len(numbers)) for row, value in enumerate(values)]
    return np.array(found, np.int32)


def rows_by_id(
    database: Database, version_id: int, rows: Sequence[int]
) -> dict[int, dict[str, Any]]:
    """Values by column name, the label's among them. Rows that were erased are left out."""
    with database.read() as session:
        version = service.version_by_id(session, version_id)
        return {
            row["row"]: row["values"] | {version.label_column: row["label"]}
            for frame in storage.frames(session, version, rows=rows)
            for row in show(version, frame)
        }


def page(
    database: Database,
    paging: Paging,
    *,
    name: str,
    version: int | None,
    label: str | None,
    unlabelled: bool | None,
) -> tuple[list[dict[str, Any]], int]:
    with database.read() as session:
        found = service.find_version(session, name=name, version=version)
        counts = {
            each: rows
            for each, rows in storage.Census.of(found).labels.items()
            if label in (None, each) and unlabelled in (None, each is None)
        }
        total = sum(counts.values())
        labels = pl.Series(list(counts), dtype=pl.String).implode()
        skip, wanted = paging.offset, min(paging.limit, total - paging.offset)
        rows: list[dict[str, Any]] = []
        parts = storage.frames(session, found)
        while len(rows) < wanted:
            frame = next(parts).filter(pl.col(LABEL).is_in(labels, nulls_equal=True))
            rows += show(found, frame.slice(skip, wanted - len(rows)))
            skip = max(0, skip - frame.height)
        return rows, total


def show(version: CorpusVersion, frame: pl.DataFrame) -> list[dict[str, Any]]:
    """Rows as JSON: numbers as numbers, and everything else as it is stored."""
    shown = {}
    for position, stored in enumerate(version.columns):
        cells = frame[storage.key(position)]
        if stored["kind"] == "number" and not datasets.is_dated(stored):
            numbers = conversion.convert(cells, datasets.as_column(stored))[0].tolist()
            shown[stored["name"]] = [None if math.isnan(number) else number for number in numbers]
        else:
            shown[stored["name"]] = cells.to_list()
    return [
        {"row": row, "label": label, "values": {name: cells[at] for name, cells in shown.items()}}
        for at, (row, label) in enumerate(frame.select(ROW, LABEL).iter_rows())
    ]
