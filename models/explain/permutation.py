"""Permutation importance: how much worse held-out rows score with a column or word shuffled."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Floats, Integers
from models.blend import blank_rows
from models.features.matrix import Features, Sparse
from models.model import Model
from models.progress import Tick
from models.table import Table
from models.validation.metrics import log_losses

MOST_ROWS = 5000

# From an order of the rows to those that it changes: their features, and their positions.
Shuffle = Callable[[Integers], tuple[Features, Integers]]


def importance(
    model: Model,
    table: Table,
    labels: Integers,
    terms: Sequence[int],
    *,
    repeats: int,
    tick: Tick,
) -> dict[str, Any]:
    """For every column, and for the terms with these feature numbers."""
    featuriser, random = model.featuriser, np.random.default_rng(0)
    rows = np.sort(random.permutation(table.size)[:MOST_ROWS])
    features, labels = model.features_of(table.take(rows)).features, labels[rows]

    def errors(shuffled: Features, own: Integers) -> Floats:
        """Each of these rows' log loss, and whether it is misclassified."""
        posteriors = model.blend.probabilities(
            shuffled, blank_rows(shuffled, featuriser.word_blocks)
        )
        wrong = posteriors.argmax(axis=1) != labels[own]
        return np.column_stack([log_losses(posteriors, labels[own]), wrong])

    def rise(shuffle: Shuffle) -> Floats:
        shuffled, changed = shuffle(random.permutation(len(rows)))
        return np.asarray((errors(shuffled, changed) - before[changed]).sum(axis=0) / len(rows))

    targets: list[tuple[dict[str, Any], Shuffle]] = [
        ({"column": column.name}, partial(_shuffle_column, model, features, column.name))
        for column in featuriser.columns
    ]
    for number in terms:
        name, where = featuriser.name(number), featuriser.locate(number)
        targets.append(
            ({"column": name.column, "term": name.term}, partial(_shuffle_term, features, *where))
        )

    before, found = errors(features, np.arange(len(rows))), []
    for done, (about, shuffle) in enumerate(targets, 1):
        rises = np.array([rise(shuffle) for _ in range(repeats)])
        found.append(
            about
            | {
                "log_loss_increase": float(rises[:, 0].mean()),
                "standard_deviation": float(rises[:, 0].std(ddof=1)),
                "accuracy_decrease": float(rises[:, 1].mean()),
            }
        )
        tick(done / len(targets))
    found.sort(key=lambda entry: -entry["log_loss_increase"])
    return {
        "rows": len(rows),
        "log_loss": float(before[:, 0].mean()),
        "accuracy": float(1 - before[:, 1].mean()),
        "columns": [entry for entry in found if "term" not in entry],
        "terms": [entry for entry in found if "term" in entry],
    }


def _shuffle_column(
    model: Model, features: Features, name: str, order: Integers
) -> tuple[Features, Integers]:
    cells = features.cells.copy()
    own = np.array([column.name == name for column in model.featuriser.table], bool)
    cells[:, own] = cells[order][:, own]
    terms = [
        Sparse.from_scipy(rows.to_scipy()[order]) if block.analyser.column == name else rows
        for block, rows in zip(model.featuriser.texts, features.terms, strict=True)
    ]
    vectors = features.vectors
    if vectors is not None:
        own = np.array([column.name == name for column in model.columns if column.kind == "text"])
        vectors = np.where(own[:, None], vectors[order], vectors)
    return Features(cells, features.levels, terms, vectors), np.arange(features.size)


def _shuffle_term(
    features: Features, block: int, term: int, order: Integers
) -> tuple[Features, Integers]:
    rows = features.terms[block]
    holders = np.searchsorted(rows.starts, np.flatnonzero(rows.columns == term), "right") - 1
    changed = np.union1d(holders, order[holders])
    some = features.take(changed)
    rows = some.terms[block]
    owners = np.repeat(np.arange(some.size), np.diff(rows.starts))
    owners[rows.columns == term] = np.searchsorted(changed, order[holders])
    some.terms[block] = Sparse.from_scipy(
        csr_array((rows.values, (owners, rows.columns)), (some.size, rows.width))
    )
    return some, changed
