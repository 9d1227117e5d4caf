"""The scoring job. It holds one slice of rows at a time, however many there are."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from app import blobs
from app.corpora import datasets, storage
from app.corpora import service as corpora
from app.corpora.storage import LABEL, ROW
from app.insight.subject import Subject, read_subject
from app.jobs.work import Work
from app.scoring import layout
from app.scoring.scorer import Scorer
from app.scoring.spool import spooled
from models.arrays import Floats
from models.validation.shares import Estimator, estimator

SCORING_SHARE = 0.95


def run(work: Work) -> None:
    job, database = work.job, work.database
    subject = read_subject(work, job.model, str(job.version))
    scorer = Scorer(subject.model, job.spec, work.settings.max_document_chars)
    frames = _from_file(work) if job.corpus_version_id is None else _from_corpus(work, subject)

    def results() -> Iterator[pl.DataFrame]:
        for piece in (piece for frame in frames for piece in scorer.slices(frame)):
            yield scorer.score(piece)
            work.progress(SCORING_SHARE * scorer.rows / job.spec["total"], "scoring")

    # Stored as they came, the first results of a long job would be swept as abandoned.
    with spooled(results()) as files:
        work.progress(SCORING_SHARE, "saving the results")
        stored = [blobs.store(database, file) for file in files]
    shares, warnings = _shares(subject, scorer, job.spec)
    if scorer.failed:
        warnings.append(
            f"{scorer.failed:,} of the {scorer.rows:,} rows could not be scored. The result's "
            "column `error` says why."
        )
    with work.finishing() as (_, ended):
        ended.files = layout.numbered("result", stored)
        counts = {"rows": scorer.rows, "failed": scorer.failed, "abstained": scorer.abstained}
        ended.result = counts | {"columns": scorer.columns} | shares
        ended.warnings = [*ended.warnings, *warnings]


def _from_file(work: Work) -> Iterator[pl.DataFrame]:
    for blob_id in layout.in_order("input", work.job.files):
        with work.database.read() as session:
            data = blobs.load(session, blob_id)
        yield pl.read_parquet(data)


def _from_corpus(work: Work, subject: Subject) -> Iterator[pl.DataFrame]:
    # While a read is open, SQLite's log cannot be emptied, and scoring may take hours.
    with spooled(_corpus_rows(work, subject)) as files:
        yield from map(pl.read_parquet, files)


def _corpus_rows(work: Work, subject: Subject) -> Iterator[pl.DataFrame]:
    spec = work.job.spec
    with work.database.read() as session:
        corpus = corpora.version_by_id(session, work.job.corpus_version_id or 0)
        keys = storage.keys(corpus.columns) | {corpus.label_column: LABEL}
        wanted = {layout.repeated_key(at): keys[name] for at, name in enumerate(spec["columns"])}
        for at, name in enumerate(datasets.find_inputs(corpus, subject.model.columns)):
            wanted[layout.input_key(at)] = keys[name]
        if spec["group_column"]:
            wanted[layout.GROUP] = keys[spec["group_column"]]
        for frame in storage.frames(session, corpus, list(wanted.values())):
            rows = frame if spec["rows"] == "all" else frame.filter(pl.col(LABEL).is_null())
            yield rows.select(ROW, **wanted)


def _shares(
    subject: Subject, scorer: Scorer, spec: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    classes, record = subject.model.classes, subject.record
    is_validated = len(record.held_rows) > 0

    def corrector(random_sample: bool) -> Estimator | None:
        return estimator(record, classes, random_sample=random_sample) if is_validated else None

    def describe(totals: Floats, by: Estimator | None) -> dict[str, Any]:
        return {
            "predicted": dict(zip(classes, totals[1].astype(int).tolist(), strict=True)),
            "shares": by.estimate(*totals) if by and totals.any() else None,
        }

    everything = sum(scorer.totals.values(), np.zeros((2, len(classes))))
    found = describe(everything, corrector(spec["random_sample"])) | {"groups": None}
    if spec["group_column"]:
        in_group = corrector(False)  # the training rows are no random sample of one group
        found["groups"] = [
            {"group": group, "rows": int(totals[1].sum())} | describe(totals, in_group)
            for group, totals in scorer.totals.items()
        ]
    unvalidated = f"{subject} was trained with validation 'none', so no shares can be corrected."
    return found, [] if is_validated else [unvalidated]
