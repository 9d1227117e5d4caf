"""Every change to a job's state."""

import uuid
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, delete, func, or_, select, update
from sqlalchemy.orm import Session

from app import blobs
from app.db import after_commit, now
from app.errors import Conflict, NotFound, SortalError, TooMany
from app.jobs.tables import UNFINISHED, Job
from app.runtime import bells
from app.settings import Settings


def find_job(session: Session, job_id: str) -> Job:
    job = session.get(Job, job_id, populate_existing=True)
    if job is None:
        raise NotFound("job_not_found", f"No job has the id {job_id!r}. GET /v1/jobs lists them.")
    return job


def submit(session: Session, settings: Settings, job: Job) -> Job:
    waiting = session.scalar(select(func.count()).where(Job.status == "queued")) or 0
    if waiting >= settings.max_queued_jobs:
        raise TooMany(
            "queue_full",
            f"{waiting:,} jobs are waiting already. Try again when some have run, or raise "
            "SORTAL_MAX_QUEUED_JOBS.",
        )
    job.id = uuid.uuid4().hex
    session.add(job)
    session.flush()
    blobs.publish(session, job.files.values())
    after_commit(session, lambda: bells.ring("queue"))
    return job


def has_work(session: Session, kinds: Sequence[str]) -> bool:
    return session.scalar(select(Job.id).where(_runnable(kinds)).limit(1)) is not None


def claim(session: Session, settings: Settings, kinds: Sequence[str]) -> Job | None:
    """Take the oldest waiting job, in one statement."""
    oldest = select(Job.id).where(_runnable(kinds)).order_by(Job.created_at).limit(1)
    return session.scalar(
        update(Job)
        .where(Job.id == oldest.with_for_update(skip_locked=True).scalar_subquery())
        .values(
            status="running",
            stage="starting",
            holder=uuid.uuid4().hex,
            attempts=Job.attempts + 1,
            started_at=now(),
            lease_ends_at=now() + timedelta(seconds=settings.job_lease_seconds),
        )
        .returning(Job)
    )


def renew(session: Session, settings: Settings, job: Job, progress: float, stage: str) -> bool:
    """Extend the lease. False if the job was cancelled or has passed to somebody else."""
    lease_ends_at = now() + timedelta(seconds=settings.job_lease_seconds)
    if _change(session, _held(job), lease_ends_at=lease_ends_at, progress=progress, stage=stage):
        return True
    return session.scalar(select(Job.holder).filter_by(id=job.id)) == job.holder  # it just ended


def succeed(session: Session, job: Job) -> Job:
    """Return the row, to be given its results in this transaction, if we still hold the lease."""
    if not _end(session, _held(job), "succeeded", progress=1.0):
        raise Conflict("lease_lost", "The job was cancelled, or has passed to another runner.")
    return find_job(session, job.id)


def fail(session: Session, job: Job, error: SortalError) -> None:
    # A message may quote a user's text, and PostgreSQL stores neither NUL nor half a surrogate.
    detail = error.detail.replace("\0", r"\0").encode(errors="backslashreplace").decode()
    _end(session, _held(job), "failed", error=detail, error_code=error.code)


def hand_back(session: Session, job: Job) -> None:
    """For a runner that was asked to stop. It is no fault of the job, so it costs no attempt."""
    _requeue(session, _held(job), attempts=Job.attempts - 1)


def interrupt(session: Session, settings: Settings, job: Job, cause: str) -> None:
    _retry(session, settings, _held(job), cause)


def reclaim_expired(session: Session, settings: Settings) -> None:
    expired = and_(Job.status == "running", Job.lease_ends_at < now())
    _retry(session, settings, expired, "its runner stopped answering")


def cancel(session: Session, job_id: str) -> Job:
    """Takes effect at once: without the lease, the trainer can publish nothing."""
    if _end(session, and_(Job.id == job_id, Job.status.in_(UNFINISHED)), "cancelled", holder=None):
        after_commit(session, lambda: bells.ring("queue"))
    job = find_job(session, job_id)
    if job.status != "cancelled":
        raise Conflict("job_ended", f"The job has already {job.status}, so it cannot be cancelled.")
    return job


def delete_job(session: Session, job_id: str) -> None:
    if (status := find_job(session, job_id).status) in UNFINISHED:
        raise Conflict("job_not_ended", f"The job is {status}. Cancel it first.")
    _remove(session, Job.id == job_id)


def forget_quoting(session: Session, *, corpus: str) -> None:
    """Remove the jobs whose results or errors may repeat the corpus's cells, even running ones."""
    scored = and_(Job.kind == "score", Job.status != "queued")
    _remove(session, and_(Job.corpus == corpus, or_(scored, Job.error_code == "invalid_value")))


def expire(session: Session, settings: Settings) -> None:
    _remove(session, Job.finished_at < now() - timedelta(days=settings.job_retention_days))


def _runnable(kinds: Sequence[str]) -> ColumnElement[bool]:
    """A kind that a later release adds is left to that release's runners."""
    return and_(Job.status == "queued", Job.kind.in_(kinds))


def _held(job: Job) -> ColumnElement[bool]:
    return and_(Job.id == job.id, Job.holder == job.holder, Job.status == "running")


def _change(session: Session, which: ColumnElement[bool], **values: Any) -> bool:
    return bool(session.scalars(update(Job).where(which).values(**values).returning(Job.id)).all())


def _end(session: Session, which: ColumnElement[bool], status: str, **values: Any) -> bool:
    """A job's files so far are its inputs, which nothing will read again."""
    ending = update(Job).where(which).values(status=status, stage=status, finished_at=now())
    ended = session.execute(ending.values(**values).returning(Job.id, Job.files)).all()
    for job_id, files in ended:
        if files:
            _change(session, Job.id == job_id, files={})
            blobs.remove(session, files.values())
    if ended:
        after_commit(session, lambda: bells.ring("ended"))
    return bool(ended)


def _requeue(session: Session, which: ColumnElement[bool], **values: Any) -> None:
    waiting = {"status": "queued", "stage": "queued", "progress": 0.0, "started_at": None}
    if _change(session, which, holder=None, **waiting, **values):
        after_commit(session, lambda: bells.ring("queue"))


def _retry(session: Session, settings: Settings, which: ColumnElement[bool], cause: str) -> None:
    _requeue(session, and_(which, Job.attempts < settings.job_attempts))
    error = (
        f"The job was interrupted on each of its {settings.job_attempts} attempts; the last time, "
        f"{cause}. See the server's log, then submit it again."
    )
    _end(session, which, "failed", holder=None, error=error, error_code="interrupted")


def _remove(session: Session, which: ColumnElement[bool]) -> None:
    removed = session.scalars(delete(Job).where(which).returning(Job.files)).all()
    blobs.remove(session, [blob_id for files in removed for blob_id in files.values()])
