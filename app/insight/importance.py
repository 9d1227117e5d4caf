"""The permutation importance job."""

import numpy as np

from app.corpora import datasets
from app.corpora import service as corpora
from app.errors import Invalid
from app.insight.schemas import ImportanceRequest
from app.insight.subject import Subject, read_subject
from app.jobs.tables import Job
from app.jobs.training import steering
from app.jobs.work import Work
from models.explain import influence
from models.model import Model
from models.progress import stage
from models.spec import TrainingSpec, ValidationSpec
from models.table import Dataset
from models.validation import copies
from models.validation.evaluation import positions
from models.validation.splits import make_splits

TERMS = 30
MANY_ROWS = 5000  # with more, one held-out fifth tunes a twin as well as folds do


def plan(subject: Subject, request: ImportanceRequest, *, actor: str) -> Job:
    corpus = subject.corpus(request.corpus, request.corpus_version)
    datasets.find_inputs(corpus, subject.model.columns)
    return Job(
        kind="importance",
        model=subject.version.model,
        version=subject.version.number,
        corpus=request.corpus or subject.version.corpus,
        corpus_version=corpus.number,
        corpus_version_id=corpus.id,
        spec=request.model_dump(exclude_unset=True),
        created_by=actor,
    )


def run(work: Work) -> None:
    from models.explain.permutation import importance

    job, request = work.job, ImportanceRequest.model_validate(work.job.spec)
    assert job.version is not None and job.corpus_version_id is not None
    subject = read_subject(work, job.model, str(job.version))
    with work.database.read() as session:
        model, corpus = subject.model, corpora.version_by_id(session, job.corpus_version_id)
    if request.corpus is None:
        model, dataset = _with_rows_held_out(subject, work)
    else:
        dataset = subject.rows(corpus)
        dataset = dataset.take(np.flatnonzero(~subject.trained_on(corpus, dataset)))
    labels = positions(dataset.classes, model.classes)[dataset.labels]
    known = np.flatnonzero(labels >= 0)
    if len(known) < 2:
        raise Invalid(
            "no_held_out_rows",
            f"{job.corpus!r} has too few rows of the model's classes that it was not trained on. "
            "Name another corpus, or none to hold out some of the training rows.",
        )
    terms, tick = influence.strongest_terms(model, TERMS), stage(work.progress, "shuffling", 0.5, 1)
    table = dataset.table.take(known)
    result = importance(model, table, labels[known], terms, repeats=request.repeats, tick=tick)
    with work.finishing() as (_, ended):
        ended.result = result | {"retrained": request.corpus is None}


def _with_rows_held_out(subject: Subject, work: Work) -> tuple[Model, Dataset]:
    """The version has seen all its corpus, so a twin is trained on most and judged on the rest."""
    from app.corpora import loading
    from app.embeddings.store import VectorStore
    from models.training import run as training

    spec, corpus = TrainingSpec.model_validate(subject.version.spec), subject.corpus(None)
    encoder = subject.model.encoder
    store = VectorStore(work.database, corpus, encoder) if encoder else None
    dataset = loading.dataset(work.database, corpus.id, subject.model.columns, **steering(spec))

    def report(share: float, name: str) -> None:
        work.progress(share / 2, name)

    progress = store.fill(dataset.table, report) if store else report
    units = copies.units(copies.fingerprints(dataset.table), dataset.groups)
    quarter = ValidationSpec(method="holdout", test_fraction=0.25, seed=spec.validation.seed)
    ((train, test),) = make_splits(dataset.labels, units, dataset.times, quarter)
    # The twin needs every class, even one whose few rows were all held out.
    lone = ~np.isin(dataset.labels[test], dataset.labels[train])
    rows = dataset.take(np.union1d(train, test[lone]))
    if rows.table.size > MANY_ROWS and subject.version.settings["validation"]["method"] == "cv":
        kept = spec.validation.model_dump(exclude_unset=True, exclude={"folds", "learning_curve"})
        once = ValidationSpec(**kept | {"method": "holdout"})
        spec = spec.model_copy(update={"validation": once})
    twin = training.train(rows, spec, progress, encoder)
    return twin.model, dataset.take(test[~lone])
