"""Which rows each fold trains on, and which it is scored on.

scikit-learn's StratifiedGroupKFold does what `deal` does, but takes seconds for 10,000 groups.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers, kernel
from models.errors import LearningError
from models.spec import ValidationSpec


class Split(NamedTuple):
    train: Integers
    test: Integers


def make_splits(
    labels: Integers, units: Integers, times: Floats | None, spec: ValidationSpec
) -> list[Split]:
    """Stratified, and never parting a unit. There may be fewer folds than were asked for."""
    holdout = np.array([1 - spec.test_fraction, spec.test_fraction])
    shares = holdout if spec.method == "holdout" else np.ones(spec.folds + (times is not None))
    if times is not None:
        splits = _by_time(units, times, shares)
    elif spec.method == "holdout":
        splits = [_split(deal(labels, units, shares, spec.seed), 1)]
    else:
        in_largest_class = np.bincount(labels[np.unique(units, return_index=True)[1]]).max()
        folds = deal(labels, units, shares[: max(2, in_largest_class)], spec.seed)
        splits = [_split(folds, fold) for fold in np.unique(folds)]
    splits = [split for split in splits if len(split.train) and len(split.test)]
    if not splits:
        raise LearningError(
            "cannot_validate",
            "No row can be held out: there are too few distinct rows, groups or times. Add rows, "
            "change validation's group_column, time_column or test_fraction, or set "
            "validation.method to 'none'.",
        )
    return splits


def _split(folds: Integers, fold: int) -> Split:
    return Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))


def _by_time(units: Integers, times: Floats, shares: Floats) -> list[Split]:
    """Each period is tested on what came before it. Rows of one moment share a period."""
    dated = np.flatnonzero(~np.isnan(times))
    if not len(dated):
        return []
    _, moments, sizes = np.unique(times[dated], return_inverse=True, return_counts=True)
    middles = (np.cumsum(sizes) - sizes / 2) / len(dated)
    periods = np.searchsorted(np.cumsum(shares) / shares.sum(), middles)
    periods[0], periods[-1] = 0, (len(shares) - 1) * (len(sizes) > 1)
    splits = []
    for period in range(1, len(shares)):
        train, test = dated[periods[moments] < period], dated[periods[moments] == period]
        splits.append(Split(train, test[~np.isin(units[test], units[train])]))
    return splits


def deal(labels: Integers, units: Integers, shares: Floats, seed: int) -> Integers:
    """Give each row a fold, so that each fold gets about its share of every class."""
    sizes = np.bincount(units)
    classes = np.zeros(len(sizes), np.int64)
    classes[units] = labels
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = np.lexsort((shuffled, classes, -sizes))  # large units first, while there is room
    starts = np.concatenate([[0], np.cumsum(sizes)])
    by_unit = labels[np.argsort(units, kind="stable")].astype(np.int64)
    folds = _deal(order, starts, by_unit, np.bincount(labels), shares / shares.sum())
    return folds[units]


@kernel
def _deal(
    order: Integers, starts: Integers, labels: Integers, totals: Integers, shares: Floats
) -> Integers:
    folds = np.zeros(len(order), np.int64)
    held, sizes = np.zeros((len(shares), len(totals))), np.zeros(len(shares))
    for unit in order:
        own = labels[starts[unit] : starts[unit + 1]]
        least = np.inf
        for fold in range(len(shares)):
            fullness = 1e-9 * sizes[fold] / len(labels)  # settles ties
            for label in own:
                fullness += (held[fold, label] + 0.5) / totals[label]
            if fullness / shares[fold] < least:
                least, folds[unit] = fullness / shares[fold], fold
        for label in own:
            held[folds[unit], label] += 1
        sizes[folds[unit]] += len(own)
    return folds
