"""A text column tokenised once, from which each fold fits a vocabulary of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from models.arrays import Floats, Integers, kernel
from models.features.analyser import Analyser, batches
from models.features.grams import KeyTable, join_terms
from models.features.matrix import Sparse
from models.features.terms import WEIGHTINGS, TermBlock, weigh
from models.features.tokens import spell
from models.spec import Weighting


class TermCounts:
    """How often each document holds each term that `min_df` or more documents hold.

    `terms` lists them, the commonest first, and `frequencies` how many documents hold each.
    `starts`, `numbers` and `counts` are compressed rows.
    """

    def __init__(self, analyser: Analyser, texts: Sequence[str], min_df: int) -> None:
        self.analyser, self.min_df = analyser, min_df
        table, frequencies = KeyTable(), np.zeros(0, np.int32)
        parts, lines, common = [], [], []
        for batch in batches(texts):
            points, grams = analyser.grams(batch)
            numbers = table.add(grams.keys)
            if len(frequencies) < table.size:
                frequencies = np.pad(frequencies, (0, 2 * table.size - len(frequencies)))
            # Most terms are seen once, so only those that reach `min_df` are ever spelt out.
            reached = _tally(numbers, frequencies, min_df)
            lines.append(spell(join_terms(points, grams.spans[reached])))
            common.append(numbers[reached])
            parts.append((grams.starts, numbers, grams.counts.copy()))

        found = np.concatenate(common)
        order = np.argsort(-frequencies[found], kind="stable")
        renumber = np.full(table.size, -1, np.int32)
        renumber[found[order]] = np.arange(len(order))
        self.terms = np.array("".join(lines).split("\n")[:-1], object)[order]
        self.frequencies = frequencies[found[order]]
        no_idf, as_counted = np.empty(0, np.float32), WEIGHTINGS["count"]
        self.starts, self.numbers, counts, _ = Sparse.stack(
            [
                Sparse(*weigh(*part, np.arange(len(part[0]) - 1), renumber, no_idf, as_counted), 0)
                for part in parts
            ]
        )
        self.counts = counts.astype(np.int32)

    def fit(self, rows: Integers, max_features: int | None, weighting: Weighting) -> "Vocabulary":
        """The vocabulary that these rows alone would give."""
        left_out = np.ones(len(self.starts) - 1, bool)
        left_out[rows] = False
        frequencies = self.frequencies.copy()
        _subtract(self.starts, self.numbers, np.flatnonzero(left_out), frequencies)
        kept = np.flatnonzero(frequencies >= self.min_df)
        if max_features and len(kept) > max_features:
            kept = np.sort(kept[np.argsort(-frequencies[kept], kind="stable")[:max_features]])
        renumber = np.full(len(frequencies), -1, np.int32)
        renumber[kept] = np.arange(len(kept))
        idf = 1 + np.log((1 + len(rows)) / (1 + frequencies[kept]))
        return Vocabulary(self, renumber, idf.astype(np.float32), weighting)


@dataclass
class Vocabulary:
    source: TermCounts
    renumber: Integers  # from the source's term numbers to this vocabulary's, or -1
    idf: Floats
    weighting: Weighting

    def transform(self, rows: Integers) -> Sparse:
        counted = self.source.starts, self.source.numbers, self.source.counts
        weighted = weigh(*counted, rows, self.renumber, self.idf, WEIGHTINGS[self.weighting])
        return Sparse(*weighted, len(self.idf))

    def describe(self) -> dict[str, Any]:
        analyser = self.source.analyser
        return {
            "column": analyser.column,
            "unit": analyser.unit,
            "ngrams": [analyser.shortest, analyser.longest],
            "min_df": self.source.min_df,
            "weighting": self.weighting,
            "stop_words": len(analyser.stop_words),
            "stem": analyser.stem,
            "terms": len(self.idf),
        }

    def block(self) -> TermBlock:
        lines = "\n".join([*self.source.terms[self.renumber >= 0].tolist(), ""])
        return TermBlock(self.source.analyser, self.weighting, lines, self.idf)


@kernel
def _tally(numbers: Integers, frequencies: Integers, min_df: int) -> Integers:
    """Count each entry, and return those at which a term's count reached `min_df`."""
    reached = np.empty(len(numbers), np.int64)
    size = 0
    for entry in range(len(numbers)):
        frequencies[numbers[entry]] += 1
        reached[size] = entry
        size += frequencies[numbers[entry]] == min_df
    return reached[:size]


@kernel
def _subtract(starts: Integers, numbers: Integers, rows: Integers, frequencies: Integers) -> None:
    for row in rows:
        for entry in range(starts[row], starts[row + 1]):
            frequencies[numbers[entry]] -= 1
