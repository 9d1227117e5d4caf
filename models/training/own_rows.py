"""How a model does on the rows that it was fitted to."""

from dataclasses import replace
from typing import Any

import numpy as np

from models.arrays import Integers
from models.blend import Blend, blank_rows
from models.classifiers.base import Fit, Sample
from models.features.matrix import Features
from models.model import Model
from models.parallel import run_each
from models.validation.metrics import confusion

SCORED_AT_ONCE = 4096


def figures(model: Model, fits: list[Fit], sample: Sample) -> dict[str, Any]:
    labels, predicted = sample.labels, _predicted(model, fits, sample.features)
    counts = confusion(labels, predicted, len(model.classes))
    return {
        "training_rows": len(labels),
        "training_accuracy": float(np.mean(predicted == labels)),
        "training_confusion_matrix": {"classes": model.classes, "counts": counts.tolist()},
        "baseline_accuracy": float(np.bincount(labels).max() / len(labels)),
        "features": sample.features.width,
    }


def _predicted(model: Model, fits: list[Fit], features: Features) -> Integers:
    words = model.featuriser.word_blocks
    features = features if model.encoder else replace(features, vectors=None)
    if len(fits) == 1 and fits[0].outputs is not None:
        blank = blank_rows(features, words)
        return np.asarray(model.blend.probabilities_from([fits[0].outputs], blank).argmax(axis=1))
    starts = range(0, features.size, SCORED_AT_ONCE)
    pieces = [features.between(start, start + SCORED_AT_ONCE) for start in starts]
    calls = [(model.blend, piece, words) for piece in pieces]
    return np.concatenate(list(run_each(_most_probable, calls)))


def _most_probable(blend: Blend, features: Features, word_blocks: list[int]) -> Integers:
    return np.asarray(
        blend.probabilities(features, blank_rows(features, word_blocks)).argmax(axis=1)
    )
