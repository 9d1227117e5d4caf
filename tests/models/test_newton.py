import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from models.classifiers.logistic import newton
from models.classifiers.logistic.newton import largest_lambda, solve_path
from models.features.matrix import Sparse


@pytest.fixture(params=["narrow", "wide"])
def either_method(request, monkeypatch):
    """Small problems stand in for wide ones, which are solved another way."""
    monkeypatch.setattr(newton, "_is_narrow", lambda *_: request.param == "narrow")


def sparse(cells):
    """With each row's columns in falling order, since none is promised."""
    matrix = Sparse.from_scipy(csr_array(np.asarray(cells, np.float32)[:, ::-1]))
    return matrix._replace(columns=matrix.width - 1 - matrix.columns)


def solve(cells, labels, alpha, lambdas, weights=None, exact=True):
    labels = np.asarray(labels, np.int32)
    weights = np.ones(len(labels)) if weights is None else weights
    problem = (sparse(cells), labels, weights, int(labels.max()) + 1)
    return list(solve_path(*problem, alpha, lambdas, exact=exact))


def path(cells, labels, weights, alpha, steps=12, end=1e-4):
    largest = largest_lambda(sparse(cells), labels, weights, labels.max() + 1, alpha)
    return largest * np.geomspace(1, end, steps)


def probabilities(cells, solution):
    scores = cells @ solution.weights + solution.intercept
    return softmax(np.c_[0 * scores, scores] if scores.shape[1] == 1 else scores, axis=1)


def violation(cells, labels, weights, alpha, strength, solution):
    """How far a solution is from the conditions that define the optimum."""
    fitted, coefficients = probabilities(cells, solution), solution.weights
    residuals = (fitted - np.eye(fitted.shape[1])[labels]) * weights[:, None] / len(labels)
    residuals = residuals[:, -coefficients.shape[1] :]
    gradient = cells.T @ residuals + strength * (1 - alpha) * coefficients
    excess = np.where(
        coefficients == 0,
        np.abs(gradient) - strength * alpha,
        np.abs(gradient + strength * alpha * np.sign(coefficients)),
    )
    return max(excess.max(), np.abs(residuals.sum(axis=0)).max())


def table(seed, classes, rows=300, awkward=False):
    """Standardised numbers and scaled dummies, with labels and row weights."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(rows, 3)) @ random.normal(size=(3, 3))
    levels = random.permutation(np.arange(rows) % 5)
    dummies = np.c_[np.eye(5)[levels][:, 1:], random.permutation(np.arange(rows) % 10 > 0)]
    if awkward:
        numbers = np.c_[numbers, numbers[:, 0], numbers[:, 1] + numbers[:, 2], levels]
    cells = np.c_[numbers - numbers.mean(axis=0), dummies]
    cells = np.c_[cells / cells.std(axis=0), np.zeros(rows)].astype(np.float32).astype(float)
    scores = (cells - cells.mean(axis=0)) @ random.normal(0, 0.4, (cells.shape[1], classes))
    labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=1).astype(np.int32)
    labels[:classes] = np.arange(classes)
    weights = random.uniform(0.2, 2, rows)
    return cells, labels, weights / weights.mean()


def test_primaries_coefficients_are_glmnets(shared, either_method):
    counties = pl.read_csv(shared / "reference/primaries.csv")
    dummies = [counties["region"] == region for region in ("NE", "S", "W")]
    cells = np.column_stack([counties["AFprop"], *dummies, counties["pres04winner"] == "kerry"])
    scales = cells.std(axis=0)
    for case in json.loads((shared / "reference/primaries.json").read_text())["logistic"]:
        labels = counties["winner"] == "obama"
        [fit] = solve(cells / scales, labels, case["alpha"], [case["lambda"]])
        found = np.r_[fit.intercept, fit.weights[:, 0] / scales]
        expected = np.array(list(case["coefficients"].values()))
        assert fit.converged
        assert_allclose(found, expected, atol=1e-4)
        assert_array_equal(found == 0, expected == 0)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("alpha", "strength"), [(0, 0.01), (0.5, 0.01), (1, 0.01), (1, 0)])
def test_coefficients_are_scikit_learns(either_method, classes, alpha, strength):
    cells, labels, weights = table(1, classes)
    inverse = 1 / (len(labels) * strength) if strength else 1e12
    oracle = LogisticRegression(
        C=inverse, l1_ratio=alpha, solver="saga", tol=1e-9, max_iter=50_000, random_state=0
    ).fit(cells, labels, weights)
    [fit] = solve(cells, labels, alpha, [strength], weights)
    assert fit.converged
    assert_allclose(fit.weights, oracle.coef_.T, atol=1e-4)
    assert_allclose(fit.intercept, oracle.intercept_, atol=1e-4)
    assert_array_equal(fit.weights == 0, oracle.coef_.T == 0)


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
@pytest.mark.parametrize(("classes", "rows"), [(2, 8), (2, 300), (4, 20), (7, 300)])
def test_paths_are_optimal_despite_collinear_columns(either_method, classes, rows, alpha):
    cells, labels, weights = table(classes + rows, classes, rows, awkward=True)
    lambdas = path(cells, labels, weights, alpha)
    fits = solve(cells, labels, alpha, lambdas, weights)
    rough_fits = solve(cells, labels, alpha, lambdas, weights, exact=False)
    for strength, fit, rough in zip(lambdas, fits, rough_fits, strict=True):
        assert fit.converged and rough.converged
        assert violation(cells, labels, weights, alpha, strength, fit) < 1e-6
        assert_allclose(probabilities(cells, rough), probabilities(cells, fit), atol=0.02)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("alpha", [0.1, 1])
def test_word_counts_with_more_columns_than_rows(classes, alpha):
    random = np.random.default_rng(classes)
    labels, weights = (np.arange(120) % classes).astype(np.int32), np.ones(120)
    rates = random.gamma(2, 1, (classes, 2500)) / np.arange(1, 2501)
    cells = random.poisson(rates[labels]).astype(float)
    cells[7] = 0
    lambdas = path(cells, labels, weights, alpha, steps=5, end=0.005)
    for strength, fit in zip(lambdas, solve(cells, labels, alpha, lambdas), strict=True):
        assert fit.converged
        assert violation(cells, labels, weights, alpha, strength, fit) < 1e-5


def test_the_lasso_is_exact_on_columns_that_are_nearly_collinear(either_method):
    random, (rows, width, noise) = np.random.default_rng(0), (80, 60, 0.002)
    factors = random.normal(size=(rows, 4))
    cells = factors @ random.normal(size=(4, width)) + noise * random.normal(size=(rows, width))
    cells = (cells / cells.std(axis=0)).astype(np.float32).astype(float)
    labels = (0.6 * factors + random.gumbel(size=(rows, 4))).argmax(axis=1).astype(np.int32)
    strength = path(cells, labels, np.ones(rows), 1)[-1]
    [fit] = solve(cells, labels, 1, [strength])
    assert fit.converged
    assert violation(cells, labels, np.ones(rows), 1, strength, fit) < 1e-4 * strength


@pytest.mark.parametrize("classes", [2, 3])
def test_largest_lambda_is_where_the_first_coefficient_enters(either_method, classes):
    cells, labels, weights = table(2, classes)
    lambdas = path(cells, labels, weights, 0.5, steps=2, end=0.999)
    empty, first = solve(cells, labels, 0.5, lambdas, weights)
    assert not empty.weights.any()
    assert np.count_nonzero(first.weights) == 1
    assert_allclose(probabilities(cells, empty)[0], np.bincount(labels, weights) / len(labels))


@pytest.mark.parametrize("classes", [2, 3])
def test_separable_data_end_with_finite_numbers(either_method, classes):
    labels = np.arange(30) // (30 // classes)
    cells = np.linspace(-1.7, 1.7, 30)[:, None]
    [fit] = solve(cells, labels, 0, [0])
    assert not fit.converged
    assert np.isfinite(fit.weights).all()
    assert_array_equal(probabilities(cells, fit).argmax(axis=1), labels)


@pytest.mark.parametrize("exact", [True, False])
def test_a_level_with_one_class_has_no_finite_optimum(either_method, exact):
    cells, labels, _ = table(3, 2)
    labels[cells[:, 3] > 0] = 1
    [fit] = solve(cells, labels, 0, [0], exact=exact)
    assert not fit.converged
    assert 0.999 < probabilities(cells, fit)[cells[:, 3] > 0, 1].min() <= 1


@pytest.mark.parametrize("classes", [2, 3])
def test_collinear_columns_stay_small_without_a_penalty(either_method, classes):
    cells, labels, weights = table(4, classes, awkward=True)
    fit = solve(cells, labels, 1, [0.01, 0], weights)[-1]
    assert fit.converged
    assert violation(cells, labels, weights, 1, 0, fit) < 1e-6
    assert np.abs(fit.weights).max() < 3


@pytest.mark.parametrize("width", [0, 3])
def test_empty_columns_give_the_priors(width):
    cells = np.zeros((4, width))
    for fit in solve(cells, [0, 1, 1, 2], 0.5, [0.1, 0]):
        assert_allclose(probabilities(cells, fit)[0], [0.25, 0.5, 0.25])


@pytest.mark.parametrize("strength", [0, 0.01])
def test_an_empty_column_gets_no_weight(either_method, strength):
    cells, labels, weights = table(5, 4)
    [fit] = solve(np.insert(cells, 2, 0, axis=1), labels, 0, [strength], weights)
    assert not fit.weights[[2, -1]].any()


def test_lasso_weights_have_median_zero_where_a_shift_is_free(either_method):
    cells, labels, weights = table(6, 4)
    [fit] = solve(cells, labels, 1, [1e-4], weights)
    assert fit.weights.all(axis=1).any()
    assert_allclose(np.median(fit.weights, axis=1), 0, atol=1e-12)
    assert violation(cells, labels, weights, 1, 1e-4, fit) < 1e-6


def test_a_last_small_step_cannot_throw_an_outlier_to_the_wrong_side():
    """Such a row is fitted so well that the quadratic model no longer sees it."""
    for seed in range(12):
        random = np.random.default_rng(seed)
        cells = random.standard_cauchy((30, 25)).astype(np.float32).astype(float)
        labels = np.arange(30) % 9
        [fit] = solve(cells, labels, 0.5, [1e-5], exact=False)
        assert_array_equal(probabilities(cells, fit).argmax(axis=1), labels)
