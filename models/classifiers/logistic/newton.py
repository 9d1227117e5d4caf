"""Penalised logistic regression along a path of lambdas, by proximal Newton steps.

Minimises -sum(w_i loglik_i) / n + lambda ((1 - alpha) / 2 |b|^2 + alpha |b|_1) with a free
intercept. More than two classes get one coefficient vector each.
"""

from collections.abc import Iterator, Sequence
from math import ceil, log, prod
from typing import NamedTuple

import numpy as np

from models.arrays import Booleans, Floats, Integers
from models.classifiers.logistic.likelihood import Likelihood, Lines, Point
from models.classifiers.logistic.steps import (
    MAX_HESSIAN,
    ConjugateGradients,
    Coordinates,
    Direct,
    Penalty,
)
from models.features.matrix import Sparse

MIN_ALPHA = 0.001
MAX_STEPS, USUAL_STEPS = 50, 12
# While no score changes by more, the quadratic model holds and a last step needs no check.
TRUSTED_CHANGE = 0.5
# The search ends with a step that promises less than this share of the intercept-only loss.
ROUGH, EXACT, UNPENALISED = 1e-5, 1e-13, 1e-11


Stepper = Direct | ConjugateGradients | Coordinates


class Solution(NamedTuple):
    weights: Floats  # (features, classes), or for two classes (features, 1): class 1's log odds
    intercept: Floats
    converged: bool  # False when it had to stop, as with lambda 0 on separable data


def largest_lambda(
    matrix: Sparse, labels: Integers, weights: Floats, classes: int, alpha: float
) -> float:
    """The smallest lambda that zeroes every coefficient, with alpha floored at 0.001."""
    shares = weights / len(labels)
    residuals = np.outer(shares, np.bincount(labels, shares, classes))
    residuals[np.arange(len(labels)), labels] -= shares
    if classes == 2:
        residuals = residuals[:, 1:].copy()
    gradient = Lines.of(matrix).scatter(residuals, matrix.width)
    return float(max(gradient.max(initial=0), -gradient.min(initial=0))) / max(alpha, MIN_ALPHA)


def solve_path(
    matrix: Sparse,
    labels: Integers,
    weights: Floats,
    classes: int,
    alpha: float,
    lambdas: Sequence[float],
    *,
    exact: bool,
) -> Iterator[Solution]:
    """A solution for each of the decreasing lambdas, each started from those before it.

    Without `exact` they are close enough to compare held-out scores, and several times cheaper.
    """
    if not any(lambdas):
        alpha = 0.0
    largest = reached = largest_lambda(matrix, labels, weights, classes, alpha)
    # Without a ridge term, iterative searches are slow to settle the last digits.
    passes = 400 if exact and (alpha > 0 or not all(lambdas)) else 30
    narrow = _is_narrow(matrix, 1 if classes == 2 else classes, passes)
    stepper = Direct if narrow else Coordinates if alpha else ConjugateGradients
    likelihood = Likelihood(matrix, labels, weights, by_columns=stepper is Coordinates)
    search = _Search(likelihood, stepper(likelihood), classes, alpha)
    for strength in map(float, lambdas):
        if largest == 0 or (strength >= largest and alpha >= MIN_ALPHA):
            yield search.solution(converged=True)
        elif strength == 0 and alpha > 0:
            yield from solve_path(matrix, labels, weights, classes, 0.0, [0.0], exact=exact)
        else:
            for stone in _stepping_stones(reached, max(strength, 1e-7 * largest), alpha):
                search.move_to(stone, 10 * ROUGH)
            tolerance = (EXACT if strength else UNPENALISED) if exact else ROUGH
            yield search.solution(converged=search.move_to(strength, tolerance))
            reached = min(strength, largest)


def _stepping_stones(high: float, low: float, alpha: float) -> list[float]:
    """Lambdas strictly between two, so close that each solution is a good start for the next."""
    if not high > low:
        return []
    gaps = ceil(log(high / low) / log(2 if alpha else 10))
    return [high * (low / high) ** (gap / gaps) for gap in range(1, gaps)]


def _is_narrow(matrix: Sparse, outputs: int, passes: int) -> bool:
    """Whether building and factoring the Hessian is as cheap as so many passes over the data."""
    size, lengths = (matrix.width + 1) * outputs, np.diff(matrix.starts) + 1.0
    direct = lengths @ lengths * outputs**2 / 4 + size**3 / 10
    return bool(size <= MAX_HESSIAN and direct <= 1e6 + passes * (lengths + 10).sum() * outputs)


class _Search:
    """The state that one lambda hands to the next.

    A matrix stored by columns is used in part: a column joins when its gradient nears the lasso
    threshold, and every solution is checked against those left out.
    """

    def __init__(self, likelihood: Likelihood, stepper: Stepper, classes: int, alpha: float):
        self.likelihood, self.stepper, self.alpha = likelihood, stepper, alpha
        self.columns = np.arange(self.likelihood.width)
        if self.likelihood.by_columns:
            lines = self.likelihood.lines
            # No residual exceeds its row's share, which bounds each column's gradient for good.
            absolute = lines._replace(values=np.abs(lines.values))
            self.ceilings = absolute.gather(self.likelihood.shares[:, None])[:, 0]
            self.columns = self.columns[:1]
            self.likelihood.lines = lines._replace(used=self.columns)
            self.pulls: Floats = np.empty(0)
        priors = np.log(np.bincount(likelihood.labels, likelihood.shares, classes))
        self.coefficients: Floats = np.zeros((len(self.columns), 1 if classes == 2 else classes))
        self.coefficients[0] = priors[1] - priors[0] if classes == 2 else priors - priors.mean()
        self.point = self.likelihood.at(self.coefficients)
        self.null_loss = self.point.loss
        self.trail: dict[float, Floats] = {}  # the last few solutions, by log lambda

    def solution(self, *, converged: bool) -> Solution:
        coefficients = self.coefficients
        if coefficients.shape[1] > 1 and self.alpha == 1:
            # With an even number of classes any shift between the middle two is as good.
            coefficients = coefficients.copy()
            coefficients[1:] -= np.median(coefficients[1:], axis=1, keepdims=True)
        full = np.zeros((self.likelihood.width, coefficients.shape[1]))
        full[self.columns] = coefficients
        return Solution(full[1:], full[0], converged)

    def move_to(self, strength: float, tolerance: float) -> bool:
        """Solve for this lambda. True if it reached the minimum."""
        penalty = Penalty(strength * self.alpha, strength * (1 - self.alpha))
        if self.likelihood.by_columns:
            if not len(self.pulls):
                self._measure_pulls(penalty)
            self._admit(self.pulls > 0.8 * penalty.lasso)
        self._foresee(strength, penalty)
        while True:  # each round admits more columns, and there are rarely two
            converged = self._descend(penalty, tolerance * self.null_loss)
            if not self.likelihood.by_columns:
                break
            self._measure_pulls(penalty)
            if not (converged and self._admit(self.pulls > penalty.lasso)):
                break
            self.point = self.likelihood.at(self.coefficients)
        if strength:
            self.trail[log(strength)] = self.coefficients
            self.trail = dict(list(self.trail.items())[-(2 if self.alpha else 3) :])
        return converged

    def _measure_pulls(self, penalty: Penalty) -> None:
        """The steepest gradient of each unused column that might soon leave zero."""
        self.ceilings[self.columns] = 0
        candidates = np.flatnonzero(self.ceilings > penalty.lasso)
        self.pulls = np.zeros(self.likelihood.width)
        residuals = self.likelihood.residuals(self.point)
        for part in np.array_split(candidates, 1 + len(candidates) // 8192):
            gradient = self.likelihood.lines._replace(used=part).gather(residuals)
            self.pulls[part] = np.abs(gradient).max(axis=1)

    def _admit(self, wanted: Booleans) -> bool:
        """Bring unused columns into use, with coefficients of zero. False if there are none."""
        new = np.flatnonzero(wanted)
        self.pulls[new] = 0
        self.columns = np.concatenate([self.columns, new])
        self.likelihood.lines = self.likelihood.lines._replace(used=self.columns)
        self.coefficients = self._padded(self.coefficients)
        return len(new) > 0

    def _padded(self, coefficients: Floats) -> Floats:
        missing = np.zeros((len(self.columns) - len(coefficients), coefficients.shape[1]))
        return np.vstack([coefficients, missing])

    def _foresee(self, strength: float, penalty: Penalty) -> None:
        """Extend the path by a polynomial in log lambda, unless staying put is better."""
        if strength and len(self.trail) > 1:
            guess = np.zeros_like(self.coefficients)
            for knot, solution in self.trail.items():
                others = [other for other in self.trail if other != knot]
                factor = prod((log(strength) - other) / (knot - other) for other in others)
                guess[: len(solution)] += factor * solution
            if penalty.lasso:
                guess[1:][guess[1:] * self.coefficients[1:] <= 0] = 0
            point = self.likelihood.at(guess)
            if _objective(point, penalty) <= _objective(self.point, penalty):
                self.point = point
                return
        self.point = self.likelihood.at(self.coefficients)

    def _descend(self, penalty: Penalty, tolerance: float) -> bool:
        """Take Newton steps over the columns in use. True if they reached the minimum."""
        likelihood, last_promise = self.likelihood, np.inf
        for taken in range(MAX_STEPS):
            if taken == USUAL_STEPS and isinstance(self.stepper, Coordinates):
                self.stepper.is_crawling = True
            start = self.coefficients = self.point.coefficients
            if not any(penalty) and self.point.loss < 0.01 * likelihood.shares.min():
                return False  # every row is on its own side: the data are separable
            gradient = likelihood.column_sums(likelihood.residuals(self.point))
            gradient[1:] += penalty.ridge * start[1:]
            step = self.stepper.step(self.point, gradient, penalty, tolerance / 10)
            if step.shape[1] > 1:  # keep centred what the penalty leaves free to be
                shared = step[:1] if penalty.lasso else step
                shared -= shared.mean(axis=1, keepdims=True)
            growth = (np.abs(start + step) - np.abs(start))[1:].sum()
            promise = -float(np.vdot(gradient, step) + penalty.lasso * growth)
            if abs(promise) <= tolerance:
                if np.abs(likelihood.scores(step)).max() < TRUSTED_CHANGE:
                    self.coefficients = start + step
                    return True
                # Unpenalised scores that move while the loss does not are bound for infinity.
                self._advance(step, penalty, promise)
                return any(penalty)
            if not (promise > 0 and self._advance(step, penalty, promise)):
                return False
            if isinstance(self.stepper, Direct) and promise > 0.02 * last_promise:
                self.stepper.hessian = None  # too old to give fast convergence
            last_promise = promise
        return False

    def _advance(self, step: Floats, penalty: Penalty, promise: float) -> bool:
        """Halve the step until it keeps some of its promise. False if it never does."""
        objective = _objective(self.point, penalty) + 1e-14 * self.null_loss
        for length in 0.5 ** np.arange(30):
            point = self.likelihood.at(self.point.coefficients + length * step)
            if _objective(point, penalty) <= objective - 0.01 * length * promise:
                self.point, self.coefficients = point, point.coefficients
                return True
        return False


def _objective(point: Point, penalty: Penalty) -> float:
    return point.loss + penalty.of(point.coefficients)
