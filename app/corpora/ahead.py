"""Overlapping two stages of work. Polars and the database release the GIL, so a thread does."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def ahead(items: Iterator[Item]) -> Iterator[Iterator[Item]]:
    """The same items, each made while the caller works on the one before."""

    def in_turn() -> Iterator[Item]:
        coming = pool.submit(lambda: next(items, None))
        while (item := coming.result()) is not None:
            coming = pool.submit(lambda: next(items, None))
            yield item

    with ThreadPoolExecutor(1) as pool:
        yield in_turn()
