from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import select

from app.access.keyring import Actor
from app.dependencies import AppDatabase, AppSettings
from app.gate.bodies import hung_up
from app.gate.policy import policy
from app.jobs import queue, training
from app.jobs.schemas import JobReply, Status, TrainingRequest
from app.jobs.submission import Submit
from app.jobs.tables import UNFINISHED, Job
from app.jobs.waiters import AppWaiters
from app.schemas import Name, Page, PagingQuery

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

Wait = Annotated[
    float, Query(ge=0, le=3600, description="Seconds to wait, at most, for the job to end.")
]


@router.post("", status_code=202, response_model=JobReply)
@policy("write", needs_disk=True)
def train(
    body: TrainingRequest,
    submit: Submit,
    database: AppDatabase,
    settings: AppSettings,
    actor: Actor,
) -> Any:
    """Train a new version of a model, in the background."""
    with database.read() as session:
        job = training.plan(session, settings, body, actor=actor)
    return submit(job)


@router.get("", response_model=Page[JobReply])
def list_jobs(
    database: AppDatabase,
    paging: PagingQuery,
    status: Status | None = None,
    model: Name | None = None,
    corpus: Name | None = None,
) -> Any:
    """Newest first."""
    filters = {"status": status, "model": model, "corpus": corpus}
    query = select(Job).filter_by(**{name: value for name, value in filters.items() if value})
    with database.read() as session:
        return paging.page(session, query.order_by(Job.created_at.desc(), Job.id))


@router.get("/{job_id}", response_model=JobReply)
async def read_job(
    job_id: Name, request: Request, database: AppDatabase, waiters: AppWaiters, wait: Wait = 0
) -> Any:
    def read() -> Job:
        with database.read() as session:
            return queue.find_job(session, job_id)

    job = await run_in_threadpool(read)
    if not wait or job.status not in UNFINISHED:
        return job
    await waiters.wait(job_id, wait, hung_up(request.receive))
    return await run_in_threadpool(read)


@router.post("/{job_id}/cancel", response_model=JobReply)
def cancel_job(job_id: Name, database: AppDatabase) -> Any:
    with database.write() as session:
        return queue.cancel(session, job_id)


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: Name, database: AppDatabase) -> None:
    """Forget an ended job. A version that it made stays."""
    with database.write() as session:
        queue.delete_job(session, job_id)
