"""N-grams and the table that numbers them.

An n-gram is a slice of a token stream, known by a 64-bit hash. Models store the terms themselves
and rebuild the table on loading, so the hash is free to change.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Integers, kernel

SPACE = ord(" ")
END_OF_TERM = ord("\n")  # no token stream holds one
SEED = np.uint64(0x243F6A8885A308D3)
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
ONE, HALF_WORD = np.uint64(1), np.uint64(32)
RUN_GRAM = 3  # scripts without spaces get grams of up to this many characters


class Grams(NamedTuple):
    """Each document's distinct n-grams."""

    starts: Integers  # where each document's grams begin, and where the last one's end
    keys: Integers  # uint64, never 0
    counts: Integers
    spans: Integers  # (grams, 2): where in the stream each was first seen


@kernel
def _extend(key: np.uint64, point: np.uint32) -> np.uint64:
    mixed = (key ^ np.uint64(point)) * MULTIPLIER
    return mixed ^ (mixed >> HALF_WORD)


@kernel
def _first_slot(key: np.uint64, mask: int) -> int:
    return int(np.int64(key >> ONE) & mask)


@kernel
def word_units(points: Integers, lengths: Integers, in_run: Integers) -> tuple[Integers, Integers]:
    """Each token's span, and each document's first token. `in_run` marks spaceless scripts."""
    spans = np.empty((len(points), 2), np.int32)
    firsts = np.zeros(len(lengths) + 1, np.int64)
    start = count = 0
    for document in range(len(lengths)):
        between = True
        for position in range(start, start + lengths[document]):
            if points[position] == SPACE:
                between = True
                continue
            if between or in_run[points[position]]:
                spans[count, 0] = position
                count += 1
                between = False
            spans[count - 1, 1] = position + 1
        start += lengths[document]
        firsts[document + 1] = count
    return spans[:count], firsts


@kernel
def character_units(
    points: Integers, lengths: Integers
) -> tuple[Integers, tuple[Integers, Integers]]:
    """The stream with a space around each document, so that its end words look like the rest."""
    padded = np.full(len(points) + 2 * len(lengths), SPACE, np.uint32)
    firsts = np.zeros(len(lengths) + 1, np.int64)
    start = 0
    for document in range(len(lengths)):
        for offset in range(lengths[document]):
            padded[firsts[document] + 1 + offset] = points[start + offset]
        start += lengths[document]
        firsts[document + 1] = firsts[document] + (
            lengths[document] + 2 if lengths[document] else 0
        )
    spans = np.empty((firsts[-1], 2), np.int32)
    for position in range(len(spans)):
        spans[position, 0], spans[position, 1] = position, position + 1
    return padded, (spans, firsts)


@kernel
def find_grams(
    points: Integers, units: Integers, firsts: Integers, shortest: int, longest: int, run_gram: int
) -> tuple[Integers, Integers, Integers, Integers]:
    """`Grams` of `shortest` to `longest` units, and of up to `run_gram` units with no gap."""
    reach = max(longest, run_gram)
    starts = np.zeros(len(firsts), np.int64)
    keys = np.empty(len(units) * reach, np.uint64)
    counts = np.empty(len(keys), np.int32)
    spans = np.empty((len(keys), 2), np.int32)
    # Repeats are merged here, in a table that fits the cache, before the vocabulary is consulted.
    seen = np.empty(0, np.int32)
    size = 0
    for document in range(len(firsts) - 1):
        first, last = firsts[document], firsts[document + 1]
        mask = 63
        while mask < 2 * (last - first) * reach:
            mask = 2 * mask + 1
        if len(seen) <= mask:
            seen = np.full(mask + 1, -1, np.int32)
        for unit in range(first, last):
            key, position, in_run = SEED, units[unit, 0], False
            for n in range(1, min(reach, last - unit) + 1):
                if n == 1:
                    in_run = (unit > first and units[unit - 1, 1] == position) or (
                        unit + 1 < last and units[unit + 1, 0] == units[unit, 1]
                    )
                else:
                    in_run = in_run and units[unit + n - 1, 0] == position
                if n > longest and not in_run:
                    break
                end = units[unit + n - 1, 1]
                for point in points[position:end]:
                    key = _extend(key, point)
                position = end
                if n < shortest and not (in_run and n <= run_gram):
                    continue
                slot = _first_slot(key, mask)
                # Slots that point before this document's grams are free again.
                while seen[slot] >= starts[document] and keys[seen[slot]] != key | ONE:
                    slot = (slot + 1) & mask
                if seen[slot] >= starts[document]:
                    counts[seen[slot]] += 1
                else:
                    seen[slot], keys[size], counts[size] = size, key | ONE, 1
                    spans[size, 0], spans[size, 1] = units[unit, 0], end
                    size += 1
        starts[document + 1] = size
    return starts, keys[:size], counts[:size], spans[:size]


@kernel
def join_terms(points: Integers, spans: Integers) -> Integers:
    """These slices of the stream, a line each."""
    size = len(spans)
    for term in range(len(spans)):
        size += spans[term, 1] - spans[term, 0]
    joined = np.empty(size, np.uint32)
    size = 0
    for term in range(len(spans)):
        for position in range(spans[term, 0], spans[term, 1]):
            joined[size] = points[position]
            size += 1
        joined[size] = END_OF_TERM
        size += 1
    return joined


@kernel
def term_keys(joined: Integers) -> Integers:
    """The key of each line."""
    keys = np.empty(len(joined), np.uint64)
    key, count = SEED, 0
    for point in joined:
        if point == END_OF_TERM:
            keys[count] = key | ONE
            key, count = SEED, count + 1
        else:
            key = _extend(key, point)
    return keys[:count]


class KeyTable:
    """Numbers keys in the order that they are first added."""

    def __init__(self) -> None:
        self.slots = np.zeros((16, 2), np.uint64)  # a key and its number share a cache line
        self.size = 0

    def add(self, keys: Integers) -> Integers:
        needed = 3 * (self.size + len(keys)) // 2
        if needed >= len(self.slots):
            grown = np.zeros((1 << needed.bit_length(), 2), np.uint64)
            _move(self.slots, grown)
            self.slots = grown
        numbers, self.size = _add(self.slots, self.size, keys)
        return numbers

    def find(self, keys: Integers) -> Integers:
        """Each key's number, or -1."""
        return _find(self.slots, keys)


@kernel
def _slot(slots: Integers, key: np.uint64) -> int:
    mask = len(slots) - 1
    slot = _first_slot(key, mask)
    while slots[slot, 0] != key and slots[slot, 0] != 0:
        slot = (slot + 1) & mask
    return slot


@kernel
def _move(slots: Integers, grown: Integers) -> None:
    for old in range(len(slots)):
        if slots[old, 0] != 0:
            new = _slot(grown, slots[old, 0])
            grown[new, 0], grown[new, 1] = slots[old, 0], slots[old, 1]


@kernel
def _add(slots: Integers, size: int, keys: Integers) -> tuple[Integers, int]:
    numbers = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        slot = _slot(slots, keys[i])
        if slots[slot, 0] == 0:
            slots[slot, 0], slots[slot, 1] = keys[i], size
            size += 1
        numbers[i] = slots[slot, 1]
    return numbers, size


@kernel
def _find(slots: Integers, keys: Integers) -> Integers:
    numbers = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        slot = _slot(slots, keys[i])
        numbers[i] = np.int32(slots[slot, 1]) if slots[slot, 0] != 0 else -1
    return numbers
