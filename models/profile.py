"""A look at a dataset before training: distributions by class, copies, ids and giveaways."""

import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np

from models.arrays import Floats, Integers
from models.features.analyser import Analyser
from models.features.counts import TermCounts
from models.features.source import code_levels
from models.features.tokens import normalise
from models.table import Column, Dataset

GIVEAWAY_SAMPLE = 10_000
# A giveaway errs on at most this share of all rows, and of the majority class's errors.
GIVEAWAY_ERROR, GIVEAWAY_RELATIVE_ERROR = 0.035, 0.1
ENOUGH_ROWS = 10
BINS, TAIL = 20, 0.01
SHOWN_LEVELS = 30
SHOWN_WORDS = 15
SHOWN_COPIES = 10
SHOWN_CHARACTERS = 200
QUANTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}


def giveaways(dataset: Dataset) -> list[str]:
    """Table columns that alone predict the label almost perfectly, or whose presence settles it."""
    # Shuffled, so that in a file sorted by class, rows that tie are not their class's neighbours.
    rows = np.random.default_rng(0).permutation(dataset.table.size)[:GIVEAWAY_SAMPLE]
    labels = dataset.labels[rows]
    sizes = np.bincount(labels, minlength=1)
    baseline = len(rows) - sizes.max()
    if baseline < ENOUGH_ROWS or len(rows) < 5 * np.count_nonzero(sizes):
        return []
    allowed = min(GIVEAWAY_ERROR * len(rows), GIVEAWAY_RELATIVE_ERROR * baseline)
    found = []
    for column in dataset.table.columns:
        if column.kind == "text":
            continue
        values = _numbers(dataset, column, rows)
        errors = _errors_by_value(values, labels)
        if column.kind == "number":
            errors = min(errors, _errors_by_order(values, labels))
        if errors <= allowed or _presence_tells(values, labels, sizes):
            found.append(column.name)
    return found


def _numbers(dataset: Dataset, column: Column, rows: Integers) -> Floats:
    values = dataset.table.values[column.name]
    if column.kind == "category":
        return code_levels([values[row] for row in rows.tolist()])[1]
    return np.asarray(values[rows])


def _errors_by_value(values: Floats, labels: Integers) -> int:
    """Errors of each value's commonest class. A value seen once, like an id, predicts nothing."""
    levels = np.unique(values, return_inverse=True)[1]
    pairs, sizes = np.unique(levels * (labels.max() + 1) + labels, return_counts=True)
    right = np.zeros(levels.max() + 1, np.int64)
    np.maximum.at(right, pairs // (labels.max() + 1), sizes)
    return int(len(labels) - right[right > 1].sum())


def _errors_by_order(values: Floats, labels: Integers) -> int:
    """Changes of class along the sorted values, beyond the one that each class needs."""
    changes = np.count_nonzero(np.diff(labels[np.argsort(values, kind="stable")]))
    return int(changes - len(np.unique(labels)) + 1)


def _presence_tells(values: Floats, labels: Integers, sizes: Integers) -> bool:
    """Like a date of cancellation: filled in for one class only, and too often to be chance."""
    filled = labels[~np.isnan(values)]
    if len(filled) < ENOUGH_ROWS or filled.min() != filled.max():
        return False
    return bool((sizes[filled[0]] / len(labels)) ** len(filled) < 1e-9)


def likely_ids(dataset: Dataset) -> list[str]:
    """Predictors that name rows: categories that all differ, or whole numbers packed in a run."""
    found = []
    for column in dataset.table.columns:
        if column.kind == "text" or column.dated or dataset.table.size < 2 * ENOUGH_ROWS:
            continue
        values = _numbers(dataset, column, np.arange(dataset.table.size))
        is_packed = (values % 1 == 0).all() and values.max() < values.min() + 2 * len(values)
        if is_packed and len(np.unique(values)) > 0.95 * len(values):
            found.append(column.name)
    return found


def describe(dataset: Dataset, column: Column) -> dict[str, Any]:
    """A column's distribution in each class. For text it is that of the length in characters."""
    values = dataset.table.values[column.name]
    facts: dict[str, Any] = {"name": column.name, "kind": column.kind, "dated": column.dated}
    if column.kind == "category":
        return facts | _levels(dataset, values)
    if column.kind == "text":
        facts["top_words"] = top_words(dataset, column.name)
        values = np.array([len(text) or np.nan for text in values])
    return facts | _spread(dataset, values)


def _by_class(dataset: Dataset, cells: Integers, labels: Integers, width: int) -> dict[str, Any]:
    counts = np.bincount(labels * width + cells, minlength=len(dataset.classes) * width)
    rows = counts.reshape(len(dataset.classes), width).tolist()
    return dict(zip(dataset.classes, rows, strict=True))


def _missing(dataset: Dataset, values: Floats) -> dict[str, int]:
    counts = np.bincount(dataset.labels[np.isnan(values)], minlength=len(dataset.classes))
    return dict(zip(dataset.classes, counts.tolist(), strict=True))


def _levels(dataset: Dataset, values: list[str | None]) -> dict[str, Any]:
    levels, codes = code_levels(values)
    present = codes[~np.isnan(codes)].astype(np.intp)
    shown = np.argsort(-np.bincount(present), kind="stable")[:SHOWN_LEVELS]
    places = np.full(len(levels), len(shown))
    places[shown] = np.arange(len(shown))
    width = len(shown) + (len(levels) > len(shown))
    return {
        "distinct": len(levels),
        "missing": _missing(dataset, codes),
        "levels": [levels[code] for code in shown],
        "counts": _by_class(dataset, places[present], dataset.labels[~np.isnan(codes)], width),
    }


def _spread(dataset: Dataset, values: Floats) -> dict[str, Any]:
    present, labels = values[~np.isnan(values)], dataset.labels[~np.isnan(values)]
    distinct = np.unique(present)
    # Sums are taken of halves, or of shares, so that values near the largest float do not overflow.
    if len(distinct) > BINS:
        edges = 2 * np.linspace(*_without_long_tails(present / 2), BINS + 1)
    else:
        edges = np.concatenate([distinct, distinct[-1:]])
    bins = np.searchsorted(edges[1:-1], present, side="right")
    summary = {}
    for code in np.unique(labels):
        own = present[labels == code]
        quantiles = (2 * np.quantile(own / 2, list(QUANTILES.values()))).tolist()
        mean = float((own / len(own)).sum())
        summary[dataset.classes[code]] = dict(zip(QUANTILES, quantiles, strict=True), mean=mean)
    return {
        "distinct": len(distinct),
        "missing": _missing(dataset, values),
        "edges": list(map(float, edges)),
        "counts": _by_class(dataset, bins, labels, max(0, len(edges) - 1)),
        "summary": summary,
    }


def _without_long_tails(values: Floats) -> tuple[float, float]:
    """The range to draw. A few far values would squeeze all the others into one bin."""
    least, low, high, most = np.quantile(values, [0, TAIL, 1 - TAIL, 1]).tolist()
    bulk = (high - low) or np.inf
    return low if low - least > bulk else least, high if most - high > bulk else most


def top_words(dataset: Dataset, name: str) -> dict[str, list[dict[str, Any]]]:
    """The words that mark each class out, by the z-score of their log odds against the rest."""
    size = dataset.table.size
    counted = TermCounts(Analyser(name, "word"), dataset.table.values[name], 1 + (size > 100))
    owners = np.repeat(dataset.labels.astype(np.int64), np.diff(counted.starts))
    width = max(1, len(counted.terms))
    pairs, inside = np.unique(owners * width + counted.numbers, return_counts=True)
    classes, terms = np.divmod(pairs, width)
    own = np.bincount(dataset.labels)[classes]
    outside = counted.frequencies[terms] - inside
    # Documents with and without the word, in the class and outside it, each plus a half.
    table = np.stack([inside, own - inside, outside, size - own - outside]) + 0.5
    log_odds = np.log(table[0] * table[3] / (table[1] * table[2]))
    scores = log_odds / np.sqrt((1 / table).sum(axis=0))
    is_mark = np.array([unicodedata.category(term[0])[0] == "P" for term in counted.terms], bool)
    scores[is_mark[terms]] = 0
    words = {}
    bounds = np.searchsorted(classes, np.arange(len(dataset.classes) + 1))
    for label, start, end in zip(dataset.classes, bounds, bounds[1:], strict=False):
        best = start + np.argsort(-scores[start:end], kind="stable")[:SHOWN_WORDS]
        words[label] = [
            {"word": counted.terms[terms[at]], "rows": int(inside[at]), "score": float(scores[at])}
            for at in best[scores[best] > 0]
        ]
    return words


def duplicates(dataset: Dataset) -> dict[str, Any]:
    """Documents with the same text, but for case and spacing. Equal table rows are no copies."""
    texts = [dataset.table.values[c.name] for c in dataset.table.columns if c.kind == "text"]
    positions = defaultdict(list)
    for position, cells in enumerate(zip(*texts, strict=True)):
        if any(cells):
            positions[tuple(" ".join(normalise(cell).split()) for cell in cells)].append(position)
    repeated = [(rows, np.unique(dataset.labels[rows])) for rows in positions.values() if rows[1:]]
    repeated.sort(key=lambda found: (-len(found[1]), -len(found[0])))
    return {
        "texts": len(repeated),
        "copies": sum(len(rows) - 1 for rows, _ in repeated),
        "conflicting": sum(len(labels) > 1 for _, labels in repeated),
        "examples": [
            {
                "text": " ".join(cells[rows[0]] for cells in texts)[:SHOWN_CHARACTERS],
                "count": len(rows),
                "rows": dataset.row_ids[rows[:SHOWN_COPIES]].tolist(),
                "labels": [dataset.classes[code] for code in labels],
            }
            for rows, labels in repeated[:SHOWN_COPIES]
        ],
    }


def scatter(dataset: Dataset, x: Column, y: Column, size: int) -> list[dict[str, Any]]:
    """A seeded sample of the rows that have both values."""
    xs, ys = (dataset.table.values[column.name] for column in (x, y))
    every = np.arange(dataset.table.size)
    complete = every[
        ~np.isnan(_numbers(dataset, x, every)) & ~np.isnan(_numbers(dataset, y, every))
    ]
    return [
        {
            "row": int(dataset.row_ids[row]),
            "label": dataset.classes[dataset.labels[row]],
            "x": xs[row],
            "y": ys[row],
        }
        for row in np.sort(np.random.default_rng(0).permutation(complete)[:size])
    ]
