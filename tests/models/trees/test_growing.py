from itertools import product

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.tree import DecisionTreeClassifier

from models.classifiers.base import Sample, Step
from models.classifiers.boosting import Boosting, BoostingParams
from models.classifiers.forest import Forest, ForestParams
from models.classifiers.tree import Tree, TreeParams
from models.features.matrix import Features, Sparse
from models.members.trees import Trees


def sample_of(cells, levels, labels, counts=None, weights=None):
    terms = [] if counts is None else [Sparse.from_scipy(csr_array(counts.astype(np.float32)))]
    features = Features(np.array(cells, float), np.array(levels, np.int64), terms)
    classes, size = [str(k) for k in range(labels.max() + 1)], len(labels)
    weights = np.ones(size) if weights is None else weights
    return Sample(features, labels.astype(np.int32), classes, weights, np.arange(size), 0)


def mixed(seed, classes=3, size=300):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=size)
    cells = np.column_stack(
        [labels + random.normal(size=size), (labels + random.integers(20, size=size)) % 20]
    )
    cells[random.random(cells.shape) < 0.1] = np.nan
    counts = random.poisson(0.1 + 0.5 * (np.arange(30) % classes == labels[:, None]))
    return sample_of(cells, [0, 20], labels, counts)


def fitted(learner, sample, value):
    steps = learner.path(sample, [value])
    return learner.fit(sample, steps, len(steps) - 1, lambda _: None)


@pytest.mark.parametrize(
    ("seed", "criterion", "sparse"), list(product(range(4), ["gini", "entropy"], [False, True]))
)
def test_a_tree_classifies_its_rows_as_scikit_learn_does(seed, criterion, sparse):
    random = np.random.default_rng(seed)
    values = random.poisson(2, (600, 8)) * (random.random((600, 8)) < 0.6)
    labels = (values[:, :4] + random.normal(size=(600, 4))).argmax(axis=1)
    weights = random.uniform(0.5, 1.5, 600)
    if sparse:
        sample = sample_of(np.empty((600, 0)), [], labels, values, weights)
    else:
        sample = sample_of(values, [0] * 8, labels, weights=weights)
    tree = Tree(TreeParams(criterion=criterion, max_depth=5, min_leaf=10, min_split=20))
    peer = DecisionTreeClassifier(
        criterion=criterion, max_depth=5, min_samples_leaf=10, random_state=0
    )
    assert_array_equal(
        fitted(tree, sample, 0).member.outputs(sample.features).argmax(axis=1),
        peer.fit(values, labels, weights).predict(values),
    )


@pytest.mark.parametrize(("seed", "classes"), list(product(range(4), [2, 4])))
def test_the_best_set_of_levels_is_found(seed, classes):
    random = np.random.default_rng(seed)
    levels = random.integers(7, size=400)
    labels = np.where(random.random(400) < 0.6, levels % classes, random.integers(2, size=400))
    sample = sample_of(levels[:, None], [7], labels)

    def purity(left):
        sides = [labels[left], labels[~left]]
        return sum((np.bincount(side) ** 2).sum() / len(side) for side in sides if len(side))

    stump = fitted(Tree(TreeParams(max_depth=1)), sample, 0).member
    best = max(purity(np.array(sides)[levels]) for sides in product([False, True], repeat=7))
    assert purity(stump.reached(sample.features)[:, 0] == 1) == pytest.approx(best)


@pytest.mark.parametrize(("levels", "side"), list(product([0, 2], [0, 1])))
def test_missing_values_follow_the_side_of_their_class(levels, side):
    cells = np.repeat([0, 1, np.nan], [60, 20, 10])[:, None]
    sample = sample_of(cells, [levels], np.repeat([0, 1, side], [60, 20, 10]))
    stump = fitted(Tree(TreeParams(max_depth=1)), sample, 0).member
    assert_allclose(stump.outputs(sample.features), np.eye(2)[sample.labels])


@pytest.mark.parametrize("seed", range(4))
def test_each_row_of_the_cp_table_is_the_cheapest_subtree_at_its_cp(seed):
    sample, tree = mixed(seed), Tree(TreeParams(min_leaf=2))
    steps, at_root = tree.path(sample, None), 300 - np.bincount(sample.labels).max()
    assert len(steps) > 3
    for step in steps:
        member = fitted(tree, sample, step.value).member
        wrong = (member.outputs(sample.features).argmax(axis=1) != sample.labels).sum()
        assert wrong / at_root == pytest.approx(step.facts["relative_error"])
        assert len(member.nodes.thresholds) == step.facts["splits"]
        costs = [s.facts["relative_error"] + step.value * s.facts["splits"] for s in steps]
        assert costs[steps.index(step)] == pytest.approx(min(costs))


def test_a_forest_is_the_same_in_threads_and_alone():
    sample, forest = mixed(0), Forest(ForestParams(trees=40))
    threaded = fitted(forest, sample, "sqrt")
    with parallel_config(backend="sequential"):
        assert_array_equal(fitted(forest, sample, "sqrt").out_of_bag, threaded.out_of_bag)


def test_pilots_leave_one_forest_to_grow():
    steps = Forest(ForestParams()).path(mixed(0), None)
    assert [step.value for step in steps] == [1, 5, 15]
    assert sum(step.selectable for step in steps) == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_boosted_trees_score_as_lightgbm_does(classes):
    sample, boosting = mixed(1, classes), Boosting(BoostingParams())
    (theirs,) = boosting.held_out(sample, sample.features, [Step(15)])
    ours = fitted(boosting, sample, 15).member.outputs(sample.features)
    assert_allclose(ours - ours[:, :1], theirs - theirs[:, :1], atol=1e-9)


@pytest.mark.parametrize(
    ("learner", "value"),
    [(Tree(TreeParams()), 0), (Forest(ForestParams(trees=9)), 3), (Boosting(BoostingParams()), 9)],
)
def test_restored_trees_score_alike_and_their_contributions_add_up(learner, value):
    sample = mixed(2)
    member = fitted(learner, sample, value).member
    restored = Trees.restore(*member.state())
    restored.check(sample.features, 3)
    sums = [c.base + c.amounts.sum(axis=0) for c in restored.contributions(sample.features)]
    assert_allclose(sums, member.outputs(sample.features), atol=1e-12)


@pytest.mark.parametrize("field", ["features", "levels", "classes", "value_counts", "thresholds"])
@pytest.mark.parametrize("damage", [lambda a: a[1:], lambda a: a.astype(np.int32) + 10_000])
def test_damaged_trees_are_refused(field, damage):
    sample = mixed(3)
    facts, arrays = fitted(Forest(ForestParams(trees=5)), sample, "all").member.state()
    with pytest.raises(ValueError, match=r"trees|split"):
        Trees.restore(facts, arrays | {field: damage(arrays[field])}).check(sample.features, 3)
