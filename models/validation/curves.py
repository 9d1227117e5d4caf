"""ROC, precision-recall, reliability and coverage curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.arrays import Booleans, Floats, Integers

RELIABILITY_BINS = 15
CURVE_POINTS = 100
COVERAGE_POINTS = 20


def areas(scores: Floats, positive: Booleans) -> tuple[float | None, float | None]:
    """One class against the rest: the area under its ROC curve, and its average precision."""
    hits, misses = np.sort(scores[positive]), np.sort(scores[~positive])
    if not len(hits) or not len(misses):
        return None, None
    below, not_above = np.searchsorted(misses, hits), np.searchsorted(misses, hits, "right")
    found = len(hits) - np.searchsorted(hits, hits)
    precisions = found / (found + len(misses) - below)
    return float((below + not_above).mean() / (2 * len(misses))), float(precisions.mean())


def threshold_curves(
    probabilities: Floats, labels: Integers, classes: Sequence[str]
) -> dict[str, dict[str, list[float]] | None]:
    """For each class against the rest, the ROC and precision-recall curves as parallel lists."""
    return {name: _one_class(probabilities[:, k], labels == k) for k, name in enumerate(classes)}


def _one_class(scores: Floats, positive: Booleans) -> dict[str, list[float]] | None:
    hits, misses = np.sort(scores[positive]), np.sort(scores[~positive])
    if not len(hits) or not len(misses):
        return None
    # Points are spread evenly along both axes.
    spread = np.linspace(0, 1, CURVE_POINTS // 2)
    picked = [side[np.rint(spread * (len(side) - 1)).astype(int)] for side in (hits, misses)]
    thresholds = np.unique(np.concatenate(picked))[::-1]
    found = len(hits) - np.searchsorted(hits, thresholds)
    false = len(misses) - np.searchsorted(misses, thresholds)
    return {
        "threshold": thresholds.tolist(),
        "recall": (found / len(hits)).tolist(),
        "false_positive_rate": (false / len(misses)).tolist(),
        "precision": (found / (found + false)).tolist(),
    }


def reliability(confidence: Floats, right: Floats) -> list[dict[str, Any]]:
    """Accuracy against confidence, in the equal bins that hold any row."""
    bins = np.clip(np.ceil(confidence * RELIABILITY_BINS).astype(int) - 1, 0, RELIABILITY_BINS - 1)
    rows, claimed, achieved = (np.bincount(bins, values) for values in (None, confidence, right))
    return [
        {
            "confidence": float(claimed[b] / rows[b]),
            "accuracy": float(achieved[b] / rows[b]),
            "rows": int(rows[b]),
        }
        for b in np.flatnonzero(rows)
    ]


def accuracy_by_coverage(confidence: Floats, right: Floats) -> list[dict[str, float]]:
    """What each `min_confidence` would answer, and how much of that would be right."""
    order = np.argsort(confidence)
    ascending, right_above = confidence[order], np.cumsum(right[order][::-1])[::-1]
    cuts = ascending[np.arange(COVERAGE_POINTS) * len(order) // COVERAGE_POINTS]
    return [
        {
            "min_confidence": float(ascending[first]),
            "coverage": float(1 - first / len(order)),
            "accuracy": float(right_above[first] / (len(order) - first)),
        }
        for first in np.unique(np.searchsorted(ascending, cuts))
    ]
