"""The retraining job: a training job with production's settings, and then a verdict."""

from sqlalchemy.orm import Session

from app.errors import Invalid
from app.insight.subject import Subject, read_subject
from app.jobs import training
from app.jobs.schemas import TrainingRequest
from app.jobs.tables import Job
from app.jobs.work import Work
from app.registry import lookup
from app.registry import service as registry
from app.registry.service import PRODUCTION
from app.retraining import verdict
from app.retraining.schemas import Promotion, RetrainingRequest
from app.settings import Settings


def plan(
    session: Session, settings: Settings, request: RetrainingRequest, *, model: str, actor: str
) -> Job:
    production = lookup.resolve(session, model=model, reference=PRODUCTION)
    asked = production.spec | {
        "model": model,
        "corpus": lookup.corpus_for(production, request.corpus),
        "columns": [column["name"] for column in production.columns],
    }
    spec = TrainingRequest.model_validate(asked)
    if request.promote and spec.validation.method == "none":
        raise Invalid(
            "not_validated",
            "Production was trained with validation 'none', so a retrained version would have no "
            "out-of-fold predictions to be judged by. Leave promote out, or train with validation.",
        )
    job = training.plan(session, settings, spec, actor=actor)
    job.kind, job.spec = "retrain", request.model_dump(exclude={"corpus"}) | {"training": job.spec}
    return job


def run(work: Work) -> None:
    job = work.job
    version, model = training.fit(work, job.spec["training"])
    production = read_subject(work, job.model, PRODUCTION)
    challenger = Subject(work.database, version, model)
    promotion = verdict.judge(production, challenger, min_rows=job.spec["min_rows"])
    with work.finishing() as (session, ended):
        training.publish(session, ended, version)
        if job.spec["promote"]:
            _promote(session, ended, promotion)
        ended.result = ended.result | {"promotion": promotion.model_dump()}


def _promote(session: Session, job: Job, promotion: Promotion) -> None:
    """Publishing the version took the lock on aliases."""
    current = registry.aliases_of(session, model=job.model)[PRODUCTION]
    if promotion.reason == "better" and current != promotion.production:
        promotion.reason = "production_moved"
        promotion.detail += f" But production has since moved to version {current}."
    if promotion.reason == "better":
        promotion.promoted = True
        registry.point(
            session, model=job.model, alias=PRODUCTION, number=job.version, actor=job.created_by
        )
    else:
        job.warnings = [*job.warnings, f"It was not promoted. {promotion.detail}"]
