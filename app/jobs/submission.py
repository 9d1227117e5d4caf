"""How every route that starts a job queues it and says where to follow it."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request, Response

from app.dependencies import AppDatabase, AppSettings
from app.jobs import queue
from app.jobs.tables import Job


async def _submitter(
    request: Request, response: Response, database: AppDatabase, settings: AppSettings
) -> Callable[[Job], Job]:
    def submit(job: Job) -> Job:
        with database.write() as session:
            queue.submit(session, settings, job)
        response.headers["Location"] = request.url_for("read_job", job_id=job.id).path
        return job

    return submit


Submit = Annotated[Callable[[Job], Job], Depends(_submitter)]
