"""A stored version, with the other things that looking into it may need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends
from fastapi.concurrency import run_in_threadpool

from app import blobs
from app.corpora import service as corpora
from app.corpora.tables import CorpusVersion
from app.db import Database
from app.dependencies import AppDatabase
from app.errors import Conflict, Invalid
from app.jobs.work import Work
from app.prediction.dependencies import AppCache
from app.registry import lookup
from app.registry import service as registry
from app.registry.tables import Version
from app.schemas import Name, VersionName
from models import storage
from models.arrays import Booleans
from models.embeddings.allowed import Encoders
from models.model import Model
from models.table import Dataset
from models.validation import evaluation
from models.validation.record import Record


@dataclass
class Subject:
    database: Database
    version: Version
    model: Model

    def __str__(self) -> str:
        return f"Version {self.version.number} of {self.version.model!r}"

    @cached_property
    def record(self) -> Record:
        with self.database.read() as session:
            return Record.from_bytes(blobs.load(session, self.version.record_id))

    @property
    def validated_record(self) -> Record:
        if not len(self.record.held_rows):
            raise Invalid(
                "not_validated",
                f"{self} was trained with validation 'none', so it has no held-out predictions. "
                "Train it again with validation.",
            )
        return self.record

    @cached_property
    def training_corpus(self) -> CorpusVersion | None:
        """None once the corpus is deleted."""
        if self.version.corpus_version_id is None:
            return None
        with self.database.read() as session:
            return session.get(CorpusVersion, self.version.corpus_version_id)

    def corpus(self, name: str | None, number: int | None = None) -> CorpusVersion:
        """The one named or, if none is, the one that the version was trained on."""
        if name is not None:
            with self.database.read() as session:
                return corpora.find_version(session, name=name, version=number)
        if self.training_corpus is None:
            raise Conflict(
                "corpus_deleted", f"{self} no longer has its training corpus. Name another corpus."
            )
        return self.training_corpus

    def rows(self, corpus: CorpusVersion) -> Dataset:
        """The corpus's labelled rows, in the model's columns."""
        from app.corpora import loading  # brings in Polars

        if not corpus.rows:
            raise Invalid("no_labels", "The corpus has no labelled row. Choose another.")
        return loading.dataset(self.database, corpus.id, self.model.columns)

    def trained_on(self, corpus: CorpusVersion, dataset: Dataset) -> Booleans:
        own = self.training_corpus
        same = own is not None and own.corpus_id == corpus.corpus_id
        return evaluation.trained_on(self.record, dataset, same_corpus=same)

    def current_rows(
        self, row_ids: Sequence[int]
    ) -> list[tuple[dict[str, Any] | None, str | None]]:
        """Each row's values and label in the corpus's newest version; None if it is gone."""
        from app.corpora import loading

        if self.training_corpus is None or self.version.corpus is None:
            return [(None, None)] * len(row_ids)
        newest = self.corpus(self.version.corpus)
        found = loading.rows_by_id(self.database, newest.id, row_ids)
        rows = [found.get(row) for row in row_ids]
        return [(row, row.pop(newest.label_column) if row else None) for row in rows]


def find_subject(database: Database, name: str, number: int, model: Model) -> Subject:
    with database.read() as session:
        version = registry.find_version(session, model=name, number=number, with_metrics=False)
    return Subject(database, version, model)


def read_subject(work: Work, name: str, reference: str) -> Subject:
    """For a job, which has no cache."""
    with work.database.read() as session:
        version = lookup.resolve(session, model=name, reference=reference)
        model = storage.load(blobs.load(session, version.file_id))
    return Subject(work.database, version, model.attach(Encoders(work.settings.encoders).find))


async def load_subject(
    database: Database, cache: AppCache, model: str, version: int | str
) -> Subject:
    served = await cache.named(model, version)
    return await run_in_threadpool(find_subject, database, model, served.entry.number, served.model)


async def _in_path(
    database: AppDatabase, cache: AppCache, model: Name, version: VersionName
) -> Subject:
    return await load_subject(database, cache, model, version)


PathSubject = Annotated[Subject, Depends(_in_path)]
