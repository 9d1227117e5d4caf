"""Saves a worker's counts: one transaction every few seconds, however many requests there were."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from app.db import Database
from app.failures import DATABASE_ERRORS
from app.traffic import periods
from app.traffic.meter import Meter
from app.traffic.periods import Counts, VersionMinute

SAVE_SECONDS = 2
REST_SECONDS = 0.25  # between saves, however eagerly they are asked for
PATIENCE_SECONDS, LAST_SAVE_SECONDS = 1, 3

log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._thread = ThreadPoolExecutor(1)
        self._wanted, self._saved = asyncio.Event(), asyncio.Event()
        self._saving = asyncio.Lock()

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), SAVE_SECONDS)
            self._wanted.clear()
            await self._save()
            await asyncio.sleep(REST_SECONDS)

    async def catch_up(self) -> None:
        """Before a read, so that a caller finds the predictions that this worker just gave it."""
        if Meter.waiting or Meter.unsaved or self._saving.locked():
            self._wanted.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._saved.wait(), PATIENCE_SECONDS)

    async def stop(self) -> None:
        with suppress(TimeoutError):  # a database that is away must not hold up the exit
            await asyncio.wait_for(self._save(), LAST_SAVE_SECONDS)

    async def _save(self) -> None:
        async with self._saving:
            saved, self._saved = self._saved, asyncio.Event()
            Meter.sum_up_all()
            counted, Meter.unsaved = Meter.unsaved, {}
            loop = asyncio.get_running_loop()
            if counted and not await loop.run_in_executor(self._thread, self._write, counted):
                for minute, counts in counted.items():
                    Meter.keep(minute, counts)
            saved.set()

    def _write(self, counted: dict[VersionMinute, Counts]) -> bool:
        """False if it is worth trying again."""
        try:
            with self._database.write(staging=True) as session:
                periods.add(session, counted)
        except DATABASE_ERRORS:
            return False
        except Exception:
            log.exception("Traffic could not be saved")
        return True
