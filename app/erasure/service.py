"""Erasing rows from every version of a corpus: the one change that rewrites its history."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from app import blobs
from app.corpora import conversion, datasets, history, storage, values
from app.corpora import service as corpora
from app.corpora.names import require
from app.corpora.storage import LABEL, ROW, Census
from app.corpora.tables import CorpusPart, CorpusVersion
from app.db import Database
from app.embeddings import digests
from app.erasure.schemas import Erasure
from app.errors import Invalid
from app.gate.tables import forget_bodies
from app.jobs import queue
from models.table import Column


@dataclass(frozen=True)
class Erased:
    rows: int
    versions: list[int]  # numbers
    trained_from: list[int]  # the ids of versions in which an erased row had a label


def erase(database: Database, *, name: str, which: Erasure) -> Erased:
    return history.change(database, name, lambda latest: _attempt(database, latest, which))


def _attempt(database: Database, latest: CorpusVersion, which: Erasure) -> Erased:
    erased: dict[CorpusPart, pl.DataFrame] = {}
    rewritten: dict[CorpusPart, CorpusPart] = {}
    with history.new_parts(database) as new_parts:
        with database.read() as session:
            versions = {v.number: v for v in corpora.all_versions(session, latest.corpus)}
            parts = storage.list_parts(session, latest.corpus_id, 1, latest.number)
            rows = _find_rows(session, latest, versions, parts, which)
            is_erased = pl.col(ROW).is_in(rows.implode())
            for part in parts:
                if rows.is_between(part.first_row, part.last_row).any():
                    frame = storage.read_part(session, part, None)
                    if (gone := frame.filter(is_erased)).height:
                        erased[part] = gone
                    if 0 < gone.height < frame.height:
                        new_parts += storage.write_parts(database, [frame.filter(~is_erased)])
                        rewritten[part] = new_parts[-1]

        held = {v: Census() for v in versions.values()}
        for version, census in held.items():
            own = [part for part in erased if version.base <= part.version <= version.number]
            keys = storage.keys(version.columns).values()
            for frame in storage.assemble(own, erased.__getitem__):
                absent = [pl.lit(None).alias(key) for key in keys if key not in frame.columns]
                census.add(frame.with_columns(absent))
        held = {version: census for version, census in held.items() if census.labels.total()}

        with database.write() as session:
            history.claim(session, latest.corpus)
            if held:
                _forget_quotations(session, latest.corpus.name)
            for version, lost in held.items():
                census = Census.of(version)
                census.labels.subtract(lost.labels)
                census.missing.subtract(lost.missing)
                census.record(version)
                version.warnings = []  # they may quote an erased cell
                session.merge(version)
            digests.forget(session, latest.corpus_id, _cells(erased.values()))
            _swap_parts(session, list(erased), rewritten)
    return Erased(
        rows=len({row for gone in erased.values() for row in gone[ROW]}),
        versions=sorted(version.number for version in held),
        trained_from=[version.id for version, lost in held.items() if lost.classes],
    )


def _forget_quotations(session: Session, corpus: str) -> None:
    queue.forget_quoting(session, corpus=corpus)
    forget_bodies(session, starting=f'{{"name":"{corpus}",'.encode())  # an upload's warnings


def _cells(frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    """Of every column, since any may have been read as text."""
    for frame in frames:
        for column in frame.select(pl.col(pl.String)):
            yield from column.drop_nulls().unique()


def _swap_parts(
    session: Session, old: list[CorpusPart], rewritten: dict[CorpusPart, CorpusPart]
) -> None:
    old_blobs = [part.blob_id for part in old]
    for part in old:
        if new := rewritten.get(part):
            # The part keeps its id, which is its place in the order of rows.
            swap = update(CorpusPart).filter_by(id=part.id).values(blob_id=new.blob_id)
            session.execute(swap)
            blobs.publish(session, [new.blob_id])
        else:
            session.execute(delete(CorpusPart).filter_by(id=part.id))
    blobs.remove(session, old_blobs)


def _find_rows(
    session: Session,
    latest: CorpusVersion,
    versions: dict[int, CorpusVersion],
    parts: list[CorpusPart],
    which: Erasure,
) -> pl.Series:
    """The numbers of the rows that match, or ever did."""
    if which.rows:
        return pl.Series(which.rows, dtype=pl.Int64)
    given = latest.id_column if which.ids else which.column
    if given is None:
        raise Invalid("no_id_column", "The corpus has no id_column. Give column and values.")
    ever = [n for v in versions.values() for n in (*storage.keys(v.columns), v.label_column)]
    name = require(given, dict.fromkeys(ever), "column")
    found = [pl.Series(dtype=pl.Int64)]
    for part in parts:
        version = versions[part.version]
        if name == version.label_column:
            key, column = LABEL, None
        elif name in (keys := storage.keys(version.columns)) and not part.amends:
            key, column = keys[name], datasets.find_column(version, name, "column")
        else:
            continue
        frame = storage.read_part(session, part, [key])
        found.append(frame[ROW].filter(_matches(frame[key], which.ids or which.values, column)))
    return pl.concat(found).unique()


def _matches(cells: pl.Series, wanted: list[str], column: dict[str, Any] | None) -> pl.Series:
    """As typed, or as the same number, date or category."""
    is_typed_so = cells.is_in(wanted)
    if column is None or column["kind"] == "text":
        return is_typed_so
    is_quantity = column["kind"] == "number" or column["holds"] == "dates"
    meaning = Column(
        column["name"], "number" if is_quantity else "category", datasets.is_dated(column)
    )
    meant = set()
    for value in wanted:
        with suppress(ValueError):
            meant.add(values.converter(meaning)(value))
    converted = conversion.convert(cells, meaning)[0]
    return is_typed_so | pl.Series([value is not None and value in meant for value in converted])
