"""Folds, calibration and share estimates, on inputs whose right answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import log_softmax, softmax

from models.spec import ValidationSpec
from models.validation import copies
from models.validation.calibration import calibrate
from models.validation.evaluation import difference, is_gain
from models.validation.record import Record
from models.validation.shares import estimator
from models.validation.splits import make_splits

seeds = st.integers(0, 2**16)


@given(seeds, st.integers(2, 10))
def test_folds_are_stratified_and_cover_each_row_once(seed, folds):
    labels = np.random.default_rng(seed).choice(3, 100, p=[0.7, 0.25, 0.05])
    splits = make_splits(
        labels, np.arange(100), None, ValidationSpec(method="cv", folds=folds, seed=seed)
    )
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(100))
    counts = np.array([np.bincount(labels[split.test], minlength=3) for split in splits])
    assert len(splits) == folds and np.ptp(counts, axis=0).max() <= 1


@given(seeds, st.sampled_from(["cv", "holdout"]), st.booleans())
def test_no_copy_or_group_is_on_both_sides(seed, method, by_time):
    random = np.random.default_rng(seed)
    texts, groups = random.integers(1, 600, 200).astype(np.uint64), random.integers(300, size=200)
    times = random.integers(30, size=200).astype(float) if by_time else None
    units, labels = copies.units(texts, groups), random.integers(2, size=200)
    for train, test in make_splits(labels, units, times, ValidationSpec(method=method)):
        assert not set(texts[train]) & set(texts[test]) and not set(groups[train]) & set(
            groups[test]
        )
        assert not by_time or times[train].max() < times[test].min()


def test_calibration_finds_the_true_temperature_and_ignores_useless_members():
    random = np.random.default_rng(0)
    truth = random.normal(size=(20_000, 4))
    labels = (truth + random.gumbel(size=truth.shape)).argmax(axis=1)
    backwards = -truth + 3 * random.normal(size=truth.shape)
    members = [log_softmax(scores, axis=1) for scores in (5 * truth + [2, 0, 0, 0], backwards)]
    found = calibrate(members, labels, np.ones(len(labels)), np.full(4, 0.25), labels >= 0)
    assert found.weights == approx([0.2, 0], abs=0.01)
    posteriors = softmax(found.scores(members) + found.bias, axis=1)
    assert np.abs(posteriors - softmax(truth, axis=1)).max() < 0.03


@pytest.mark.parametrize(
    ("random_sample", "widest"), [(False, 0.25), (True, 0.13)], ids=["shifted", "drawn alike"]
)
def test_share_intervals_hold_the_truth_and_are_no_wider_than_they_must_be(random_sample, widest):
    random, covered = np.random.default_rng(0), []

    def scored(sizes):
        labels = np.repeat(np.arange(3), sizes)
        return labels, softmax(
            1.5 * np.eye(3)[labels] + random.normal(size=(len(labels), 3)), axis=1
        )

    def draw(size):
        return random.multinomial(size, [0.6, 0.25, 0.15])

    for _ in range(300):
        labels, posteriors = scored(draw(450) if random_sample else [150, 150, 150])
        rows = np.arange(len(labels))
        record = Record(
            row_ids=rows,
            fingerprints=rows,
            labels=labels,
            units=rows,
            held_rows=rows,
            folds=rows,
            posteriors=posteriors,
        )
        truth, batch = scored(draw(400))
        found = estimator(record, "abc", random_sample=random_sample).estimate(
            batch.sum(axis=0), np.bincount(batch.argmax(axis=1))
        )
        low, high = found["a"]["interval"]
        covered.append(low < np.mean(truth == 0) < high)
        assert high - low < widest
    # Above 95%, since these posteriors need no allowance for the refit.
    assert 0.95 < np.mean(covered) < 0.995


def test_equal_accuracy_with_clearly_lower_log_loss_is_a_gain_one_way_only():
    labels, units = np.arange(40) % 2, np.arange(40)
    sure, unsure = (np.eye(2)[labels] * (2 * share - 1) + 1 - share for share in (0.9, 0.6))
    assert is_gain(difference(unsure, sure, labels, units))
    assert not is_gain(difference(sure, unsure, labels, units))
    assert not is_gain(difference(sure, sure, labels, units))
