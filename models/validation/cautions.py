"""What a person should know before trusting a version."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from models.arrays import Integers
from models.profile import giveaways
from models.spec import ValidationSpec
from models.table import Dataset
from models.validation.copies import units
from models.validation.splits import Split

OVERFITTING_GAP = 0.1
NAMED_CLASSES = 10


def about_data(dataset: Dataset, fingerprints: Integers) -> Iterator[str]:
    if copies := len(fingerprints) - (units(fingerprints).max() + 1):
        yield (
            f"{copies:,} rows are copies of another row's text. Copies stay together in folds and "
            "samples, so they do not flatter the held-out figures."
        )
    for column in giveaways(dataset):
        yield (
            f"The column {column!r} alone gives the label away. If it will not be known when "
            "predicting, leave it out of columns."
        )


def about_splits(dataset: Dataset, asked: ValidationSpec, splits: Sequence[Split]) -> Iterator[str]:
    if asked.method == "cv" and len(splits) < asked.folds:
        yield (
            f"There are too few distinct rows, groups or times for {asked.folds} folds, so "
            f"{len(splits)} folds were used."
        )
    if dataset.times is not None and (undated := int(np.isnan(dataset.times).sum())):
        yield (
            f"{undated:,} rows have no value in {asked.time_column!r}. The model is trained on "
            "them, but validation leaves them out."
        )
    least = max(len(splits), 2) if asked.method == "cv" else 5
    sizes = zip(dataset.classes, np.bincount(dataset.labels), strict=True)
    if rare := [f"{name!r} ({size})" for name, size in sizes if size < least]:
        more = f" and {len(rare) - NAMED_CLASSES} more" if len(rare) > NAMED_CLASSES else ""
        yield (
            f"Some classes have fewer than {least} rows, so their figures are rough: "
            f"{', '.join(rare[:NAMED_CLASSES])}{more}."
        )


def about_results(metrics: dict[str, Any]) -> Iterator[str]:
    accuracy, training = metrics["accuracy"], metrics["training_accuracy"]
    low, high = metrics["intervals"]["accuracy"]
    if low <= metrics["baseline_accuracy"]:
        yield (
            f"The model is not clearly better than the baseline: its held-out accuracy is "
            f"{accuracy:.3f}, and always answering the commonest class gets "
            f"{metrics['baseline_accuracy']:.3f}."
        )
    if training > max(accuracy + OVERFITTING_GAP, high):
        yield (
            f"The model overfits: its accuracy is {training:.3f} on its training rows and "
            f"{accuracy:.3f} on held-out ones. Expect the second; more rows would narrow the gap."
        )
