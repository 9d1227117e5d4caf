"""Table columns spread into the terms of a linear model.

A number takes three slots: its standard score, the square of that, and a flag for a missing value.
A category takes one slot for each level and one for a missing value.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers, kernel
from models.features.matrix import Features, Sparse

SCORE, SQUARE, NUMBER_SLOTS = 0, 1, 3
LARGEST_SCORE = 1e100  # its square, times any weight, stays finite


class Design(NamedTuple):
    offsets: Integers  # each column's first slot, and then the number of slots
    centres: Floats
    scales: Floats  # 0 for a category, and for a number that never varies
    shares: Floats  # for each level's slot and each missing flag, its share of the training rows

    @classmethod
    def fit(cls, features: Features, weights: Floats) -> "Design":
        slots = slot_counts(features.levels)
        centres, scales = np.zeros(len(slots)), np.zeros(len(slots))
        for column in np.flatnonzero(features.levels == 0):
            present = ~np.isnan(features.cells[:, column])
            values = features.cells[present, column]
            if len(values) and values.min() < values.max():
                size = np.abs(values).max()  # squares of the values themselves could overflow
                centre = np.average(values / size, weights=weights[present])
                variance = np.average((values / size - centre) ** 2, weights=weights[present])
                centres[column], scales[column] = centre * size, np.sqrt(variance) * size
        shares = [np.zeros(0)]
        for cells, levels, size in zip(features.cells.T, features.levels, slots, strict=True):
            filled = np.where(np.isnan(cells), size - 1, cells if levels else SCORE).astype(np.intp)
            shares.append(np.bincount(filled, weights, size) / weights.sum())
        offsets = np.concatenate([[0], np.cumsum(slots)]).astype(np.int64)
        return cls(offsets, centres, scales, np.concatenate(shares))

    @property
    def width(self) -> int:
        return int(self.offsets[-1])

    def slots(self, column: int) -> slice:
        return slice(self.offsets[column], self.offsets[column + 1])

    def spread(self, features: Features) -> Sparse:
        spread = _spread(features.cells, features.levels, self.offsets, self.centres, self.scales)
        return Sparse(*spread, self.width)


def slot_counts(levels: Integers) -> Integers:
    return np.where(levels > 0, levels + 1, NUMBER_SLOTS)


@kernel
def _spread(
    cells: Floats, levels: Integers, offsets: Integers, centres: Floats, scales: Floats
) -> tuple[Integers, Integers, Floats]:
    starts = np.zeros(len(cells) + 1, np.int64)
    slots, values = np.empty(2 * cells.size, np.int32), np.empty(2 * cells.size)
    size = 0
    for row in range(len(cells)):
        for column in range(len(levels)):
            cell = cells[row, column]
            if np.isnan(cell):
                slots[size], values[size] = offsets[column + 1] - 1, 1.0
                size += 1
            elif levels[column] > 0:
                slots[size], values[size] = offsets[column] + int(cell), 1.0
                size += 1
            elif scales[column] > 0:
                score = (cell - centres[column]) / scales[column]
                score = min(max(score, -LARGEST_SCORE), LARGEST_SCORE)
                slots[size], values[size] = offsets[column] + SCORE, score
                slots[size + 1], values[size + 1] = offsets[column] + SQUARE, score * score
                size += 2
        starts[row + 1] = size
    return starts, slots[:size], values[:size]
