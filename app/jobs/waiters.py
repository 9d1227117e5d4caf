"""Requests that wait for a job to end. One query serves them all, and none holds a thread."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Annotated, cast

from fastapi import Depends, Request
from sqlalchemy import select

from app.db import Database, among
from app.failures import DATABASE_ERRORS
from app.jobs.tables import UNFINISHED, Job
from app.runtime import bells


class Waiters:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[asyncio.Event, str] = {}
        self._wanted = asyncio.Event()
        self._is_released = False

    async def wait(self, job_id: str, seconds: float, hung_up: Awaitable[object]) -> None:
        ended = asyncio.Event()
        if self._is_released:
            ended.set()
        self._waiting[ended] = job_id
        self._wanted.set()  # it may have ended just before we were listening
        reasons = [asyncio.ensure_future(ended.wait()), asyncio.ensure_future(hung_up)]
        try:
            await asyncio.wait(reasons, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiting[ended]
            for reason in reasons:
                reason.cancel()

    def release(self) -> None:
        self._is_released = True
        for ended in self._waiting:
            ended.set()

    async def run(self) -> None:
        bell = bells.Bell("ended")
        asyncio.get_running_loop().add_reader(bell.fileno(), self._rung, bell)
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), bells.POLL_SECONDS)
            self._wanted.clear()
            if waiting := dict(self._waiting):
                unfinished = await asyncio.to_thread(self._unfinished, set(waiting.values()))
                for ended, job_id in waiting.items():
                    if job_id not in unfinished:
                        ended.set()

    def _rung(self, bell: bells.Bell) -> None:
        bell.silence()
        self._wanted.set()

    def _unfinished(self, job_ids: set[str]) -> set[str]:
        query = select(Job.id).where(among(Job.id, job_ids), Job.status.in_(UNFINISHED))
        with suppress(*DATABASE_ERRORS), self._database.read() as session:
            return set(session.scalars(query))
        return job_ids


async def _waiters(request: Request) -> Waiters:
    return cast(Waiters, request.app.state.waiters)


AppWaiters = Annotated[Waiters, Depends(_waiters)]
