"""A corpus prepared once, so that each fold fits its features without seeing its held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Integers
from models.features.analyser import Analyser
from models.features.counts import TermCounts, Vocabulary
from models.features.featuriser import Featuriser, TableColumn, level_counts, word_blocks
from models.features.matrix import Features
from models.parallel import run_each
from models.spec import Weighting
from models.table import Table


class Source:
    def __init__(
        self, table: Table, blocks: Sequence[Analyser], weighting: Weighting, max_features: int
    ) -> None:
        self.columns, self.vectors = table.columns, table.vectors
        self.max_features, self.weighting = max_features, weighting
        calls = [(block, table.values[block.column], block.min_df) for block in blocks]
        self.counts = list(run_each(TermCounts, calls))
        self.word_blocks = word_blocks([block.unit for block in blocks])

        in_table = [column for column in table.columns if column.kind != "text"]
        self.table: list[TableColumn] = []
        self.cells = np.empty((table.size, len(in_table)))
        for position, column in enumerate(in_table):
            values, levels = table.values[column.name], None
            if column.kind == "category":
                levels, values = code_levels(values)
            self.table.append(TableColumn(column.name, levels))
            self.cells[:, position] = values

    def fit(self, rows: Integers) -> "Fitted":
        cells, table = self.cells.copy(), []
        for column, values in zip(self.table, cells.T, strict=True):
            if column.levels is not None:
                codes = np.nan_to_num(values, nan=len(column.levels)).astype(np.intp)
                seen = np.flatnonzero(
                    np.bincount(codes[rows], minlength=len(column.levels) + 1)[:-1]
                )
                renumber = np.full(len(column.levels) + 1, np.nan)
                renumber[seen] = np.arange(len(seen))
                values[:] = renumber[codes]
                column = TableColumn(column.name, tuple(column.levels[i] for i in seen))
            table.append(column)
        vocabularies = [terms.fit(rows, self.max_features, self.weighting) for terms in self.counts]
        return Fitted(self, table, cells, vocabularies)


@dataclass
class Fitted:
    source: Source
    table: list[TableColumn]
    cells: Floats
    vocabularies: list[Vocabulary]

    def features(self, rows: Integers) -> Features:
        terms = [vocabulary.transform(rows) for vocabulary in self.vocabularies]
        vectors = None if self.source.vectors is None else self.source.vectors[rows]
        return Features(self.cells[rows], level_counts(self.table), terms, vectors)

    def featuriser(self) -> Featuriser:
        blocks = [vocabulary.block() for vocabulary in self.vocabularies]
        return Featuriser(self.source.columns, self.table, blocks)


def code_levels(values: Sequence[str | None]) -> tuple[tuple[str, ...], Floats]:
    """A category's levels in code-point order, and each value's position among them."""
    levels = tuple(sorted(level for level in set(values) if level is not None))
    codes: dict[str | None, float] = {level: i for i, level in enumerate(levels)}
    codes[None] = np.nan
    return levels, np.fromiter(map(codes.__getitem__, values), np.float64, len(values))
