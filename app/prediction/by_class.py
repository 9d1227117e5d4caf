"""Rows of posteriors as JSON objects by class, without building a dictionary for each."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import orjson

from app.prediction.decimals import rows_as_json
from models.arrays import Floats, Integers, kernel

COMMA, CLOSE_LIST, CLOSE_OBJECT = b",]}"
LONGEST_NUMBER = 32  # with room to spare: a double takes up to 24 characters


class ByClass:
    def __init__(self, classes: Sequence[str]) -> None:
        keys = [b"%c%b:" % (b"{,"[n > 0], orjson.dumps(name)) for n, name in enumerate(classes)]
        self._keys = np.frombuffer(b"".join(keys), np.uint8)
        self._key_ends = np.cumsum([len(key) for key in keys])
        self._longest_row = len(self._keys) + LONGEST_NUMBER * len(keys) + 1

    def encode(self, probabilities: Floats) -> list[orjson.Fragment]:
        rows = len(probabilities)
        numbers = rows_as_json(probabilities.reshape(1, -1)).toreadonly()
        text, ends = np.empty(rows * self._longest_row, np.uint8), np.zeros(rows + 1, np.int64)
        _interleave(np.frombuffer(numbers, np.uint8), self._keys, self._key_ends, text, ends)
        view = text.data
        return [orjson.Fragment(bytes(view[start:end])) for start, end in pairwise(ends.tolist())]


@kernel
def _interleave(
    numbers: Integers, keys: Integers, key_ends: Integers, text: Integers, ends: Integers
) -> None:
    """Put each key before its item of the JSON list `numbers`, and note where each row ends."""
    one = np.uint64(1)  # unsigned positions spare each access the test for a negative index
    read, written = one, np.uint64(0)
    for row in range(1, len(ends)):
        key_start = np.uint64(0)
        for key_end in key_ends:
            key = keys[key_start : np.uint64(key_end)]
            target = text[written:]
            for position in range(len(key)):
                target[position] = key[position]
            written += np.uint64(len(key))
            key_start = np.uint64(key_end)
            while numbers[read] != COMMA and numbers[read] != CLOSE_LIST:
                text[written] = numbers[read]
                read += one
                written += one
            read += one
        text[written] = CLOSE_OBJECT
        written += one
        ends[row] = written
