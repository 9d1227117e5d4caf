"""Rows as classifiers see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from models.arrays import Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Sparse(NamedTuple):
    """Compressed rows, with a row's columns in no particular order.

    SciPy's own class takes longer to construct than a document takes to score.
    """

    starts: Integers  # int64, one more than there are rows
    columns: Integers  # int32
    values: Floats
    width: int

    def to_scipy(self) -> "csr_array":
        from scipy.sparse import csr_array  # only training needs it

        # With 64-bit starts SciPy would widen, and so copy, the columns too.
        starts = self.starts.astype(np.int32) if len(self.columns) < 2**31 else self.starts
        return csr_array((self.values, self.columns, starts), (len(starts) - 1, self.width))

    @classmethod
    def stack(cls, parts: Sequence["Sparse"]) -> "Sparse":
        """One below another."""
        sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        columns = np.concatenate([part.columns for part in parts])
        values = np.concatenate([part.values for part in parts])
        return cls(np.cumsum(sizes), columns, values, parts[0].width)

    @classmethod
    def from_scipy(cls, matrix: "csr_array") -> "Sparse":
        starts, columns = (
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
        )
        return cls(starts, columns, matrix.data, matrix.shape[1])


@dataclass(slots=True)
class Features:
    """What every classifier sees. Features are numbered: table columns, then each block's terms."""

    cells: Floats  # float64 (rows, table columns): a number or a level's position; NaN if unknown
    levels: Integers  # int64, for each table column: how many levels it has, or 0 for a number
    terms: list[Sparse]  # positive float32 values, for each text block
    # Sentence embeddings, float32 (rows, text columns, dimensions); zero for an empty text.
    vectors: Floats | None = None

    @property
    def size(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        return len(self.levels) + sum(block.width for block in self.terms)

    def between(self, first: int, stop: int) -> "Features":
        """These rows, without copying them."""
        terms = []
        for starts, columns, values, width in self.terms:
            own = starts[first : stop + 1]
            entries = slice(own[0], own[-1])
            terms.append(Sparse(own - own[0], columns[entries], values[entries], width))
        vectors = None if self.vectors is None else self.vectors[first:stop]
        return Features(self.cells[first:stop], self.levels, terms, vectors)

    def take(self, rows: Integers) -> "Features":
        terms = [Sparse.from_scipy(block.to_scipy()[rows]) for block in self.terms]
        vectors = None if self.vectors is None else self.vectors[rows]
        return Features(self.cells[rows], self.levels, terms, vectors)

    def all_terms(self) -> Sparse:
        """The text blocks side by side."""
        if len(self.terms) == 1:
            return self.terms[0]
        if not self.terms:
            starts = np.zeros(self.size + 1, np.int64)
            return Sparse(starts, np.empty(0, np.int32), np.empty(0, np.float32), 0)
        from scipy.sparse import hstack

        return Sparse.from_scipy(hstack([block.to_scipy() for block in self.terms], format="csr"))
