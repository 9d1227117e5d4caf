"""Keep each worker's copy of the keys and aliases current, so that predicting needs no query."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from sqlalchemy import select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.db import Base, Database, after_commit
from app.failures import database_cause
from app.runtime import bells

PATIENCE_SECONDS = 5

log = logging.getLogger(__name__)


class Revision(Base):
    """One row, whose token is replaced by every change."""

    __tablename__ = "revision"

    id: Mapped[int] = mapped_column(primary_key=True)
    token: Mapped[str]


def announce(session: Session) -> None:
    """Call before reading what is to be changed: the row is also the lock on such changes."""
    session.execute(update(Revision).values(token=uuid.uuid4().hex))
    after_commit(session, lambda: bells.ring("changes"))


class Watcher:
    def __init__(self, database: Database, readers: Sequence[Callable[[Session], None]]) -> None:
        self._database = database
        self._readers = readers
        self._token: str | None = None
        self._thread = ThreadPoolExecutor(1)  # its own, so that slow requests cannot starve it
        self._wanted = asyncio.Event()
        self._next_look: asyncio.Future[bool] | None = None
        self._is_away = False
        self.checked_at = -float("inf")  # on the monotonic clock
        # Set between a change on this machine and its being read here. Requests wait for it,
        # so whoever made the change sees it at once, on any worker.
        self.behind: asyncio.Future[bool] | None = None

    async def catch_up(self) -> bool:
        """Look now. False if the database did not answer."""
        return await self.wait_for(self._ask())

    @staticmethod
    async def wait_for(look: asyncio.Future[bool]) -> bool:
        await asyncio.wait([look], timeout=PATIENCE_SECONDS)
        return look.done() and look.result()

    async def run(self, on_change: Callable[[], None]) -> None:
        loop, bell = asyncio.get_running_loop(), bells.Bell("changes")
        loop.add_reader(bell.fileno(), self._rung, bell)
        while True:
            look, self._next_look = self._ask(), None
            self._wanted.clear()
            before = self._token
            look.set_result(await loop.run_in_executor(self._thread, self._look))
            if self.behind is look:
                self.behind = None
            if self._token != before:
                on_change()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), bells.POLL_SECONDS)

    def _ask(self) -> asyncio.Future[bool]:
        """A look that has not begun: one under way may have missed the change."""
        self._wanted.set()
        if self._next_look is None:
            self._next_look = asyncio.get_running_loop().create_future()
        return self._next_look

    def _rung(self, bell: bells.Bell) -> None:
        bell.silence()
        self.behind = self._ask()

    def _look(self) -> bool:
        started = time.monotonic()
        try:
            with self._database.read() as session:
                token = session.scalar(select(Revision.token))
                if token != self._token:
                    for read in self._readers:
                        read(session)
        except Exception as error:
            if not self._is_away:
                log.error("The database is away", extra={"cause": database_cause(error)})
            self._is_away = True
            return False
        if self._is_away:
            log.info("The database is back")
        self._token, self.checked_at, self._is_away = token, started, False
        return True
