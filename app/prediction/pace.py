"""How many of a large request's inputs make a slice of about a millisecond."""

from collections.abc import Sequence
from math import inf
from typing import Any

SLICE_SECONDS = 0.001
FIRST_SIZE, MOST_GROWTH = 8, 32
STRETCH = 1.6  # a slice may be this much longer, rather than leave a short one after it


class Pace:
    """One version's, learned from its last slice, whichever request that belonged to."""

    def __init__(self, *, reads_text: bool) -> None:
        self._reads_text = reads_text
        self._size, self._length = FIRST_SIZE, inf

    def next_slice(self, inputs: Sequence[Any], start: int) -> Sequence[Any]:
        is_last = len(inputs) - start <= STRETCH * self._size
        some = inputs[start:] if is_last else inputs[start : start + self._size]
        if self._reads_text:
            usual, self._length = self._length, 1 + _characters(some) / len(some)
            if self._length > STRETCH * usual:
                return some[: max(1, int(len(some) * usual / self._length))]
        return some

    def learn(self, size: int, seconds: float) -> None:
        self._size = max(1, int(size * min(SLICE_SECONDS / seconds, MOST_GROWTH)))


def _characters(inputs: Sequence[Any]) -> int:
    if set(map(type, inputs)) == {str}:
        return sum(map(len, inputs))
    values = (v for item in inputs for v in (item.values() if type(item) is dict else (item,)))
    return sum(len(value) for value in values if type(value) is str)
