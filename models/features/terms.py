"""A fitted vocabulary: texts in, weighted terms out."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from models.arrays import Floats, Integers, kernel
from models.features.analyser import BATCH_CHARACTERS, Analyser, batches
from models.features.grams import KeyTable, term_keys
from models.features.matrix import Sparse
from models.features.tokens import Stream
from models.spec import Weighting

COUNT, BINARY, TFIDF = range(3)
WEIGHTINGS: dict[Weighting, int] = {"count": COUNT, "binary": BINARY, "tfidf": TFIDF}


class TermBlock:
    def __init__(self, analyser: Analyser, weighting: Weighting, lines: str, idf: Floats) -> None:
        """`lines` holds the terms, each ended by a line break: far smaller than a list."""
        self.analyser = analyser
        self.weighting = weighting
        self.lines = lines
        self.idf = idf
        self.width = len(idf)
        self.table = KeyTable()
        self.table.add(term_keys(Stream.of([lines]).points))
        if self.table.size != self.width:
            raise ValueError("the terms are not distinct, or do not match their weights")

    @cached_property
    def _line_starts(self) -> Integers:
        return np.flatnonzero(Stream.of(["\n" + self.lines]).points == ord("\n"))

    def term(self, number: int) -> str:
        return self.lines[self._line_starts[number] : self._line_starts[number + 1] - 1]

    def transform(self, texts: Sequence[str]) -> tuple[Sparse, int]:
        """The texts' known terms, and how many more were unknown."""
        if len(texts) > 1 and sum(map(len, texts)) > 2 * BATCH_CHARACTERS:
            parts = [self._transform(batch) for batch in batches(texts)]
            return Sparse.stack([rows for rows, _ in parts]), sum(unknown for _, unknown in parts)
        return self._transform(texts)

    def _transform(self, texts: Sequence[str]) -> tuple[Sparse, int]:
        _, grams = self.analyser.grams(texts)
        numbers = self.table.find(grams.keys)
        weighting = WEIGHTINGS[self.weighting]
        rows = Sparse(
            *weigh(grams.starts, numbers, grams.counts, None, None, self.idf, weighting), self.width
        )
        return rows, len(numbers) - len(rows.columns)


@kernel
def weigh(
    starts: Integers,
    numbers: Integers,
    counts: Integers,
    rows: Integers | None,
    renumber: Integers | None,
    idf: Floats,
    weighting: int,
) -> tuple[Integers, Integers, Floats]:
    """Compressed rows of the terms whose number, after any renumbering, is not -1."""
    size = len(starts) - 1 if rows is None else len(rows)
    most = 0
    for i in range(size):
        row = i if rows is None else rows[i]
        most += starts[row + 1] - starts[row]
    kept_starts = np.zeros(size + 1, np.int64)
    columns, values = np.empty(most, np.int32), np.empty(most, np.float32)
    kept = 0
    for i in range(size):
        row = i if rows is None else rows[i]
        squares = 0.0
        for entry in range(starts[row], starts[row + 1]):
            column = numbers[entry] if renumber is None else renumber[numbers[entry]]
            if column < 0:
                continue
            value = np.float32(1 if weighting == BINARY else counts[entry])
            if weighting == TFIDF:
                value = idf[column] * (np.float32(1) + np.log(value) if value > 1 else value)
                squares += value * value
            columns[kept], values[kept] = column, value
            kept += 1
        if squares > 0:
            scale = np.float32(1 / np.sqrt(squares))
            for entry in range(kept_starts[i], kept):
                values[entry] *= scale
        kept_starts[i + 1] = kept
    return kept_starts, columns[:kept], values[:kept]
