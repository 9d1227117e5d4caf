"""The mean negative log likelihood of a logistic model, and its derivatives.

Coefficients have a row for each column in use, the intercept's first, and a column for each
output: one for two classes, else one for each class.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers, vector_kernel
from models.features.matrix import Sparse


class Lines(NamedTuple):
    """A compressed matrix, by rows or by columns, and which of those lines are in use."""

    starts: Integers
    positions: Integers  # unsigned, which spares the kernels a test for negative indices
    values: Floats
    used: Integers

    @classmethod
    def of(cls, matrix: Sparse) -> "Lines":
        everything = np.arange(len(matrix.starts) - 1)
        return cls(matrix.starts, matrix.columns.view(np.uint32), matrix.values, everything)

    def gather(self, dense: Floats) -> Floats:
        """The lines, as rows, times `dense`."""
        product = np.zeros((len(self.used), dense.shape[1]))
        _gather(*self, dense, product)
        return product

    def scatter(self, dense: Floats, length: int) -> Floats:
        """The lines, as columns of this length, times `dense`."""
        product = np.zeros((length, dense.shape[1]))
        _scatter(*self, dense, product)
        return product


class Point(NamedTuple):
    coefficients: Floats
    loss: float
    probabilities: Floats  # (rows, outputs)


class Likelihood:
    """Stored by rows, or by columns when only some of them are to be used at a time."""

    def __init__(self, matrix: Sparse, labels: Integers, weights: Floats, *, by_columns: bool):
        self.labels, self.shares = labels, weights / len(labels)
        self.width, self.by_columns = matrix.width + 1, by_columns
        heads = matrix.starts[:-1]
        matrix = Sparse(
            matrix.starts + np.arange(len(matrix.starts)),
            np.insert(matrix.columns + 1, heads, 0),
            np.insert(matrix.values, heads, 1),
            self.width,
        )
        if by_columns:
            matrix = Sparse.from_scipy(matrix.to_scipy().T.tocsr())
        self.lines = Lines.of(matrix)

    def at(self, coefficients: Floats) -> Point:
        probabilities = self.scores(coefficients)
        link = _sigmoid if coefficients.shape[1] == 1 else _softmax
        return Point(coefficients, link(probabilities, self.labels, self.shares), probabilities)

    def residuals(self, point: Point) -> Floats:
        """The loss's derivative by each score."""
        residuals = np.empty_like(point.probabilities)
        _fill_residuals(point.probabilities, self.labels, self.shares, residuals)
        return residuals

    def scores(self, coefficients: Floats) -> Floats:
        if self.by_columns:
            return self.lines.scatter(coefficients, len(self.labels))
        return self.lines.gather(coefficients)

    def column_sums(self, amounts: Floats) -> Floats:
        """X'A, which for residuals is the gradient."""
        if self.by_columns:
            return self.lines.gather(amounts)
        return self.lines.scatter(amounts, self.width)

    def hessian_times(self, point: Point, direction: Floats) -> Floats:
        changes = self.scores(direction)
        _curve(changes, point.probabilities, self.shares)
        return self.column_sums(changes)

    def hessian(self, point: Point) -> Floats:
        """By the flattened coefficients. Needs the matrix by rows.

        It is summed over pairs of classes, p_k p_l (e_k - e_l)(e_k - e_l)', so that rounding
        cannot make it indefinite when probabilities are nearly 1.
        """
        probabilities, width = point.probabilities, self.width
        outputs = probabilities.shape[1]
        if outputs == 1:
            probabilities = np.hstack([probabilities, 1 - probabilities])
        first, second = np.triu_indices(probabilities.shape[1], 1)
        moments = np.zeros((width, width, len(first)))
        _add_moments(*self.lines[:3], probabilities, self.shares, moments)
        moments = moments + moments.transpose(1, 0, 2)
        moments[np.diag_indices(width)] /= 2
        if outputs == 1:
            return moments[:, :, 0]
        blocks = np.zeros((width, width, outputs, outputs))
        blocks[:, :, first, second] = blocks[:, :, second, first] = -moments
        blocks[:, :, range(outputs), range(outputs)] = -blocks.sum(axis=3)
        return blocks.transpose(0, 2, 1, 3).reshape(width * outputs, -1)

    def hessian_of_pairs(self, point: Point, columns: Lines, outputs: Integers) -> Floats:
        """By these columns' coefficients, each for its own output. Needs the matrix by columns."""
        every = Sparse(
            columns.starts, columns.positions.view(np.int32), columns.values, len(self.labels)
        )
        own = every.to_scipy()[columns.used].astype(np.float64)
        owners = np.repeat(outputs, np.diff(own.indptr))
        weighted, scaled = own.copy(), own.copy()
        scaled.data *= point.probabilities[own.indices, owners]
        weighted.data = scaled.data * self.shares[own.indices]
        within = (weighted @ own.T).toarray() * (outputs == outputs[:, None])
        # The damping outweighs the subtraction's rounding, so the matrix can be factored.
        np.fill_diagonal(within, within.diagonal() * (1 + 1e-11) + 1e-30)
        return np.asarray(within - (weighted @ scaled.T).toarray())


@vector_kernel
def _gather(
    starts: Integers,
    positions: Integers,
    values: Floats,
    used: Integers,
    dense: Floats,
    product: Floats,
) -> None:
    outputs, flat = dense.shape[1], dense.ravel()
    for place, line in enumerate(used):
        entries = range(np.uint64(starts[line]), np.uint64(starts[line + 1]))
        if outputs == 1:
            total = 0.0
            for entry in entries:
                total += values[entry] * flat[positions[entry]]
            product[place, 0] = total
        else:
            for entry in entries:
                value, position = values[entry], positions[entry]
                for output in range(outputs):
                    product[place, output] += value * dense[position, output]


@vector_kernel
def _scatter(
    starts: Integers,
    positions: Integers,
    values: Floats,
    used: Integers,
    dense: Floats,
    product: Floats,
) -> None:
    outputs = dense.shape[1]
    for place, line in enumerate(used):
        entries = range(np.uint64(starts[line]), np.uint64(starts[line + 1]))
        filled = 0
        for output in range(outputs):
            filled += dense[place, output] != 0
        if filled <= 2 + outputs // 8:  # too few to gain from SIMD
            for output in range(outputs):
                factor = dense[place, output]
                if factor != 0:
                    for entry in entries:
                        product[positions[entry], output] += values[entry] * factor
        else:
            for entry in entries:
                value, position = values[entry], positions[entry]
                for output in range(outputs):
                    product[position, output] += value * dense[place, output]


@vector_kernel
def _sigmoid(scores: Floats, labels: Integers, shares: Floats) -> float:
    """Turn scores into probabilities, and return the loss."""
    loss = 0.0
    for row in range(len(labels)):
        score = scores[row, 0]
        odds = np.exp(-abs(score))
        loss += shares[row] * (np.log(1 + odds) + max(score, 0.0) - labels[row] * score)
        scores[row, 0] = (1.0 if score > 0 else odds) / (1 + odds)
    return loss


@vector_kernel
def _softmax(scores: Floats, labels: Integers, shares: Floats) -> float:
    """As `_sigmoid`, for more than two classes."""
    loss, classes = 0.0, scores.shape[1]
    for row in range(len(labels)):
        top = own = scores[row, labels[row]]
        for k in range(classes):
            top = max(top, scores[row, k])
        total = 0.0
        for k in range(classes):
            scores[row, k] = np.exp(scores[row, k] - top)
            total += scores[row, k]
        for k in range(classes):
            scores[row, k] /= total
        loss += shares[row] * (np.log(total) + top - own)
    return loss


@vector_kernel
def _fill_residuals(
    probabilities: Floats, labels: Integers, shares: Floats, residuals: Floats
) -> None:
    outputs = probabilities.shape[1]
    for row in range(len(labels)):
        share, own = shares[row], labels[row] - (outputs == 1)
        for k in range(outputs):
            residuals[row, k] = share * (probabilities[row, k] - (k == own))


@vector_kernel
def _curve(changes: Floats, probabilities: Floats, shares: Floats) -> None:
    """Turn small changes of score into the changes of residual that they cause."""
    for row in range(len(shares)):
        mean, share = 0.0, shares[row]
        for k in range(changes.shape[1]):
            mean += probabilities[row, k] * changes[row, k]
        for k in range(changes.shape[1]):
            changes[row, k] = share * probabilities[row, k] * (changes[row, k] - mean)


@vector_kernel
def _add_moments(
    starts: Integers,
    columns: Integers,
    values: Floats,
    probabilities: Floats,
    shares: Floats,
    moments: Floats,
) -> None:
    """Sum w x_a x_b p_k p_l for each k < l, into moments[a, b] or moments[b, a]."""
    pairs = np.empty(moments.shape[2])
    for row in range(len(shares)):
        pair = 0
        for k in range(probabilities.shape[1]):
            for other in range(k + 1, probabilities.shape[1]):
                pairs[pair] = shares[row] * probabilities[row, k] * probabilities[row, other]
                pair += 1
        end = np.uint64(starts[row + 1])
        for entry in range(np.uint64(starts[row]), end):
            column, value = columns[entry], np.float64(values[entry])
            if len(pairs) == 1:
                value *= pairs[0]
                for later in range(entry, end):
                    moments[column, columns[later], 0] += value * values[later]
            else:
                for later in range(entry, end):
                    partner, product = columns[later], value * values[later]
                    for pair in range(len(pairs)):
                        moments[column, partner, pair] += product * pairs[pair]
