"""What a job's task is given, and the table of tasks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app import blobs
from app.db import Database
from app.jobs import queue
from app.jobs.tables import Job
from app.settings import Settings

# Named rather than imported: only the runner's child pays for what a task needs.
TASKS = {
    "train": "app.jobs.training:train",
    "importance": "app.insight.importance:run",
    "retrain": "app.retraining.job:run",
    "score": "app.scoring.job:run",
}


@dataclass(frozen=True)
class Work:
    job: Job
    database: Database
    settings: Settings
    progress: Callable[[float, str], None]  # a share of the work and the stage; from any thread

    @contextmanager
    def finishing(self) -> Iterator[tuple[Session, Job]]:
        """A task's last step: set the job's `result`, `warnings` or `files` in this transaction."""
        with self.database.write() as session:
            job = queue.succeed(session, self.job)
            yield session, job
            blobs.publish(session, job.files.values())
