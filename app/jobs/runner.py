"""The runner's process: it watches its slots' time and memory, and tidies the database."""

import os
import select
import signal
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import delete

from app import blobs, logs
from app.db import Database, now
from app.errors import SortalError
from app.failures import DATABASE_ERRORS
from app.gate.tables import forget_old_replies
from app.jobs import queue
from app.jobs.slot import TICK_SECONDS, Slot
from app.jobs.tables import Heartbeat
from app.runtime.bells import Bell
from app.runtime.resources import Memory
from app.settings import Settings

TIDY_SECONDS = 60
STOP_SECONDS = 10
# With less left of the machine's or the container's memory, the kernel is about to step in.
RESERVE_SHARE, RESERVE_BYTES = 0.08, 512 << 20


def main() -> None:
    settings, stopping = Settings(), threading.Event()
    logs.configure(settings.log_level)
    signals: list[int] = []  # a handler must take no lock, and setting an Event does
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    database, bell, memory = Database(settings), Bell("queue"), Memory.find()
    slots = [Slot(database, settings, stopping) for _ in range(settings.concurrent_jobs)]
    keeper = threading.Thread(target=_keep_house, args=(database, settings, stopping), daemon=True)
    threads = [*slots, keeper]
    for thread in threads:
        thread.start()
    # This thread never waits for the database, so the limits hold while that is away.
    while not signals and all(thread.is_alive() for thread in threads):
        if select.select([bell], [], [], TICK_SECONDS)[0]:
            bell.silence()
            for slot in slots:
                slot.wake.set()
        _enforce_limits(slots, settings, memory)
    stopping.set()
    for thread in threads:
        thread.join(STOP_SECONDS)
    os._exit(0 if signals else 1)


def _enforce_limits(slots: Sequence[Slot], settings: Settings, memory: Memory) -> None:
    sizes = {}
    for slot in slots:
        child, since = slot.child, slot.busy_since
        if since is None:
            continue
        sizes[child] = child.memory()
        if time.monotonic() - since > settings.job_timeout_seconds:
            child.kill(_out_of_time(settings))
        elif settings.job_memory_bytes and sizes[child] > settings.job_memory_bytes:
            child.kill(_out_of_memory(sizes[child], "raise SORTAL_JOB_MEMORY_BYTES"))
    if sizes and memory.limit - memory.used() < min(RESERVE_SHARE * memory.limit, RESERVE_BYTES):
        largest = max(sizes, key=sizes.__getitem__)
        if not largest.killed_for:
            largest.kill(_out_of_memory(sizes[largest], "give the runner more memory"))


def _out_of_time(settings: Settings) -> SortalError:
    return SortalError(
        "timed_out",
        f"The job ran out of time after {settings.job_timeout_seconds:g} seconds. Use fewer folds "
        "or candidates, or raise SORTAL_JOB_TIMEOUT_SECONDS.",
    )


def _out_of_memory(size: int, remedy: str) -> SortalError:
    return SortalError(
        "out_of_memory",
        f"The job ran out of memory at {size >> 20:,} MB. Use fewer features "
        f"(text.max_features), columns or trees, or {remedy}.",
    )


def _keep_house(database: Database, settings: Settings, stopping: threading.Event) -> None:
    runner_id, tidy_at = uuid.uuid4().hex, 0.0
    lease = timedelta(seconds=settings.job_lease_seconds)
    while not stopping.is_set():
        with suppress(*DATABASE_ERRORS):
            with database.write() as session:
                session.merge(Heartbeat(id=runner_id, expires_at=now() + lease))
                queue.reclaim_expired(session, settings)
            if time.monotonic() > tidy_at:
                _tidy(database, settings)
                tidy_at = time.monotonic() + TIDY_SECONDS
        stopping.wait(settings.job_lease_seconds / 5)
    with suppress(*DATABASE_ERRORS), database.write() as session:
        session.execute(delete(Heartbeat).filter_by(id=runner_id))


def _tidy(database: Database, settings: Settings) -> None:
    with database.write() as session:
        queue.expire(session, settings)
        blobs.sweep(session)
        forget_old_replies(session)
        session.execute(delete(Heartbeat).where(Heartbeat.expires_at < now() - timedelta(hours=1)))
    database.return_space()
