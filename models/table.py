"""Data as the learning code receives it: typed columns, already read and converted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from models.arrays import Floats, Integers

Kind = Literal["text", "category", "number"]


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    kind: Kind
    dated: bool = False  # a number that people write as a date: days since 1970


@dataclass(slots=True)
class Table:
    """Values by column name.

    Text is a list of strings, "" where missing. A category is a list of strings, None where
    missing. A number is a float64 array, NaN where missing and never infinite.
    """

    columns: Sequence[Column]
    values: dict[str, Any]
    size: int
    vectors: Floats | None = None  # as in `Features`, if the texts have been embedded already

    def take(self, rows: Integers) -> Self:
        positions = rows.tolist()
        values = {
            name: cells[rows] if isinstance(cells, np.ndarray) else [cells[i] for i in positions]
            for name, cells in self.values.items()
        }
        vectors = None if self.vectors is None else self.vectors[rows]
        return type(self)(self.columns, values, len(rows), vectors)


@dataclass(slots=True)
class Dataset:
    """A corpus version's labelled rows."""

    table: Table
    classes: list[str]  # in code-point order; each has a row
    labels: Integers  # positions in `classes`
    row_ids: Integers  # the corpus's own numbers for these rows, the same in every version
    groups: Integers | None = None  # rows that share a number stay in one fold
    times: Floats | None = None  # larger is later; NaN where missing

    def take(self, rows: Integers) -> Self:
        """These rows, and the classes that they hold."""
        present, labels = np.unique(self.labels[rows], return_inverse=True)
        return type(self)(
            self.table.take(rows),
            [self.classes[k] for k in present],
            labels.astype(np.int32),
            self.row_ids[rows],
            None if self.groups is None else self.groups[rows],
            None if self.times is None else self.times[rows],
        )
