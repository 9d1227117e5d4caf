from typing import Any

from fastapi import APIRouter

from app.access.keyring import Actor
from app.dependencies import AppDatabase, AppSettings
from app.gate.policy import policy
from app.jobs.schemas import JobReply
from app.jobs.submission import Submit
from app.retraining.job import plan
from app.retraining.schemas import RetrainingRequest
from app.schemas import Name

router = APIRouter(prefix="/v1/models", tags=["jobs"])


@router.post("/{model}/retrain", status_code=202, response_model=JobReply)
@policy("write", needs_disk=True)
def retrain(
    model: Name,
    submit: Submit,
    database: AppDatabase,
    settings: AppSettings,
    actor: Actor,
    body: RetrainingRequest | None = None,
) -> Any:
    """Train on the corpus's newest version, with production's columns and settings.

    The job's `result.promotion` says how the new version compares with production.
    """
    with database.read() as session:
        job = plan(session, settings, body or RetrainingRequest(), model=model, actor=actor)
    return submit(job)
