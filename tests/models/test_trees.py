"""Growing, pruning and scoring trees, against scikit-learn, brute force and LightGBM."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.tree import DecisionTreeClassifier

from models.classifiers.boosting import Boosting, BoostingParams
from models.classifiers.forest import Forest, ForestParams
from models.classifiers.tree import Tree, TreeParams
from models.members.nodes import LEAF
from tests.models.samples import features, fitted, sample

seeds = st.integers(0, 2**16)


def grown(rows, **params):
    """Before any pruning."""
    return Tree(TreeParams(**{"min_split": 2, "min_leaf": 1} | params))._grow(rows, 0)


def gini(labels, left):
    sides = [np.bincount(labels[side]) for side in (left, ~left) if side.any()]
    return sum(counts.sum() - (counts**2).sum() / counts.sum() for counts in sides)


def goes_left(tree, rows):
    return tree.member.reached(rows.features)[:, 0] == 1


@given(
    seeds,
    st.sampled_from(["gini", "entropy"]),
    st.sampled_from(["cells", "terms"]),
    st.integers(2, 4),
)
def test_a_tree_matches_scikit_learn(seed, criterion, held_as, classes):
    random = np.random.default_rng(seed)
    values = random.integers(1, 60, (200, 5)) * (random.random((200, 5)) < 0.6)
    labels = (
        values @ random.normal(size=(5, classes)) + 30 * random.gumbel(size=(200, classes))
    ).argmax(1)
    rows = sample(features(**{held_as: values}), labels, random.random(200) + 0.5)
    tree = grown(rows, criterion=criterion, min_leaf=8, max_depth=3)
    oracle = DecisionTreeClassifier(criterion=criterion, min_samples_leaf=8, max_depth=3)
    oracle.fit(values, labels, rows.weights)
    found = tree.member.outputs(rows.features)[:, oracle.classes_]
    assert found == approx(oracle.predict_proba(values))


@given(seeds, st.integers(2, 4))
def test_a_split_on_a_category_is_the_best_of_all_subsets(seed, classes):
    random = np.random.default_rng(seed)
    levels, labels = random.integers(7, size=90), random.integers(classes, size=90)
    rows = sample(features(np.where(levels == 6, np.nan, levels)[:, None], levels=[6]), labels)
    subsets = (subset for size in range(1, 4) for subset in combinations(range(7), size))
    best = min(gini(labels, np.isin(levels, subset)) for subset in subsets)
    assert gini(labels, goes_left(grown(rows, max_depth=1), rows)) == approx(best)


@pytest.mark.parametrize("missing_label", [0, 1])
def test_missing_numbers_follow_the_side_that_suits_them(missing_label):
    cells = np.array([*range(20), *[np.nan] * 4])[:, None]
    rows = sample(features(cells), [*[0] * 5, *[1] * 15, *[missing_label] * 4])
    member = grown(rows, max_depth=1).member
    assert member.outputs(rows.features).argmax(axis=1).tolist() == rows.labels.tolist()
    assert member.nodes.thresholds.tolist() == [4.5]


@given(seeds, st.floats(0.001, 0.2))
def test_pruning_keeps_the_subtree_of_least_cost(seed, cp):
    random = np.random.default_rng(seed)
    cells = random.normal(size=(120, 3))
    rows = sample(
        features(cells), cells[:, 0] * cells[:, 1] + cells[:, 2] > random.normal(size=120)
    )
    full, price = grown(rows), cp * np.bincount(rows.labels).min()
    routes, leaves = full.member.routes, full.member.reached(rows.features)[:, 0]

    def least_cost(node, end):
        own = np.bincount(rows.labels[(node <= leaves) & (leaves < end)], minlength=2).min()
        if routes.features[node] == LEAF:
            return own
        right = routes.links[node]
        return min(own, price + least_cost(node + 1, right) + least_cost(right, end))

    pruned, _ = full.pruned(cp)
    errors = np.sum(pruned.outputs(rows.features).argmax(axis=1) != rows.labels)
    assert errors + price * (len(pruned.nodes.rows) - 1) == approx(
        least_cost(0, len(routes.features))
    )


@pytest.mark.parametrize("mtry", [1, 3, 6, 12])
@pytest.mark.parametrize("best", [0, 3, 17])
def test_a_forest_draws_each_column_and_term_with_the_same_chance(mtry, best):
    labels, trees = np.arange(60) % 2, 1500
    values = np.tile(np.where(np.arange(60) < 20, 0, labels)[:, None], 18)
    values[:, best] = labels  # so it splits the root whenever it is drawn
    rows = sample(features(values[:, :3], terms=values[:, 3:]), labels)
    params = ForestParams(trees=trees, min_leaf=20, replace=False, sample_fraction=1)
    forest = fitted(Forest(params), rows, mtry).member
    roots = forest.nodes.features[forest.routes.roots[:-1]]
    assert np.mean(roots == best) == approx(mtry / 18, abs=4 * np.sqrt(mtry / 18 / trees))


@given(seeds, st.integers(1, 40))
def test_a_forest_goes_on_drawing_terms_until_one_splits(seed, mtry):
    labels = np.random.default_rng(seed).integers(3, size=150)
    rows = sample(features(terms=np.eye(150, 203)), labels)  # a term of its own for each row
    params = ForestParams(trees=2, replace=False, sample_fraction=1)
    forest = fitted(Forest(params), rows, mtry).member
    assert forest.outputs(rows.features) == approx(np.eye(3)[labels])


@given(seeds)
def test_a_forest_knows_its_own_outputs_for_its_training_rows(seed):
    random = np.random.default_rng(seed)
    cells = np.where(random.random((80, 2)) < 0.1, np.nan, random.integers(5, size=(80, 2)))
    terms = random.integers(3, size=(80, 30)) * (random.random((80, 30)) < 0.2)
    rows = sample(features(cells, terms, levels=[0, 5]), random.integers(3, size=80))
    fit = fitted(Forest(ForestParams(trees=7, min_leaf=2)), rows, 5)
    assert np.array_equal(fit.outputs, fit.member.outputs(rows.features))


@given(seeds)
def test_a_category_of_many_levels_is_followed_level_by_level(seed):
    sides = np.random.default_rng(seed).permutation(131) % 2
    levels = np.arange(262) % 131
    cells = np.where(levels == 130, np.nan, levels)[:, None]
    rows = sample(features(cells, levels=[130]), sides[levels])
    member = grown(rows, max_depth=1).member
    assert member.outputs(rows.features) == approx(np.eye(2)[rows.labels])


def test_out_of_bag_posteriors_come_from_trees_that_did_not_draw_the_row():
    random = np.random.default_rng(0)
    rows = sample(features(random.normal(size=(300, 4))), random.integers(2, size=300))
    fit = fitted(Forest(ForestParams(trees=50)), rows, "sqrt")
    assert np.mean(fit.member.outputs(rows.features).argmax(axis=1) == rows.labels) > 0.99
    assert np.mean(fit.out_of_bag.argmax(axis=1) == rows.labels) < 0.6
    assert fit.out_of_bag.sum(axis=1) == approx(1)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("with_text", [False, True])
def test_converted_boosting_scores_as_lightgbm_does(classes, with_text):
    random = np.random.default_rng(classes)
    cells = np.column_stack([random.integers(-5, 5, 500), random.integers(6, size=500)]).astype(
        float
    )
    terms = random.integers(3, size=(500, 4)) * (random.random((500, 4)) < 0.3)
    labels = (
        cells[:, 0] // 3 + cells[:, 1] % 2 + terms[:, 0] + (random.random(500) < 0.2)
    ) % classes
    cells[random.random(cells.shape) < 0.1] = np.nan
    rows = sample(features(cells, terms if with_text else None, levels=[0, 6]), labels)
    learner = Boosting(BoostingParams())
    *_, expected = learner.held_out(rows, rows.features, learner.path(rows, [7, 30]))
    member = fitted(learner, rows, 30).member
    member.check(rows.features, classes)
    assert member.outputs(rows.features) == approx(expected, abs=1e-9)
