"""One job at a time: claim it, hand it to a warm child, and keep its lease until it ends."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe

import psutil
from sqlalchemy.orm import Session

from app.db import Database
from app.errors import SortalError
from app.failures import DATABASE_ERRORS, diagnose
from app.jobs import queue
from app.jobs.tables import Job
from app.jobs.work import TASKS
from app.runtime import processes
from app.runtime.bells import POLL_SECONDS
from app.settings import Settings

TICK_SECONDS = 0.05
# A child that has grown past this is replaced: only exiting gives all its memory back.
WORN_OUT_BYTES = 1 << 30

log = logging.getLogger(__name__)

Ending = Callable[[Session], object]


class Child:
    def __init__(self, settings: Settings) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = processes.spawn(
                "app.jobs.child", [theirs.fileno()], settings.job_niceness
            )
        self.killed_for: SortalError | None = None

    def memory(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).memory_info().rss
        return 0

    def kill(self, reason: SortalError) -> None:
        self.killed_for = reason
        self.process.kill()

    def end(self) -> None:
        processes.end(self.process)
        self.pipe.close()


class Slot(threading.Thread):
    def __init__(self, database: Database, settings: Settings, stopping: threading.Event) -> None:
        super().__init__(daemon=True)
        self._database, self._settings, self._stopping = database, settings, stopping
        self.wake = threading.Event()
        self.child = Child(settings)
        self.busy_since: float | None = None

    def run(self) -> None:
        while not self._stopping.is_set():
            self.wake.clear()
            child = self.child
            is_dead = child.killed_for or child.process.poll() is not None
            if is_dead or child.memory() > WORN_OUT_BYTES:
                child.end()
                self.child = Child(self._settings)
            if job := self._claim():
                self._attempt(job)
            else:
                self.wake.wait(POLL_SECONDS)
        self.child.end()

    def _claim(self) -> Job | None:
        with suppress(*DATABASE_ERRORS):
            with self._database.read() as session:  # an idle runner takes no write lock
                if not queue.has_work(session, [*TASKS]):
                    return None
            with self._database.write() as session:
                return queue.claim(session, self._settings, [*TASKS])
        return None

    def _attempt(self, job: Job) -> None:
        about = {"job": job.id, "model": job.model, "attempt": job.attempts}
        log.info("Job started", extra=about)
        self.busy_since = started = time.monotonic()
        outcome, ending = self._follow(job)
        self.busy_since = None
        while ending and not self._record(ending) and not self._stopping.wait(1):
            pass
        seconds = round(time.monotonic() - started, 3)
        log.info("Job ended", extra=about | {"outcome": outcome, "seconds": seconds})

    def _follow(self, job: Job) -> tuple[str, Ending | None]:
        """How the attempt ended, and what remains to be written about that."""
        progress = written = (job.progress, job.stage)
        renewed_at, pipe = time.monotonic(), self.child.pipe
        try:
            pipe.send((job.id, job.holder))
            while not self._stopping.is_set():
                if pipe.poll(TICK_SECONDS):
                    kind, *news = pipe.recv()
                    if kind == "ended":
                        return self._ended(job, *news)
                    progress = tuple(news)
                pause = (
                    POLL_SECONDS if progress != written else self._settings.job_lease_seconds / 8
                )
                if self.wake.is_set() or time.monotonic() > renewed_at + pause:
                    self.wake.clear()
                    if not self._renew(job, *progress):
                        self.child.end()
                        return "cancelled", None
                    renewed_at, written = time.monotonic(), progress
        except (EOFError, OSError):
            self.child.end()
            if self.child.killed_for:
                return self._ended(job, self.child.killed_for)
            # A SIGTERM to the whole group may reach the child before it reaches us.
            if not self._stopping.wait(POLL_SECONDS):
                status = self.child.process.returncode
                cause = "was killed, perhaps for lack of memory" if status == -9 else "crashed"
                return self._interrupted(job, f"its process {cause} (status {status})")
        self.child.end()
        return "handed_back", partial(queue.hand_back, job=job)

    def _ended(self, job: Job, error: SortalError | None) -> tuple[str, Ending | None]:
        if error is None:
            return "succeeded", None
        if error.code == "database_unavailable":
            return self._interrupted(job, "the database was away")
        return error.code, partial(queue.fail, job=job, error=error)

    def _interrupted(self, job: Job, cause: str) -> tuple[str, Ending]:
        return "interrupted", partial(
            queue.interrupt, settings=self._settings, job=job, cause=cause
        )

    def _renew(self, job: Job, progress: float, stage: str) -> bool:
        # While the database is away the job goes on; the lease is checked again on publishing.
        with suppress(*DATABASE_ERRORS), self._database.write() as session:
            return queue.renew(session, self._settings, job, progress, stage)
        return True

    def _record(self, ending: Ending) -> bool:
        try:
            with self._database.write() as session:
                ending(session)
        except DATABASE_ERRORS as error:
            diagnose(error)
            return False
        return True
