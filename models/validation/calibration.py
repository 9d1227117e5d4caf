"""Blending and calibration in one fit: weights on members' log posteriors, and a bias a class.

Weights are never negative. With all at zero the answer is the priors, which is where noise ends up.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Booleans, Floats, Integers

LEAST_ROWS_TO_CALIBRATE = 30
# Rows times classes that are enough to find one temperature, and to find every weight and bias.
TEMPERING_CELLS, CALIBRATING_CELLS = 200_000, 10_000_000
SOFTENING = 0.01  # of a class's prior
# Weak pulls, as standard deviations: towards an even blend of unchanged confidence, and no bias.
WEIGHT_SPREAD, BIAS_SPREAD = 1.0, 0.2
LEAST_WEIGHT = 0.01  # the strongest member keeps this much, so that classes are still ranked
MOST_STEPS = 50
# A Newton step that promises less than this, in loss a row, lands close enough to be the last.
SETTLED = 1e-4


class Calibrator(NamedTuple):
    weights: Floats
    offsets: Floats
    log_priors: Floats

    @classmethod
    def even(cls, members: int, priors: Floats) -> "Calibrator":
        """For members that no held-out row has weighed."""
        return cls(np.full(members, 1 / members), np.zeros(len(priors)), np.log(priors))

    @property
    def bias(self) -> Floats:
        return np.asarray(self.offsets + (1 - self.weights.sum()) * self.log_priors)

    def scores(self, members: Sequence[Floats]) -> Floats:
        total = np.zeros(members[0].shape)
        for weight, log_posteriors in zip(self.weights, members, strict=True):
            if weight:
                total += weight * log_posteriors
        return total


def calibrate(
    members: Sequence[Floats],
    labels: Integers,
    row_weights: Floats,
    priors: Floats,
    rows: Booleans,
    start: Calibrator | None = None,
    most_cells: int = CALIBRATING_CELLS,
) -> Calibrator:
    """Minimise the log loss of these rows, given each member's held-out log posteriors."""
    some = np.arange(len(labels)) % (1 + members[0].size // most_cells) == 0
    loss = _Loss(members, labels, row_weights, priors, rows & some if (rows & some).any() else rows)
    point = loss.centre if start is None else np.concatenate([start.weights, start.offsets])
    value, probabilities = loss.at(point)
    for _ in range(MOST_STEPS):
        gradient, hessian = loss.derivatives(point, probabilities)
        step = _bounded_step(gradient, hessian, point[: len(members)])
        settled = -gradient @ step < SETTLED * value
        while not settled and (trial := loss.at(point + step))[0] > value:
            step /= 2
            settled = np.abs(step).max() < 1e-9
        point = point + step
        if settled:
            break
        value, probabilities = trial
    weights = np.maximum(point[: len(members)], 0)
    weights[weights.argmax()] = max(weights.max(), LEAST_WEIGHT)
    return Calibrator(weights, point[len(members) :], loss.log_priors)


def temper(log_posteriors: Floats, labels: Integers, row_weights: Floats, priors: Floats) -> Floats:
    """These log posteriors at their best temperature."""
    every = np.ones(len(labels), bool)
    found = calibrate([log_posteriors], labels, row_weights, priors, every, None, TEMPERING_CELLS)
    (weight,) = found.weights.tolist()
    scores = weight * log_posteriors + ((1 - weight) * np.log(priors)).astype(np.float32)
    scores -= scores.max(axis=1, keepdims=True)
    return np.asarray(scores - np.log(np.exp(np.maximum(scores, -40)).sum(axis=1, keepdims=True)))


def _bounded_step(gradient: Floats, hessian: Floats, weights: Floats) -> Floats:
    """Newton's step, stopping at zero each weight that it would take below."""
    step, free = np.zeros(len(gradient)), np.ones(len(gradient), bool)
    while True:
        pull = gradient + hessian[:, ~free] @ step[~free]
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], -pull[free])
        reached = weights + step[: len(weights)]
        if reached.min() >= 0:
            return step
        worst = reached.argmin()
        step[worst], free[worst] = -weights[worst], False


class _Loss:
    def __init__(
        self,
        members: Sequence[Floats],
        labels: Integers,
        row_weights: Floats,
        priors: Floats,
        rows: Booleans,
    ) -> None:
        self.log_priors = np.log(priors)
        # A class that a member rules out stays ruled out, so such a row has nothing to teach.
        everyone = np.arange(len(labels))
        rows = rows & np.all([np.isfinite(member[everyone, labels]) for member in members], axis=0)
        self.evidence = np.stack([member[rows] for member in members]).astype(
            np.float32, copy=False
        )
        self.evidence -= self.log_priors.astype(np.float32)
        ruled_out = np.isinf(self.evidence)
        self.evidence[ruled_out] = 0
        self.floor = np.where(ruled_out.any(axis=0), np.float32(-np.inf), np.float32(0))
        self.truth = np.arange(rows.sum()), labels[rows]
        self.row_weights = row_weights[rows].astype(np.float32)
        count, classes = len(members), len(priors)
        self.centre = np.concatenate([np.full(count, 1 / count), np.zeros(classes)])
        self.stiffness = np.repeat([WEIGHT_SPREAD**-2, BIAS_SPREAD**-2], [count, classes])

    def at(self, point: Floats) -> tuple[float, Floats]:
        weights, offsets = np.split(point.astype(np.float32), [len(self.evidence)])
        scores = np.tensordot(weights, self.evidence, 1) + self.floor
        scores += offsets + self.log_priors.astype(np.float32)
        scores -= scores.max(axis=1, keepdims=True)
        true_scores = scores[self.truth]
        probabilities = np.exp(np.maximum(scores, -40, out=scores), out=scores)  # no denormals
        totals = probabilities.sum(axis=1)
        probabilities /= totals[:, None]
        loss = np.sum(self.row_weights * (np.log(totals) - true_scores), dtype=np.float64)
        return float(loss + self.stiffness @ (point - self.centre) ** 2 / 2), probabilities

    def derivatives(self, point: Floats, probabilities: Floats) -> tuple[Floats, Floats]:
        count, classes = len(self.evidence), probabilities.shape[1]
        weighted = probabilities * self.row_weights[:, None]
        centred = self.evidence - np.einsum("mik,ik->mi", self.evidence, probabilities)[..., None]
        expected = weighted.sum(axis=0, dtype=np.float64)
        for_weights = -centred[:, *self.truth] @ self.row_weights
        for_offsets = expected - np.bincount(self.truth[1], self.row_weights, classes)
        spread = centred * weighted
        across = np.ones(len(weighted), np.float32) @ spread
        among = spread.reshape(count, -1) @ centred.reshape(count, -1).T
        hessian = np.block(
            [[among, across], [across.T, np.diag(expected) - weighted.T @ probabilities]]
        )
        gradient = np.concatenate([for_weights, for_offsets])
        return gradient + self.stiffness * (point - self.centre), hessian + np.diag(self.stiffness)
