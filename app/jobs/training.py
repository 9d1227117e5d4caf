"""The training job: checked when it is submitted, and run in the runner's child."""

from typing import TYPE_CHECKING, Any

from sqlalchemy.orm import Session

from app.corpora import datasets
from app.corpora import service as corpora
from app.corpora.tables import CorpusVersion
from app.errors import NotFound
from app.jobs.schemas import TrainingRequest
from app.jobs.tables import Job
from app.jobs.work import Work
from app.registry import service as registry
from app.registry.tables import Version
from app.settings import Settings
from models.spec import TrainingSpec
from models.table import Column

if TYPE_CHECKING:
    from models.model import Model

READ_SHARE, SAVE_SHARE = 0.03, 0.02


def plan(session: Session, settings: Settings, request: TrainingRequest, *, actor: str) -> Job:
    """A job to submit, pinned to its corpus version. Raises if it could not succeed."""
    from models.embeddings.allowed import Encoders
    from models.training import planning  # brings in the learners, which a replica may never need

    version = corpora.find_version(session, name=request.corpus, version=request.corpus_version)
    asked = request.model_dump(
        mode="json", exclude_unset=True, include={*TrainingSpec.model_fields}
    )
    spec = TrainingSpec.model_validate(asked)
    planning.check(spec, _predictors(version, spec), version.classes)
    if spec.text.embeddings:
        Encoders(settings.encoders).check(spec.text.embeddings)
    return Job(
        kind="train",
        model=request.model,
        corpus=request.corpus,
        corpus_version=version.number,
        corpus_version_id=version.id,
        spec=asked,
        created_by=actor,
    )


def train(work: Work) -> None:
    version, _ = fit(work, work.job.spec)
    with work.finishing() as (session, ended):
        publish(session, ended, version)


def fit(work: Work, asked: dict[str, Any]) -> tuple[Version, "Model"]:
    """A version that is staged, for `publish`."""
    from app.corpora import loading
    from app.embeddings.store import VectorStore
    from models.embeddings.allowed import Encoders
    from models.training import run as training

    job, spec = work.job, TrainingSpec.model_validate(asked)
    work.progress(0, "reading the corpus")
    with work.database.read() as session:
        corpus = session.get(CorpusVersion, job.corpus_version_id)
        if corpus is None:
            raise NotFound(
                "corpus_not_found",
                f"Corpus {job.corpus!r} was deleted before this job ran. Upload it again, and "
                "submit a new job.",
            )
        columns = _predictors(corpus, spec)
    store = None
    if spec.text.embeddings:
        work.progress(0, "loading the encoder")
        encoder = Encoders(work.settings.encoders).load(spec.text.embeddings)
        store = VectorStore(work.database, corpus, encoder)
    dataset = loading.dataset(work.database, corpus.id, columns, **steering(spec))

    def report(share: float, stage: str) -> None:
        work.progress(READ_SHARE + share * (1 - READ_SHARE - SAVE_SHARE), stage)

    if store:
        trained = training.train(dataset, spec, store.fill(dataset.table, report), store.encoder)
        trained.metrics["embeddings"]["texts"] = store.counts
    else:
        trained = training.train(dataset, spec, report)
    report(1, "saving the model")
    version = registry.stage_version(
        work.database,
        trained.model,
        record=trained.record,
        algorithm=trained.algorithm,
        spec=asked,
        settings=trained.settings,
        metrics=trained.metrics,
        warnings=trained.warnings,
        seed=spec.validation.seed,
        corpus=job.corpus,
        corpus_version=job.corpus_version,
        corpus_version_id=job.corpus_version_id,
        job_id=job.id,
    )
    return version, trained.model


def publish(session: Session, job: Job, version: Version) -> None:
    job.version = registry.add_version(session, version, model=job.model, actor=job.created_by)
    job.warnings = version.warnings
    job.result = {"algorithm": version.algorithm, "scores": version.scores}


def _predictors(version: CorpusVersion, spec: TrainingSpec) -> list[Column]:
    return datasets.predictors(version, spec.columns, **steering(spec))


def steering(spec: TrainingSpec) -> dict[str, Any]:
    """The columns that decide the folds."""
    return spec.validation.model_dump(include={"group_column", "time_column"})
