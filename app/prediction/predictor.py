"""The one prediction path, whatever the protocol.

Small requests that are waiting in the same turn of the event loop are scored in one call. A large
one is scored and encoded in slices of about a millisecond, with the others served in between.
With embeddings, each slice first waits for its vectors, which a thread computes.
"""

import asyncio
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, TypeVar

from app.corpora.values import bind_inputs
from app.errors import TooLarge, overloaded
from app.prediction.cache import ModelCache
from app.prediction.lane import Lane
from app.prediction.served import Part, Scored, Served
from app.settings import Settings
from models.table import Table

Piece = TypeVar("Piece")
Waiting = list[tuple[Sequence[Any], asyncio.Future[Part]]]

SMALL_INPUTS = 8
# A small request takes this many turns of the loop, which should not each include a slice.
TURNS_BETWEEN_SLICES = 4
LARGEST_REPLIES_AT_ONCE = 4


class Predictor:
    def __init__(self, settings: Settings, cache: ModelCache) -> None:
        self.settings, self.cache = settings, cache
        self._waiting: dict[Served, Waiting] = {}
        self._turn = asyncio.Lock()
        self._cells_in_progress = 0

    async def run(
        self,
        served: Served,
        inputs: Sequence[Any],
        render: Callable[[Part], Piece],
        *,
        classes_returned: int,
    ) -> list[Piece]:
        """Score strings or objects, and return what `render` makes of each part, in order."""
        cells = len(inputs) * classes_returned
        self.check_size(len(inputs), classes_returned)
        if len(inputs) <= SMALL_INPUTS:
            if served.lane:
                return await self._embedded(served, served.lane, self._bind(served, inputs), render)
            return [render(await self._join(served, inputs))]
        room = LARGEST_REPLIES_AT_ONCE * self.settings.max_reply_probabilities
        if self._cells_in_progress + cells > room:
            raise overloaded("other large requests")
        self._cells_in_progress += cells
        try:
            if served.lane:  # all are checked before any is encoded, which may take minutes
                table = await asyncio.to_thread(self._bind, served, inputs)
                return await self._embedded(served, served.lane, table, render)
            return await self._in_slices(served, inputs, render)
        finally:
            self._cells_in_progress -= cells

    def check_size(self, inputs: int, classes: int) -> None:
        limits = self.settings
        if inputs > limits.max_inputs or inputs * classes > limits.max_reply_probabilities:
            raise self._too_large(inputs, classes)

    async def run_in_thread(
        self, served: Served, inputs: Sequence[Any], render: Callable[[Part], Piece]
    ) -> list[Piece]:
        """For a `render` so slow that a single row would hold the loop up."""

        def work() -> tuple[Scored, Piece]:
            scored = served.score(self._bind(served, inputs))
            return scored, render(Part(scored, 0, len(inputs), 0))

        scored, piece = await asyncio.to_thread(work)
        served.record(scored)
        return [piece]

    def _join(self, served: Served, inputs: Sequence[Any]) -> asyncio.Future[Part]:
        loop = asyncio.get_running_loop()
        waiting = self._waiting.get(served)
        if waiting is None:
            waiting = self._waiting[served] = []
            loop.call_soon(lambda: self._score_together(served, self._waiting.pop(served)))
        answer: asyncio.Future[Part] = loop.create_future()
        waiting.append((inputs, answer))
        return answer

    def _score_together(self, served: Served, waiting: Waiting) -> None:
        try:
            together = [item for inputs, _ in waiting for item in inputs]
            scored = served.score(self._bind(served, together))
        except Exception as error:
            if len(waiting) > 1:  # so that only the request at fault fails
                for alone in waiting:
                    self._score_together(served, [alone])
            elif not waiting[0][1].done():
                waiting[0][1].set_exception(error)
            return
        served.record(scored)
        stop = 0
        for inputs, answer in waiting:
            start, stop = stop, stop + len(inputs)
            if not answer.done():
                answer.set_result(Part(scored, start, stop, 0))

    async def _in_slices(
        self, served: Served, inputs: Sequence[Any], render: Callable[[Part], Piece]
    ) -> list[Piece]:
        pieces, done = [], 0
        while done < len(inputs):
            async with self._turn:  # however many large requests there are, one slice at a time
                started, some = perf_counter(), served.pace.next_slice(inputs, done)
                scored = served.score(self._bind(served, some, done))
                pieces.append(render(Part(scored, 0, len(some), done)))
                served.pace.learn(len(some), perf_counter() - started)
                served.record(scored)
                done += len(some)
                for _ in range(TURNS_BETWEEN_SLICES):
                    await asyncio.sleep(0)
        return pieces

    async def _embedded(
        self, served: Served, lane: Lane, table: Table, render: Callable[[Part], Piece]
    ) -> list[Piece]:
        pieces = []
        for position, rows in lane.slices(table):
            await lane.fill(rows)
            scored = served.score(rows)
            pieces.append(render(Part(scored, 0, rows.size, position)))
            served.record(scored)
        return pieces

    def _bind(self, served: Served, inputs: Sequence[Any], position: int = 0) -> Table:
        limit = self.settings.max_document_chars
        return bind_inputs(
            served.columns, inputs, max_document_chars=limit, first_position=position
        )

    def _too_large(self, inputs: int, classes: int) -> TooLarge:
        if inputs > self.settings.max_inputs:
            return TooLarge(
                "too_many_inputs",
                f"The request has {inputs:,} inputs; the limit is {self.settings.max_inputs:,}. "
                "Send them in several requests, or raise SORTAL_MAX_INPUTS.",
            )
        limit = self.settings.max_reply_probabilities
        return TooLarge(
            "reply_too_large",
            f"{inputs:,} inputs x {classes:,} classes is over the limit of {limit:,} "
            f"probabilities. Send up to {limit // classes:,} inputs a request, ask for top_k, or "
            "raise SORTAL_MAX_REPLY_PROBABILITIES.",
        )
