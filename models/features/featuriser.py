"""A model's fitted features: the one way from a table to what its members see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.arrays import Booleans, Floats, Integers, kernel
from models.features.matrix import Features
from models.features.terms import TermBlock
from models.table import Column, Table

UNSEEN = -1.0


@dataclass(frozen=True)
class TableColumn:
    name: str
    levels: tuple[str, ...] | None  # in code-point order; None for a number


class FeatureName(NamedTuple):
    column: str
    term: str | None = None
    unit: str | None = None  # of a term: "word" or "character"
    levels: tuple[str, ...] | None = None


class Featurised(NamedTuple):
    features: Features
    unseen: list[tuple[int, str]]  # the row and column of each category that training never saw
    unknown_terms: int  # in the first text block


class Featuriser:
    def __init__(
        self, columns: Sequence[Column], table: Sequence[TableColumn], texts: Sequence[TermBlock]
    ) -> None:
        self.columns = list(columns)
        self.table = list(table)
        self.texts = list(texts)
        self.levels = level_counts(table)
        self.word_blocks = word_blocks([block.analyser.unit for block in texts])
        self._codes = [
            None
            if column.levels is None
            else {None: np.nan} | {level: float(i) for i, level in enumerate(column.levels)}
            for column in table
        ]

    def transform(self, table: Table) -> Featurised:
        cells, unseen = self._cells(table)
        blocks = [block.transform(table.values[block.analyser.column]) for block in self.texts]
        features = Features(cells, self.levels, [rows for rows, _ in blocks])
        return Featurised(features, unseen, blocks[0][1] if blocks else 0)

    def _cells(self, table: Table) -> tuple[Floats, list[tuple[int, str]]]:
        cells, unseen = np.empty((table.size, len(self.table))), []
        for position, (column, codes) in enumerate(zip(self.table, self._codes, strict=True)):
            values = table.values[column.name]
            if codes is not None:
                values = [codes.get(level, UNSEEN) for level in values]
                if UNSEEN in values:
                    unseen += [(i, column.name) for i, code in enumerate(values) if code == UNSEEN]
                    values = [np.nan if code == UNSEEN else code for code in values]
            cells[:, position] = values
        return cells, unseen

    def name(self, feature: int) -> FeatureName:
        if feature < len(self.table):
            return FeatureName(self.table[feature].name, levels=self.table[feature].levels)
        number, term = self.locate(feature)
        block = self.texts[number]
        return FeatureName(block.analyser.column, block.term(term), block.analyser.unit)

    def locate(self, feature: int) -> tuple[int, int]:
        """A term's block, and its number there."""
        term = feature - len(self.table)
        for number, block in enumerate(self.texts):
            if term < block.width:
                return number, term
            term -= block.width
        raise IndexError(feature)


def level_counts(table: Sequence[TableColumn]) -> Integers:
    # A category with no level at all still counts one, since 0 marks a number.
    return np.array([0 if c.levels is None else max(1, len(c.levels)) for c in table], np.int64)


def word_blocks(units: Sequence[str]) -> list[int]:
    """The blocks that tell whether any word is known: all of them, if none reads words."""
    return [i for i, unit in enumerate(units) if unit == "word"] or list(range(len(units)))


def wordless(features: Features, blocks: Sequence[int]) -> Booleans:
    """The rows that have no term in any of these blocks; none, if there is no text."""
    rows = np.full(features.size, bool(blocks))
    for block in blocks:
        _clear_filled(features.terms[block].starts, rows)
    return rows


@kernel
def _clear_filled(starts: Integers, rows: Booleans) -> None:
    for row in range(len(rows)):
        rows[row] &= starts[row] == starts[row + 1]
