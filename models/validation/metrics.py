"""How good a set of posteriors is. Undefined figures are None."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.arrays import Floats, Integers
from models.validation import curves

LEAST_PROBABILITY = 1e-6  # in log loss, where one zero would otherwise outweigh all other rows
Z = 1.959964  # intervals are at 95%
BOOTSTRAP_DRAWS = 200


def assess(
    probabilities: Floats, labels: Integers, classes: Sequence[str], units: Integers
) -> dict[str, Any]:
    """Every figure that posteriors and true classes give. Rows of a unit count as one draw."""
    predicted = probabilities.argmax(axis=1)
    counts = confusion(labels, predicted, len(classes))
    right, losses = (predicted == labels).astype(np.float64), log_losses(probabilities, labels)
    squared = brier_scores(probabilities, labels)
    confidence = probabilities[np.arange(len(labels)), predicted]
    reliability = curves.reliability(confidence, right)
    areas = [curves.areas(column, labels == k) for k, column in enumerate(probabilities.T)]
    defined = [area for area, _ in areas if area is not None]
    return {
        "rows": len(labels),
        "accuracy": float(right.mean()),
        "misclassification_rate": float(1 - right.mean()),
        "macro_f1": macro_f1(labels, predicted),
        "kappa": _kappa(counts),
        "log_loss": float(losses.mean()),
        "brier": float(squared.mean()),
        "ece": sum(b["rows"] * abs(b["accuracy"] - b["confidence"]) for b in reliability)
        / len(labels),
        "roc_auc": float(np.mean(defined)) if defined else None,
        "mean_confidence": float(confidence.mean()),
        "baseline_accuracy": float(counts.sum(axis=1).max() / len(labels)),
        "intervals": {
            "accuracy": share_interval(right, units),
            "macro_f1": _macro_f1_interval(counts),
            "log_loss": _not_below_zero(mean_interval(losses, units)),
            "brier": _not_below_zero(mean_interval(squared, units)),
        },
        "per_class": {name: _class_figures(counts, k, *areas[k]) for k, name in enumerate(classes)},
        "confusion_matrix": {"classes": list(classes), "counts": counts.tolist()},
        "reliability": reliability,
        "accuracy_by_coverage": curves.accuracy_by_coverage(confidence, right),
    }


def headline(probabilities: Floats, labels: Integers) -> dict[str, Any]:
    predicted = probabilities.argmax(axis=1)
    return {
        "rows": len(labels),
        "accuracy": float(np.mean(predicted == labels)),
        "macro_f1": macro_f1(labels, predicted),
        "log_loss": float(log_losses(probabilities, labels).mean()),
    }


def confusion(labels: Integers, predicted: Integers, classes: int) -> Integers:
    cells = np.bincount(labels.astype(np.int64) * classes + predicted, minlength=classes**2)
    return cells.reshape(classes, classes)


def log_losses(probabilities: Floats, labels: Integers) -> Floats:
    given = probabilities[np.arange(len(labels)), labels].astype(np.float64)
    return -np.log(np.maximum(given, LEAST_PROBABILITY))


def brier_scores(probabilities: Floats, labels: Integers) -> Floats:
    """Summed over the classes; for two classes, just one's, as is the custom."""
    given = probabilities[np.arange(len(labels)), labels]
    total = np.einsum("ik,ik->i", probabilities, probabilities, dtype=np.float64) - 2.0 * given + 1
    return np.asarray(np.maximum(total, 0) / (2 if probabilities.shape[1] == 2 else 1))


def macro_f1(labels: Integers, predicted: Integers, counts: Floats | None = None) -> float:
    """Over the classes that are true of some row or predicted for one."""
    either = np.bincount(np.concatenate([labels, predicted]), _twice(counts))
    hit = labels == predicted
    hits = np.bincount(labels[hit], None if counts is None else counts[hit], len(either))
    return float(np.mean(2 * hits[either > 0] / either[either > 0]))


def _kappa(counts: Integers) -> float | None:
    """Cohen's."""
    shares = counts / counts.sum()
    by_chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((shares.trace() - by_chance) / (1 - by_chance)) if by_chance < 1 else None


def _twice(counts: Floats | None) -> Floats | None:
    return None if counts is None else np.tile(counts, 2)


def standard_error(values: Floats, units: Integers) -> float | None:
    """Of the values' mean, when the rows of a unit rise and fall together."""
    draws = np.count_nonzero(np.bincount(units))
    if draws < 2:
        return None
    deviations = np.bincount(units, values - values.mean())
    return float(np.sqrt(np.sum(deviations**2) * draws / (draws - 1)) / len(values))


def mean_interval(values: Floats, units: Integers) -> list[float] | None:
    error, mean = standard_error(values, units), float(values.mean())
    return None if error is None else [mean - Z * error, mean + Z * error]


def share_interval(hits: Floats, units: Integers) -> list[float]:
    """Wilson's interval, for as many independent rows as these are worth."""
    share, error = float(hits.mean()), standard_error(hits, units)
    size = share * (1 - share) / error**2 if error else np.count_nonzero(np.bincount(units))
    return wilson_interval(share, float(min(size, len(hits))))


def wilson_interval(share: float, size: float) -> list[float]:
    centre = (share + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * np.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return [float(max(0, centre - half)), float(min(1, centre + half))]


def _not_below_zero(interval: list[float] | None) -> list[float] | None:
    return interval and [max(0.0, interval[0]), interval[1]]


def _macro_f1_interval(counts: Integers) -> list[float]:
    labels, predicted = np.nonzero(counts)
    filled = counts[labels, predicted]
    draws = np.random.default_rng(0).multinomial(
        filled.sum(), filled / filled.sum(), BOOTSTRAP_DRAWS
    )
    scores = [macro_f1(labels, predicted, draw) for draw in draws.astype(np.float64)]
    return [float(end) for end in np.quantile(scores, [0.025, 0.975])]


def _class_figures(
    counts: Integers, k: int, roc_auc: float | None, average_precision: float | None
) -> dict[str, Any]:
    hits, true, predicted = int(counts[k, k]), int(counts[k].sum()), int(counts[:, k].sum())
    return {
        "support": true,
        "precision": hits / predicted if predicted else None,
        "recall": hits / true if true else None,
        "f1": 2 * hits / (true + predicted) if true + predicted else None,
        "roc_auc": roc_auc,
        "average_precision": average_precision,
    }
