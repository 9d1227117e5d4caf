"""Partial dependence and ICE curves: the posteriors as one column moves and the rest stay."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from models.blend import blank_rows
from models.errors import LearningError
from models.model import Model
from models.table import Dataset

AVERAGED_ROWS = 500
MOST_LEVELS = 50


def partial_dependence(
    model: Model, dataset: Dataset, name: str, *, points: int, curves: int
) -> dict[str, Any]:
    names = [column.name for column in model.featuriser.table]
    if name not in names:
        raise LearningError(
            "unknown_column",
            f"The model has no table column {name!r}. "
            + (f"Choose one of: {', '.join(names)}." if names else "It reads only text."),
        )
    position = names.index(name)
    rows = np.random.default_rng(0).permutation(dataset.table.size)[:AVERAGED_ROWS]
    features = model.features_of(dataset.table.take(rows)).features
    levels = model.featuriser.table[position].levels
    if levels is None:
        known = dataset.table.values[name][~np.isnan(dataset.table.values[name])]
        cells = np.unique(known)
        if len(cells) > points:
            cells = np.unique(np.quantile(known, np.linspace(0, 1, points), method="nearest"))
        grid = cells.tolist()
    else:
        counts = Counter(dataset.table.values[name])
        cells = np.sort(
            np.argsort([-counts[level] for level in levels], kind="stable")[:MOST_LEVELS]
        )
        grid = [levels[cell] for cell in cells]

    posteriors = np.empty((len(model.classes), len(rows), len(grid)))
    for point, cell in enumerate(cells):
        moved = replace(features, cells=features.cells.copy())
        moved.cells[:, position] = cell
        blank = blank_rows(moved, model.featuriser.word_blocks)
        posteriors[..., point] = model.blend.probabilities(moved, blank).T
    return {
        "column": name,
        "grid": grid,
        "rows": len(rows),
        "average": dict(zip(model.classes, posteriors.mean(axis=1).tolist(), strict=True)),
        "ice": [
            {
                "row": int(dataset.row_ids[row]),
                "probabilities": dict(zip(model.classes, posteriors[:, i].tolist(), strict=True)),
            }
            for i, row in enumerate(rows[:curves])
        ],
    }
