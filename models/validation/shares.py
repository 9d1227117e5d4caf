"""Class shares of a batch, corrected for the classifier's errors on held-out rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import nnls

from models.arrays import Floats
from models.validation.metrics import Z, standard_error
from models.validation.record import Record

INSISTENCE = 1e3  # how much more it matters that shares sum to one than that they fit
LEAST_SEPARATION = 1e-9
# The version that scores a batch is not the folds' models. The variance that this adds, as a share
# of that of the held-out errors: the most that small samples of real corpora have shown.
REFIT_SHIFT = 0.5


class Estimator(ABC):
    def __init__(self, record: Record, classes: Sequence[str]) -> None:
        self.record, self.classes = record, classes

    def estimate(
        self, posterior_sums: Floats, predicted_counts: Floats
    ) -> dict[str, dict[str, Any]]:
        """From a batch's posteriors summed by class, and how often each class was predicted."""
        size = int(predicted_counts.sum())
        shares, errors = self._corrected(posterior_sums / size, size)
        return {
            name: {
                "share": float(share),
                "interval": [float(max(0, share - margin)), float(min(1, share + margin))],
                "predicted_share": int(count) / size,
            }
            for name, share, margin, count in zip(
                self.classes, shares, Z * errors, predicted_counts, strict=True
            )
        }

    @abstractmethod
    def _corrected(self, means: Floats, size: int) -> tuple[Floats, Floats]:
        """The shares and their standard errors, given the mean posteriors of so many rows."""


class Mixture(Estimator):
    """A batch's mean posterior is a mixture of those of each true class (Bella and others, 2010).

    This holds however the shares have shifted, if each class's documents look as they did.
    """

    def __init__(self, record: Record, classes: Sequence[str]) -> None:
        super().__init__(record, classes)
        labels, identity = record.held_labels, np.eye(len(classes))
        self.sizes = np.bincount(labels, minlength=len(classes))[:, None]
        sums = np.zeros_like(identity)
        np.add.at(sums, labels, record.posteriors)
        # A class that was never held out is taken at its word.
        self.means = np.where(self.sizes, sums / np.maximum(self.sizes, 1), identity)
        inverse = np.linalg.pinv(self.means + LEAST_SEPARATION * identity, rtol=0)
        # How far the estimate from a single document strays: by true class, for each share.
        self.variances = np.zeros_like(identity)
        np.add.at(self.variances, labels, ((record.posteriors - self.means[labels]) @ inverse) ** 2)
        self.variances /= np.maximum(self.sizes - 1, 1)
        self.separated = np.linalg.matrix_rank(self.means, 1e-6) == len(classes)

    def _corrected(self, means: Floats, size: int) -> tuple[Floats, Floats]:
        mixture = np.vstack([self.means.T, np.full(len(means), INSISTENCE)])
        shares = nnls(mixture, np.append(means, INSISTENCE))[0]
        shares /= shares.sum()
        # The batch's documents stray, and so did the held-out ones that gave the means.
        padded = (shares * size + 1 / len(shares)) / (size + 1)
        weights = padded / size + (1 + REFIT_SHIFT) * padded**2 / np.maximum(self.sizes[:, 0], 1)
        return shares, np.sqrt(weights @ self.variances) if self.separated else np.ones(len(shares))


class RandomSample(Estimator):
    """The held-out rows' own shares, moved by how the batch's posteriors differ from theirs.

    That is prediction-powered inference with a tuned weight (Angelopoulos and others, 2023). It is
    far more precise for a weak classifier, but only if both were drawn from one population.
    """

    def _corrected(self, means: Floats, size: int) -> tuple[Floats, Floats]:
        found = np.array([self._one_class(k, mean, size) for k, mean in enumerate(means)])
        shares = np.maximum(found[:, 0], 0)
        return shares / shares.sum(), found[:, 1]

    def _one_class(self, k: int, mean: float, size: int) -> tuple[float, float]:
        record = self.record
        own, truth = record.posteriors[:, k].astype(np.float64), 1.0 * (record.held_labels == k)
        shift = REFIT_SHIFT * np.var(truth - own)
        covariance = np.mean((own - own.mean()) * truth)
        weight = max(covariance, 0) / (own.var() + shift + LEAST_SEPARATION)
        error = standard_error(truth - weight * own, record.units[record.held_rows])
        # One more miss is allowed for, or a class that was never missed would seem certain.
        sampling = (1 if error is None else error**2 + len(own) ** -2) * (1 + len(own) / size)
        variance = sampling + weight**2 * shift / len(own)
        return truth.mean() + weight * (mean - own.mean()), np.sqrt(variance)


def estimator(record: Record, classes: Sequence[str], *, random_sample: bool) -> Estimator:
    return (RandomSample if random_sample else Mixture)(record, classes)
