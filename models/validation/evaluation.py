"""Stored versions on other rows: one against the truth, or two against each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.arrays import Booleans, Floats, Integers
from models.model import Model
from models.table import Dataset, Table
from models.validation import copies, metrics
from models.validation.record import Record

SCORED_AT_ONCE = 2000
BEYOND_CHANCE = 2


def posteriors_of(model: Model, table: Table, classes: Sequence[str]) -> Floats:
    """With a column for each of `classes`, which include the model's."""
    batches = np.array_split(np.arange(table.size), 1 + table.size // SCORED_AT_ONCE)
    found = [model.predict(table.take(rows)).probabilities for rows in batches]
    return widened(np.concatenate(found), model.classes, classes)


def widened(posteriors: Floats, own: Sequence[str], classes: Sequence[str]) -> Floats:
    wide = np.zeros((len(posteriors), len(classes)))
    wide[:, positions(own, classes)] = posteriors
    return wide


def positions(names: Sequence[str], classes: Sequence[str]) -> Integers:
    """-1 for a name that is not among the classes."""
    where = {name: k for k, name in enumerate(classes)}
    return np.array([where.get(name, -1) for name in names], np.int32)


def trained_on(record: Record, dataset: Dataset, *, same_corpus: bool) -> Booleans:
    """The rows that are training rows, or copies of them."""
    of_text = copies.fingerprints(dataset.table)
    found = np.isin(copies.row_fingerprints(dataset, of_text), record.fingerprints)
    # Table rows also match by chance, about as often as the training rows match each other.
    bare, repeats = of_text == copies.NO_TEXT, np.unique(record.fingerprints, return_counts=True)[1]
    by_chance = repeats[repeats > 1].sum() / len(record.fingerprints)
    if bare.any() and found[bare].mean() <= BEYOND_CHANCE * by_chance:
        found &= ~bare
    return found | np.isin(dataset.row_ids, record.row_ids) if same_corpus else found


def difference(first: Floats, second: Floats, labels: Integers, units: Integers) -> dict[str, Any]:
    """The second's figures minus the first's, with intervals that pair them row by row."""
    right = [posteriors.argmax(axis=1) == labels for posteriors in (first, second)]
    changes = {
        "accuracy": right[1].astype(np.float64) - right[0],
        "log_loss": metrics.log_losses(second, labels) - metrics.log_losses(first, labels),
    }
    return {
        name: {"estimate": float(change.mean()), "interval": metrics.mean_interval(change, units)}
        for name, change in changes.items()
    } | {
        "only_first_right": int(np.sum(right[0] & ~right[1])),
        "only_second_right": int(np.sum(right[1] & ~right[0])),
    }


def is_gain(change: dict[str, Any]) -> bool:
    """Of a `difference`: clearly more accurate, or no less so and clearly lower in log loss."""
    accuracy, log_loss = change["accuracy"], change["log_loss"]
    if accuracy["interval"] is None:
        return False
    return bool(accuracy["interval"][0] > 0 or log_loss["interval"][1] < 0 <= accuracy["estimate"])


def suspects(record: Record) -> Integers:
    """The held-out rows whose label the model contradicts, the most strongly first."""
    given = record.posteriors[np.arange(len(record.held_rows)), record.held_labels]
    # The ratio beats the difference: a wrong label is usually one that the model rules out.
    doubt = record.posteriors.max(axis=1) / np.maximum(given, 1e-12)
    contradicted = np.flatnonzero(record.posteriors.argmax(axis=1) != record.held_labels)
    return contradicted[np.argsort(-doubt[contradicted], kind="stable")]
