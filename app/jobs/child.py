"""The process in which jobs run, one after another, so that imports and kernels are paid for once.

It receives a job's id and lease holder. It sends ("progress", share, stage) now and then, and at
the end ("ended", None) or ("ended", error).
"""

import gc
import importlib
import logging
import pkgutil
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from sqlalchemy import select

from app import logs
from app.db import Database
from app.failures import diagnose
from app.jobs.tables import Job
from app.jobs.work import TASKS, Work
from app.settings import Settings
from models.cluster import on_cluster

REPORT_SECONDS = 0.1

log = logging.getLogger(__name__)


class Reporter:
    def __init__(self, runner: Connection | None) -> None:
        self._runner = runner
        self._lock = threading.Lock()
        self._share, self._stage, self._sent_at = 0.0, "", 0.0

    def __call__(self, share: float, stage: str) -> None:
        with self._lock:
            self._share = min(max(self._share, float(share)), 1.0)
            is_due = stage != self._stage or time.monotonic() > self._sent_at + REPORT_SECONDS
            if is_due and self._runner:
                self._stage, self._sent_at = stage, time.monotonic()
                self._runner.send(("progress", self._share, stage))

    def close(self) -> None:
        """A thread of a failed job may still be reporting."""
        with self._lock:
            self._runner = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Reporter, (None,)  # a copy on a Dask worker has nobody to tell


def main(descriptor: int) -> None:
    settings, runner = Settings(), Connection(descriptor)
    logs.configure(settings.log_level)
    with suppress(OSError):  # if the kernel must kill something, let it not be what serves
        Path("/proc/self/oom_score_adj").write_text("1000")
    database, warming = Database(settings), _warm_up() if settings.job_warm_up else iter(())
    with suppress(EOFError, BrokenPipeError, ConnectionResetError):  # the runner has gone
        while True:
            while not runner.poll() and next(warming, False):
                pass
            job_id, holder = runner.recv()
            reporter, failure = Reporter(runner), None
            try:
                _run(database, settings, job_id, holder, reporter)
            except Exception as error:
                failure = diagnose(error)
            reporter.close()
            runner.send(("ended", failure))


def _run(
    database: Database, settings: Settings, job_id: str, holder: str, reporter: Reporter
) -> None:
    with database.read() as session:
        job = session.scalar(select(Job).filter_by(id=job_id, holder=holder))
    if job is not None:
        with on_cluster(settings.dask_scheduler):
            pkgutil.resolve_name(TASKS[job.kind])(Work(job, database, settings, reporter))


def _warm_up() -> Iterator[bool]:
    """A piece at a time, so that a job need not wait for the kernels of other methods."""
    try:
        for task in TASKS.values():
            pkgutil.resolve_name(task)
        importlib.import_module("app.corpora.loading")
        yield True
        from models.training.run import warm_up

        for _ in warm_up():
            yield True
    except Exception:
        log.exception("Warming up failed")
    gc.collect()
    gc.freeze()
