"""Three ways to find a Newton step: the minimum of the loss's quadratic model plus the penalty.

Each takes the gradient of the loss and ridge terms together, and a gain in the objective that is
too small to be worth working for.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, pinvh

from models.arrays import Floats, Integers, vector_kernel
from models.classifiers.logistic.likelihood import Likelihood, Lines, Point

# A search stops when as many iterations again, at its present pace, would add less than this
# share to the gain so far.
FORCING = 0.03
MAX_ITERATIONS = 200
MAX_HESSIAN = 2000  # rows: 32 MB
MAX_PRODUCTS = 2e9  # to build one from sparse columns: a few seconds
# Every few sweeps, leap to a mix of the latest iterates. Correlated columns need a long memory.
ANDERSON_SWEEPS, ANDERSON_MEMORY = 5, 40


class Penalty(NamedTuple):
    lasso: float
    ridge: float

    def of(self, coefficients: Floats) -> float:
        weights = coefficients[1:]
        return float(
            self.lasso * np.abs(weights).sum() + self.ridge / 2 * np.vdot(weights, weights)
        )


class Direct:
    """For narrow problems: holds the whole Hessian, so correlated columns do not slow it."""

    def __init__(self, likelihood: Likelihood):
        self.likelihood = likelihood
        self.hessian: Floats | None = None  # kept for later steps until it is set to None
        self.built_at = 0.0

    def step(self, point: Point, gradient: Floats, penalty: Penalty, negligible: float) -> Floats:
        if self.hessian is None or sum(penalty) <= self.built_at / 8:
            self.hessian, self.built_at = self.likelihood.hessian(point), sum(penalty)
        shape, gradient = gradient.shape, gradient.ravel()
        if not any(penalty):
            # Columns that are collinear but for float32 rounding must count as collinear.
            diagonal = self.hessian.diagonal()
            scale = (diagonal > 0) / np.sqrt(diagonal + 1e-100)
            inverse = pinvh(self.hessian * scale * scale[:, None], rtol=1e-13, check_finite=False)
            return np.reshape(-scale * (inverse @ (scale * gradient)), shape)
        penalised = np.arange(len(gradient)) >= shape[1]
        hessian = self.hessian.copy()
        # The damping lets a singular matrix be factored, and does not move the optimum.
        np.fill_diagonal(
            hessian, hessian.diagonal() * (1 + 1e-10) + penalty.ridge * penalised + 1e-30
        )
        if not penalty.lasso:
            return -_solve(hessian, gradient).reshape(shape)
        start = point.coefficients.ravel()
        end = _lasso(hessian, gradient.copy(), start.copy(), penalty.lasso * penalised, negligible)
        return (end - start).reshape(shape)


def _solve(matrix: Floats, vector: Floats) -> Floats:
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, vector, check_finite=False))


def _lasso(hessian: Floats, slope: Floats, at: Floats, lasso: Floats, negligible: float) -> Floats:
    """Coordinate descent finds which coefficients are zero; a linear solve places the others."""
    for _ in range(MAX_ITERATIONS):
        if _sweep_hessian(hessian, slope, at, lasso, negligible * 1e-3):
            break
        free = np.flatnonzero((at != 0) | (lasso == 0))
        rows = hessian[free]
        move = _within_signs(rows[:, free], slope[free], at[free], lasso[free])
        at[free] += move
        slope += move @ rows
    return at


def _within_signs(hessian: Floats, slope: Floats, at: Floats, lasso: Floats) -> Floats:
    """A move to the minimum, but a coefficient that reaches zero on the way stays there."""
    factor = cho_factor(hessian, lower=True, check_finite=False)
    ahead = -cho_solve(factor, slope + lasso * np.sign(at), check_finite=False)
    end, held = at.copy(), np.empty((0, len(at)))
    while len(crossing := np.flatnonzero((lasso > 0) & (end * (end + ahead) < 0))):
        first = crossing[np.argmax(ahead[crossing] / -end[crossing])]
        # How the others respond when this one is moved: its column of the remaining inverse.
        response = cho_solve(factor, np.eye(1, len(at), first)[0], check_finite=False)
        response -= held[:, first] @ held
        response[(end == 0) & (lasso > 0)] = 0
        share = -end[first] / ahead[first]
        end += share * ahead
        end[first] = 0
        if not response[first] > 0:  # rounding has caught up; the caller factors afresh
            return end - at
        ahead = (1 - share) * (ahead - ahead[first] / response[first] * response)
        ahead[first] = 0
        held = np.vstack([held, response / np.sqrt(response[first])])
    return np.asarray(end + ahead - at)


@vector_kernel
def _sweep_hessian(
    hessian: Floats, slope: Floats, at: Floats, lasso: Floats, negligible: float
) -> bool:
    """Update `at` and its `slope` by a few sweeps. True if it was at the minimum already."""
    for sweep in range(30):
        gain = 0.0
        for j in range(len(at)):
            pull = hessian[j, j] * at[j] - slope[j]
            move = np.sign(pull) * max(abs(pull) - lasso[j], 0.0) / hessian[j, j] - at[j]
            if move != 0:
                at[j] += move
                gain += hessian[j, j] * move * move
                for other in range(len(at)):
                    slope[other] += move * hessian[j, other]
        if gain <= negligible:
            return sweep == 0
    return False


class ConjugateGradients:
    """For wide problems with no lasso term, preconditioned by centring and scaling each column."""

    def __init__(self, likelihood: Likelihood):
        self.likelihood = likelihood
        self.squares = likelihood.lines._replace(values=np.square(likelihood.lines.values))

    def step(self, point: Point, gradient: Floats, penalty: Penalty, negligible: float) -> Floats:
        likelihood, probabilities = self.likelihood, point.probabilities
        variances = likelihood.shares[:, None] * (probabilities * (1 - probabilities) + 1e-10)
        sums = likelihood.column_sums(variances)
        means = sums[1:] / sums[0]
        diagonal = self.squares.scatter(variances, likelihood.width)
        del variances  # as large as the probabilities
        diagonal[1:] += penalty.ridge + 1e-30 - (1 - 1e-6) * means * sums[1:]

        def precondition(residual: Floats) -> Floats:
            scaled = residual.copy()
            scaled[1:] -= means * residual[0]
            scaled /= diagonal
            scaled[0] -= np.einsum("jk,jk->k", means, scaled[1:])
            if scaled.shape[1] > 1:  # a shift of every class together changes no probability
                scaled -= scaled.mean(axis=1, keepdims=True)
            return scaled

        step, residual, total = np.zeros_like(gradient), -gradient, 0.0
        direction = precondition(residual)
        size = np.vdot(residual, direction)
        for iteration in range(1, MAX_ITERATIONS):
            product = likelihood.hessian_times(point, direction)
            product[1:] += penalty.ridge * direction[1:]
            curvature = np.vdot(direction, product)
            if not (curvature > 0 and size > 0):
                break
            length = size / curvature
            step += length * direction
            total += length * size
            if iteration * length * size <= max(FORCING * total, negligible):
                break
            residual -= length * product
            scaled = precondition(residual)
            size, previous = np.vdot(residual, scaled), size
            direction = scaled + size / previous * direction
        return step


class Coordinates:
    """For wide problems with a lasso term: coordinate descent with Anderson acceleration.

    Only (column, class) pairs that are non-zero, or nearly ready to be, take part. The quadratic
    model is the true multinomial one, so that all classes share a line search.
    """

    def __init__(self, likelihood: Likelihood):
        self.likelihood = likelihood
        # Set when nearly collinear columns make sweeps crawl. The pairs' Hessian then takes over.
        self.is_crawling = False

    def step(self, point: Point, gradient: Floats, penalty: Penalty, negligible: float) -> Floats:
        shares, lines = self.likelihood.shares, self.likelihood.lines
        active = (point.coefficients != 0) | (np.abs(gradient) > 0.95 * penalty.lasso)
        active[0] = True
        outputs, places = np.nonzero(active.T)  # class by class, each led by its intercept
        bounds = np.searchsorted(outputs, np.arange(gradient.shape[1] + 1))
        pairs = lines._replace(used=lines.used[places])
        start, slope = point.coefficients[places, outputs], gradient[places, outputs]
        step = np.zeros_like(gradient)
        entries = float((lines.starts[pairs.used + 1] - lines.starts[pairs.used]).sum())
        is_affordable = len(start) <= MAX_HESSIAN and entries**2 / len(shares) <= MAX_PRODUCTS
        if self.is_crawling and is_affordable:
            hessian = self.likelihood.hessian_of_pairs(point, pairs, outputs)
            hessian[np.diag_indices(len(start))] += penalty.ridge * (places > 0)
            end = _lasso(hessian, slope, start.copy(), penalty.lasso * (places > 0), negligible)
            step[places, outputs] = end - start
            return step
        probabilities = np.ascontiguousarray(point.probabilities.T)
        variances = shares * (probabilities * (1 - probabilities) + 1e-10)
        moments = np.empty((2, len(start)))
        _measure(pairs, bounds, variances, moments)
        model = (pairs, bounds, probabilities, variances, shares, moments, start, slope, *penalty)

        def scores(at: Floats) -> tuple[Floats, Floats]:
            """The change in each score, and each row's mean change under its probabilities."""
            changes = np.zeros_like(probabilities)
            _add_scores(pairs, bounds, at - start, changes)
            return changes, np.einsum("ki,ki->i", probabilities, changes)

        def value(at: Floats, changes: Floats, means: Floats) -> float:
            move, squares = at - start, np.einsum("ki,ki,ki->i", probabilities, changes, changes)
            terms = penalty.lasso * (np.abs(at) - np.abs(start)) + penalty.ridge / 2 * move**2
            return float(slope @ move + shares @ (squares - means**2) / 2 + terms @ (places > 0))

        state: tuple[Floats, Floats] = np.zeros_like(probabilities), np.zeros_like(shares)
        at, total = start.copy(), 0.0
        trail: deque[tuple[Floats, Floats]] = deque(
            maxlen=min(ANDERSON_MEMORY, 5 + 2**22 // len(at))
        )
        for sweep in range(1, MAX_ITERATIONS):
            before = at.copy()
            gain = _sweep_columns(*model, at, *state)
            total += gain
            if not sweep * gain > max(FORCING * total, negligible):
                break
            trail.append((at - start, (at - before) * np.sqrt(np.abs(moments[1]))))
            if sweep % ANDERSON_SWEEPS == 0:
                leap = start + _anderson(*np.array(trail).swapaxes(0, 1))
                leap[(leap * at <= 0) & (places > 0)] = 0
                leap_state = scores(leap)
                if value(leap, *leap_state) < value(at, *state):
                    at, state = leap, leap_state
                else:
                    trail.clear()
        step[places, outputs] = at - start
        return step


def _anderson(iterates: Floats, moves: Floats) -> Floats:
    """The affine mix of successive iterates whose mixed moves are smallest."""
    gram = moves @ moves.T
    np.fill_diagonal(gram, gram.diagonal() * (1 + 1e-10) + 1e-100)
    mix = np.linalg.solve(gram, np.ones(len(gram)))
    return np.asarray(mix / mix.sum() @ iterates)


@vector_kernel
def _measure(pairs: Lines, bounds: Integers, variances: Floats, moments: Floats) -> None:
    """For each pair, its column's sum and centred sum of squares, weighted by the variances."""
    starts, rows, values, columns = pairs
    for k in range(len(variances)):
        variance, intercept = variances[k], bounds[k]
        for pair in range(intercept, bounds[k + 1]):
            total = squares = 0.0
            column = columns[pair]
            for entry in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                weighted = values[entry] * variance[rows[entry]]
                total += weighted
                squares += weighted * values[entry]
            moments[0, pair] = total
            moments[1, pair] = squares * (1 + 1e-9) - total * total / moments[0, intercept]


@vector_kernel
def _add_scores(pairs: Lines, bounds: Integers, moves: Floats, changes: Floats) -> None:
    starts, rows, values, columns = pairs
    for k in range(len(changes)):
        change = changes[k]
        for pair in range(bounds[k], bounds[k + 1]):
            move, column = moves[pair], columns[pair]
            if move != 0:
                for entry in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                    change[rows[entry]] += move * values[entry]


@vector_kernel
def _sweep_columns(
    pairs: Lines,
    bounds: Integers,
    probabilities: Floats,
    variances: Floats,
    shares: Floats,
    moments: Floats,
    start: Floats,
    slope: Floats,
    lasso: float,
    ridge: float,
    at: Floats,
    changes: Floats,
    means: Floats,
) -> float:
    """Update `at`, `changes` and `means` by one sweep, and return about twice the gain.

    The intercept follows every move to its own optimum, which centres columns without filling them.
    """
    starts, rows, values, columns = pairs
    before, drift, gain = np.empty(len(shares)), np.empty(len(shares)), 0.0
    for k in range(len(changes)):
        probability, variance, change = probabilities[k], variances[k], changes[k]
        intercept = bounds[k]
        mass, total = moments[0, intercept], slope[intercept]
        for row in range(len(shares)):  # how far each residual has drifted during this step
            drift[row] = before[row] = shares[row] * probability[row] * (change[row] - means[row])
            total += drift[row]
        shift = -total / mass
        gain -= shift * total
        for pair in range(intercept + 1, bounds[k + 1]):
            column, curvature = columns[pair], moments[1, pair] + ridge + 1e-30
            entries = range(np.uint64(starts[column]), np.uint64(starts[column + 1]))
            total = slope[pair] + ridge * (at[pair] - start[pair]) + shift * moments[0, pair]
            for entry in entries:
                total += values[entry] * drift[rows[entry]]
            pull = curvature * at[pair] - total
            move = np.sign(pull) * max(abs(pull) - lasso, 0.0) / curvature - at[pair]
            if move != 0:
                at[pair] += move
                gain += curvature * move * move
                shift -= move * moments[0, pair] / mass
                for entry in entries:
                    row = rows[entry]
                    drift[row] += move * values[entry] * variance[row]
        at[intercept] += shift
        for row in range(len(shares)):
            move = (drift[row] - before[row]) / variance[row] + shift
            change[row] += move
            means[row] += probability[row] * move
    return gain
