"""The dual solver against scikit-learn, and on data too wide to be dense."""

import numpy as np
import pytest
from scipy.sparse import random_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from models.classifiers.logistic import dual
from models.classifiers.logistic.learner import Logistic, LogisticParams
from models.classifiers.naive_bayes import NaiveBayes, NaiveBayesParams
from models.features.matrix import Features, Sparse
from tests.models.samples import features, fitted, sample


@pytest.mark.parametrize("classes", [2, 3, 11])
@pytest.mark.parametrize("cost", [0.01, 1, 10])
@pytest.mark.parametrize("with_table", [False, True])
def test_ridge_on_text_matches_scikit_learn(classes, cost, with_table):
    random = np.random.default_rng(classes)
    terms = random.random((300, 80)) * (random.random((300, 80)) < 0.1) * 0.6
    cells = random.normal(size=(300, 2 * with_table))
    cells = (cells - cells.mean(axis=0)) / cells.std(axis=0)
    both = np.hstack([cells, terms])
    scores = both @ random.normal(size=(both.shape[1], classes)) + np.linspace(0, 1, classes)
    labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    rows = sample(features(cells, terms), labels, 1.0 + labels % 2)
    if with_table:  # as the learner standardises, with the rows' weights
        cells = cells - np.average(cells, axis=0, weights=rows.weights)
        both[:, :2] = cells / np.sqrt(np.average(cells**2, axis=0, weights=rows.weights))
    member = fitted(Logistic(LogisticParams()), rows, 1 / (300 * cost)).member
    oracle = LogisticRegression(C=cost, tol=1e-10, max_iter=5000).fit(both, labels, rows.weights)
    found = softmax(member.outputs(rows.features), axis=1)
    np.testing.assert_allclose(found, oracle.predict_proba(both), atol=5e-3)


def test_ridge_on_very_many_rows_sorted_by_class_finds_each_words_class_shares(monkeypatch):
    monkeypatch.setattr(dual, "CACHED_ROWS", 20_000)
    size, shares = 20_777, np.array([0.1, 0.4, 0.8])
    words = np.arange(size) % 3
    labels = np.random.default_rng(0).random(size) < shares[words]
    words, labels = words[np.argsort(labels, kind="stable")], np.sort(labels)
    rows = sample(features(terms=np.eye(3)[words]), labels)
    member = fitted(Logistic(LogisticParams()), rows, 1 / size).member
    found = softmax(member.outputs(features(terms=np.eye(3))), axis=1)[:, 1]
    np.testing.assert_allclose(found, np.bincount(words, labels) / np.bincount(words), atol=2e-3)


def test_bernoulli_naive_bayes_stays_sparse():
    """Dense, these rows would take 20 GB."""
    size, random = (100_000, 50_000), np.random.default_rng(0)
    matrix = random_array(size, density=2e-4, format="csr", dtype=np.float32, rng=random)
    wide = Features(np.empty((size[0], 0)), np.empty(0, np.int64), [Sparse.from_scipy(matrix)])
    labels = np.diff(matrix[:, :3000].indptr) > 0
    member = fitted(
        NaiveBayes(NaiveBayesParams(distribution="bernoulli")), sample(wide, labels), 1
    ).member
    assert np.mean(member.outputs(wide).argmax(axis=1) == labels) > 0.9
