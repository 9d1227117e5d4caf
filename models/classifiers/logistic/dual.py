"""Ridge logistic regression on wide, sparse rows, by dual coordinate ascent.

Each row owns a distribution over the classes, and the weights are `cost` times the sum of each
row times (its label minus that distribution). Visiting a row moves its distribution to the
posteriors that would result (Shalev-Shwartz and Zhang, 2013). A few passes suffice.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from models.arrays import Floats, Integers, vector_kernel
from models.classifiers.logistic.newton import Solution
from models.features.matrix import Sparse
from models.instructions import LANES, add_lanes, prefetch

# A pass is the last when its progress is this small a share of the loss.
ROUGH, EXACT = 1e-2, 1e-9
MOST_PASSES = 300
PATIENCE = 5e8  # multiplications spent on being EXACT before the tolerance starts to loosen
INTERCEPT_SCALE = 0.2  # of a typical row's length

LINE, LOOK_AHEAD = 16, 24  # numbers in a cache line; entries between a prefetch and its use
CACHED_ROWS, STRIP_ROWS, STRIPS_AT_ONCE = 200_000, 16, 64
ZERO, ONE = np.float32(0), np.float32(1)


def solve_path(
    terms: Sparse,
    table: Sparse,
    labels: Integers,
    weights: Floats,
    classes: int,
    lambdas: Sequence[float],
    *,
    exact: bool,
) -> Iterator[Solution]:
    """Solutions for decreasing lambdas, table columns first. Each is overwritten by the next.

    Long rows slow the method down, and it has no place for a free intercept. So the table's
    columns and a column of ones are shrunk to a fraction of the text's length, and the extra
    penalty that this implies is centred on their latest weights, which removes it in the limit.
    """
    size, width = len(labels), 1 if classes == 2 else classes
    term_lengths, table_lengths = squared_lengths(terms), squared_lengths(table)
    typical = max(float(term_lengths.mean()), 1e-3)
    table_scale = min(1.0, np.sqrt(0.3 * typical / max(float(table_lengths.mean()), 1e-9)))
    one = INTERCEPT_SCALE * np.sqrt(typical)
    table = table._replace(values=table.values * np.float32(table_scale))
    lengths = term_lengths + table_lengths * table_scale**2 + one**2

    # The intercept's row comes first, then the table's, then the terms'.
    padded = width if width == 1 else -(-width // LANES) * LANES
    solved = np.zeros((1 + table.width + terms.width, padded), np.float32)
    dense, log_shares = solved[: 1 + table.width], np.log(np.bincount(labels, weights))
    dense[0, :width] = (np.diff(log_shares) if width == 1 else log_shares - log_shares.mean()) / one
    centre = dense.copy()
    kept = np.full((len(dense), 1), 1 - table_scale**2, np.float32)
    kept[0] = 1
    residuals = np.zeros((size, classes), np.float32)  # each row's label minus its distribution
    patience = 6 + PATIENCE // ((len(terms.values) + len(table.values) + 1) * padded)
    negligible = 1e-12 if exact else 1e-4  # a squared change in a row's scores
    random, previous = np.random.default_rng(0), lambdas[0]
    for penalty in lambdas:
        residuals *= penalty / previous  # leaves the weights as they are
        costs, previous, converged = weights / (size * penalty), penalty, False
        for passes in range(MOST_PASSES):
            order = _shuffled(size, random)
            progress = _one_pass(
                terms[:3], table[:3], np.float32(one), labels, costs, lengths, order,
                negligible, residuals, dense, solved[len(dense) :],
            )  # fmt: skip
            shift = kept * dense - centre
            centre += shift
            dense += shift
            # On a large corpus the last digits take many passes and change no answer.
            tolerance = min(EXACT * 10.0 ** max(0, passes - patience), ROUGH) if exact else ROUGH
            if converged := progress < tolerance:
                break
        found = solved[1:]
        if table.width:
            found = found.copy()
            found[: table.width] *= table_scale
        yield Solution(found[:, :width], dense[0, :width] * np.float64(one), converged)


def _shuffled(size: int, random: np.random.Generator) -> Integers:
    """Rows that outgrow the cache are shuffled in short strips, and a few strips take turns."""
    if size <= CACHED_ROWS:
        return random.permutation(size)
    rounds = -(-size // (STRIP_ROWS * STRIPS_AT_ONCE))
    strips = random.permutation(rounds * STRIPS_AT_ONCE).reshape(rounds, 1, STRIPS_AT_ONCE)
    order = (strips * STRIP_ROWS + np.arange(STRIP_ROWS)[:, None]).ravel()
    return np.asarray(order[order < size])


def squared_lengths(rows: Sparse) -> Floats:
    return _squared_lengths(rows.starts, rows.values)


@vector_kernel
def _squared_lengths(starts: Integers, values: Floats) -> Floats:
    lengths = np.zeros(len(starts) - 1)
    for row in range(len(lengths)):
        for value in values[starts[row] : starts[row + 1]]:
            lengths[row] += value * value
    return lengths


Rows = tuple[Integers, Integers, Floats]


@vector_kernel
def _one_pass(
    terms: Rows,
    table: Rows,
    one: np.float32,
    labels: Integers,
    costs: Floats,
    lengths: Floats,
    order: Integers,
    negligible: float,
    residuals: Floats,
    dense: Floats,
    term_weights: Floats,
) -> float:
    """Visit every row, and return the progress made as a share of the loss."""
    classes, width = residuals.shape[1], dense.shape[1]
    scores, change = np.zeros(max(2, width), np.float32), np.zeros(max(2, width), np.float32)
    work = np.empty((2, classes), np.float32)
    own_scores, own_change = scores[-width:], change[-width:]
    table_weights = dense[1:]
    progress, loss = 0.0, 1e-30
    for visit, row in enumerate(order):
        # Rows come in random order, so each would otherwise start with several cache misses.
        prefetch(terms[0], order[min(visit + 4, len(order) - 1)])
        later = order[min(visit + 2, len(order) - 1)]
        for offset in range(0, 3 * LINE, LINE):
            prefetch(terms[1], terms[0][later] + offset)
            prefetch(terms[2], terms[0][later] + offset)
            prefetch(residuals, later * classes + offset)
        prefetch(costs, later)
        prefetch(lengths, later)
        prefetch(labels, later)
        scores[0] = 0
        for k in range(width):
            own_scores[k] = one * dense[0, k]
        if len(table_weights):
            _add_scores(table, row, table_weights, own_scores)
        _add_scores(terms, row, term_weights, own_scores)
        following = order[min(visit + 1, len(order) - 1)]
        first = terms[0][following]
        for entry in range(first, min(first + LOOK_AHEAD, terms[0][following + 1])):
            _prefetch_weights(term_weights, terms[1][entry])
        # With two classes one weight vector does the work of two opposite ones.
        reach = np.float32(costs[row] * lengths[row] * (0.5 if width == 1 else 1.0))
        moved = _settle(scores, residuals[row], labels[row], reach, change, work)
        loss += costs[row] * residuals[row, labels[row]]
        if moved * reach * reach > negligible:
            progress += costs[row] * moved * (reach + 1)
            for k in range(classes):
                residuals[row, k] += change[k]
                change[k] *= np.float32(costs[row])
            for k in range(width):
                dense[0, k] += one * own_change[k]
            if len(table_weights):
                _add_row(table, row, own_change, table_weights)
            _add_row(terms, row, own_change, term_weights)
    return progress / loss


@vector_kernel
def _settle(
    scores: Floats, residual: Floats, label: int, reach: np.float32, change: Floats, work: Floats
) -> np.float32:
    """Find by Newton's method the `change` in a row's residual that makes it equal its label minus
    softmax(scores + reach * change). Returns that change's squared length."""
    classes = len(residual)
    for k in range(classes):
        work[0, k] = 0  # how far the scores have moved
    for _ in range(40):
        top = np.float32(-np.inf)
        for k in range(classes):
            top = max(top, scores[k] + work[0, k])
        total = ZERO
        for k in range(classes):
            work[1, k] = _exp(scores[k] + work[0, k] - top)
            total += work[1, k]
        # The Jacobian is diagonal plus rank one, so the step has a closed form.
        pull = ease = ZERO
        for k in range(classes):
            work[1, k] /= total
            wanted = (ONE if k == label else ZERO) - work[1, k] - residual[k]
            change[k] = reach * wanted - work[0, k]
            share = work[1, k] / (ONE + reach * work[1, k])
            pull += share * change[k]
            ease += share
        common, large = pull / ease, 0
        for k in range(classes):
            change[k] = (change[k] - common) / (ONE + reach * work[1, k])
            large += abs(change[k]) > np.float32(0.3)
        if large == 0:
            break
        for k in range(classes):
            work[0, k] += min(max(change[k], np.float32(-1.5)), np.float32(1.5)) + common
            change[k] = 0
    moved = ZERO
    for k in range(classes):
        posterior = work[1, k] * (ONE + change[k])
        change[k] = (ONE if k == label else ZERO) - posterior - residual[k]
        moved += change[k] * change[k]
    return moved


@vector_kernel
def _exp(x: np.float32) -> np.float32:
    """exp(x) for x <= 0, to five digits, in arithmetic that SIMD lanes can do."""
    small = max(x, np.float32(-30)) * np.float32(1 / 64)
    series = np.float32(1 / 120)
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * small + np.float32(coefficient)
    for _ in range(6):
        series *= series
    return series


@vector_kernel
def _prefetch_weights(weights: Floats, column: int) -> None:
    prefetch(weights, column * weights.shape[1])
    prefetch(weights, (column + 1) * weights.shape[1] - 1)


@vector_kernel
def _add_scores(rows: Rows, row: int, weights: Floats, scores: Floats) -> None:
    starts, columns, values = rows
    if len(scores) == 1:
        total = ZERO
        for entry in range(starts[row], starts[row + 1]):
            total += values[entry] * weights[np.uint32(columns[entry]), 0]
        scores[0] += total
        return
    for entry in range(starts[row], starts[row + 1]):
        if entry + LOOK_AHEAD < starts[row + 1]:
            _prefetch_weights(weights, columns[entry + LOOK_AHEAD])
        value, start = values[entry], columns[entry] * len(scores)
        for k in range(0, len(scores), LANES):
            add_lanes(scores, k, weights, start + k, value)


@vector_kernel
def _add_row(rows: Rows, row: int, change: Floats, weights: Floats) -> None:
    starts, columns, values = rows
    if len(change) == 1:
        amount = change[0]
        for entry in range(starts[row], starts[row + 1]):
            weights[np.uint32(columns[entry]), 0] += values[entry] * amount
        return
    for entry in range(starts[row], starts[row + 1]):
        value, start = values[entry], columns[entry] * len(change)
        for k in range(0, len(change), LANES):
            add_lanes(weights, start + k, change, k, value)
