"""Class shares of a batch, corrected for the classifier's errors.

A batch's mean posterior is a mixture of the mean posteriors of each true class, which held-out rows
reveal; solving for the mixture gives the shares (Bella and others, 2010). This holds however the
shares have shifted since training, provided that each class's documents look as they did.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import nnls

from models.arrays import Floats
from models.validation.metrics import Z
from models.validation.record import Record

INSISTENCE = 1e3  # how much more it matters that shares sum to one than that they fit
LEAST_SEPARATION = 1e-9


class ShareEstimator:
    def __init__(self, record: Record, classes: Sequence[str]) -> None:
        self.classes, self.labels = classes, record.held_labels
        self.sizes = np.bincount(self.labels, minlength=len(classes))
        means = np.zeros((len(classes), len(classes)))
        np.add.at(means, self.labels, record.posteriors)
        # A class that was never held out is taken at its word.
        self.means = np.where(
            self.sizes[:, None], means / np.maximum(self.sizes, 1)[:, None], np.eye(len(classes))
        )
        inverse = np.linalg.pinv(self.means + LEAST_SEPARATION * np.eye(len(classes)), rtol=0)
        # How far the estimate from a single document strays: by true class, for each share.
        self.variances = np.zeros_like(self.means)
        np.add.at(
            self.variances,
            self.labels,
            ((record.posteriors - self.means[self.labels]) @ inverse) ** 2,
        )
        self.variances /= np.maximum(self.sizes - 1, 1)[:, None]
        self.separated = np.linalg.matrix_rank(self.means, 1e-6) == len(classes)

    def estimate(
        self, posterior_sums: Floats, predicted_counts: Floats
    ) -> dict[str, dict[str, Any]]:
        """From a batch's posteriors summed by class, and how often each class was predicted."""
        size = int(predicted_counts.sum())
        mixture = np.vstack([self.means.T, np.full(len(self.classes), INSISTENCE)])
        shares = nnls(mixture, np.append(posterior_sums / size, INSISTENCE))[0]
        shares /= shares.sum()
        # The batch's documents stray, and so did the held-out ones that gave the means.
        padded = (shares * size + 1 / len(shares)) / (size + 1)
        weights = padded / size + padded**2 / np.maximum(self.sizes, 1)
        margins = Z * np.sqrt(weights @ self.variances) if self.separated else np.ones(len(shares))
        return {
            name: {
                "share": float(share),
                "interval": [float(max(0, share - margin)), float(min(1, share + margin))],
                "predicted_share": int(count) / size,
            }
            for name, share, margin, count in zip(
                self.classes, shares, margins, predicted_counts, strict=True
            )
        }
