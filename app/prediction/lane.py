"""Encoding for predictions: off the event loop, with the requests that wait in one batch."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar
from weakref import WeakValueDictionary

import numpy as np

from models.arrays import Floats
from models.embeddings.base import Encoder, by_row, texts_of
from models.table import Table

# A batch, or a large request's slice, is about a tenth of a second's work for each thread.
CHARACTERS_AT_ONCE, CHARACTERS_A_TOKEN, ROW_OVERHEAD = 2000, 5, 10


class Lane:
    """One encoder's queue, shared by all the versions that use it."""

    _open: ClassVar[WeakValueDictionary[str, "Lane"]] = WeakValueDictionary()

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._thread = encoder, ThreadPoolExecutor(1)
        self._room = CHARACTERS_AT_ONCE * encoder.threads
        self._waiting: list[tuple[list[str], asyncio.Future[Floats]]] = []
        self._draining: asyncio.Task[None] | None = None

    @classmethod
    def of(cls, encoder: Encoder) -> "Lane":
        return cls._open.setdefault(encoder.identity.checksum, cls(encoder))

    def slices(self, table: Table) -> Iterator[tuple[int, Table]]:
        """Each with its first row's position. Other requests get their turn between them."""
        columns = [table.values[column.name] for column in table.columns if column.kind == "text"]
        start = size = 0
        for stop, texts in enumerate(zip(*columns, strict=True), 1):
            size += self._size(texts)
            if size >= self._room or stop == table.size:
                yield start, table.take(np.arange(start, stop))
                start, size = stop, 0

    async def fill(self, table: Table) -> None:
        """Set the table's vectors."""
        answer: asyncio.Future[Floats] = asyncio.get_running_loop().create_future()
        self._waiting.append((texts_of(table), answer))
        self._draining = self._draining or asyncio.create_task(self._drain())
        table.vectors = by_row(await answer, table)

    async def _drain(self) -> None:
        while self._waiting:
            batch, size = [], 0
            while self._waiting and size < self._room:
                batch.append(self._waiting.pop(0))
                size += self._size(batch[-1][0])
            together = [text for texts, _ in batch for text in texts]
            work = asyncio.wrap_future(self._thread.submit(self._encoder.embed, together))
            await asyncio.wait([work])
            stop = 0
            for texts, answer in batch:
                start, stop = stop, stop + len(texts)
                if answer.done():
                    continue
                if error := work.exception():
                    answer.set_exception(error)
                else:
                    answer.set_result(work.result()[start:stop])
        self._draining = None

    def _size(self, texts: list[str] | tuple[str, ...]) -> int:
        read = CHARACTERS_A_TOKEN * self._encoder.identity.max_tokens
        return sum(ROW_OVERHEAD + min(len(text), read) for text in texts)
