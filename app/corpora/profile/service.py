"""Profiles are worked out in a serving process, so a large corpus is sampled."""

import re

from sqlalchemy import func, select

from app.blobs import Blob
from app.corpora import datasets, loading, service
from app.corpora.names import quote
from app.corpora.profile.schemas import Profile, Scatter
from app.corpora.tables import CorpusPart, CorpusVersion
from app.db import Database
from app.errors import Invalid
from models import profile
from models.table import Column, Dataset

MOST_ROWS = 100_000
MOST_STORED_BYTES = 16 << 20


def build(database: Database, *, name: str, version: int | None) -> Profile:
    found = _labelled_version(database, name, version)
    columns = [datasets.as_column(c) for c in found.columns if c["kind"] != "ignored"]
    dataset = _sample(database, found, columns)
    ignored = (column for column in found.columns if column["kind"] == "ignored")
    ids = [column["name"] for column in ignored if re.search(r"\bid", column["reason"])]
    return Profile.model_validate(
        {
            "name": name,
            "version": found.number,
            "rows": found.rows,
            "profiled_rows": dataset.table.size,
            "classes": [
                {"label": label, "rows": rows, "share": rows / found.rows}
                for label, rows in found.classes.items()
            ],
            "columns": [profile.describe(dataset, column) for column in columns],
            "duplicates": profile.duplicates(dataset),
            "likely_ids": ids + profile.likely_ids(dataset),
            "giveaways": profile.giveaways(dataset),
        }
    )


def scatter(
    database: Database, *, name: str, version: int | None, x: str, y: str, size: int
) -> Scatter:
    found = _labelled_version(database, name, version)
    axes = [datasets.predictors(found, [axis])[0] for axis in (x, y)]
    for axis in axes:
        if axis.kind == "text":
            raise Invalid(
                "unusable_column", f"{quote(axis.name)} is text. Plot numbers or categories."
            )
    points = profile.scatter(_sample(database, found, axes), axes[0], axes[1], size)
    return Scatter.model_validate({"x": axes[0].name, "y": axes[1].name, "points": points})


def _labelled_version(database: Database, name: str, version: int | None) -> CorpusVersion:
    with database.read() as session:
        found = service.find_version(session, name=name, version=version)
    if not found.rows:
        raise Invalid("no_labels", "The corpus has no labelled rows to profile. Append some.")
    return found


def _sample(database: Database, version: CorpusVersion, columns: list[Column]) -> Dataset:
    parts = select(func.sum(Blob.size)).join(CorpusPart).filter_by(corpus_id=version.corpus_id)
    with database.read() as session:
        size = session.scalar(parts.where(CorpusPart.version.between(version.base, version.number)))
    every = max(version.rows // MOST_ROWS, int(size or 0) // MOST_STORED_BYTES) + 1
    return loading.dataset(database, version.id, columns, one_in=every)
