"""Score every candidate on rows that it has not seen: by folds, or out of bag."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Booleans, Floats, Integers, kernel
from models.blend import blank_rows, soft_log
from models.classifiers.base import Fit, Learner, Sample, Step
from models.errors import LearningError
from models.parallel import run_each
from models.progress import Tick, part_of
from models.validation.contest import Choice, Contender, Entry, HeldOut
from models.validation.copies import renumbered
from models.validation.material import Material
from models.validation.splits import Split, deal

PARTS_OF_ONE_SPLIT = 5

Work = Sequence[tuple[Learner[Any], Sequence[Step]]]


class FoldScores(NamedTuple):
    log_posteriors: list[list[Floats]]  # float32; for each learner, for each step
    blank: Booleans  # the rows that hold no evidence


@dataclass
class Tuned:
    held: HeldOut
    blank: Booleans
    fits: dict[Choice, Fit] = field(default_factory=dict)  # any already made from all rows


def by_folds(
    material: Material, sample: Sample, contenders: list[Contender], splits: list[Split], tick: Tick
) -> Tuned:
    sizes = [len(split.test) for split in splits]
    rows = np.concatenate([split.test for split in splits])
    held = _held_out(material, sample, rows, np.repeat(np.arange(len(splits)), sizes))
    pending = [(rivals, entry) for rivals in contenders for entry in rivals.entries]
    done = 0.0
    while pending:
        work = [(entry.learner, entry.steps[len(entry.errors) :]) for _, entry in pending]
        # How many rounds there will be is unknown, so each takes most of what is left.
        round_tick, done = part_of(tick, done, 0.8 + 0.2 * done), 0.8 + 0.2 * done
        folds = []
        for scored in run_each(score_fold, [(material, split, work) for split in splits]):
            folds.append(scored)
            round_tick(len(folds) / len(splits))
        for position, (rivals, entry) in enumerate(pending):
            for _ in work[position][1]:
                pieces = [fold.log_posteriors[position].pop(0) for fold in folds]
                rivals.enter(entry, len(entry.errors), np.concatenate(pieces), held)
        pending = [(rivals, entry) for rivals, entry in pending if _lengthen(entry, sample, held)]
    return Tuned(held, np.concatenate([fold.blank for fold in folds]))


def score_fold(material: Material, split: Split, work: Work) -> FoldScores:
    fitted, sample = material.fit(split.train)
    test = fitted.features(split.test)
    blank = blank_rows(test, material.source.word_blocks)
    scored = []
    for learner, steps in work:
        priors = soft_log(learner.priors(sample), np.zeros(1))
        scored.append(
            [_normalised(s, blank, priors) for s in learner.held_out(sample, test, steps)]
        )
    return FoldScores(scored, blank)


def _lengthen(entry: Entry, sample: Sample, held: HeldOut) -> bool:
    """Add steps to a path of the method's own choosing while its end is its best point."""
    *earlier, last = (np.average(e, weights=held.part_sizes) for e in entry.errors.values())
    if entry.values is not None or (
        earlier and last >= min(earlier) * (1 - entry.learner.worth_going_on)
    ):
        return False
    entry.steps += entry.learner.further(sample, entry.steps)
    return len(entry.steps) > len(entry.errors)


def out_of_bag(material: Material, sample: Sample, contender: Contender, tick: Tick) -> Tuned:
    entries = contender.entries
    choices = [Choice(e, i) for e in entries for i, step in enumerate(e.steps) if step.selectable]
    posteriors = []
    for done, choice in enumerate(choices):
        own_tick = part_of(tick, done / len(choices), (done + 1) / len(choices))
        fit = choice.entry.learner.fit(sample, choice.entry.steps, choice.at, own_tick)
        assert fit.out_of_bag is not None
        posteriors.append(fit.out_of_bag)
    rows = np.flatnonzero(np.all([~np.isnan(found[:, 0]) for found in posteriors], axis=0))
    if not len(rows):
        raise LearningError(
            "cannot_validate",
            "Every tree drew every row, so none is out of bag. Lower params.sample_fraction, draw "
            "with replacement, or set validation.method to 'cv'.",
        )
    held = _held_out(material, sample, rows, np.zeros(len(rows), np.int64))
    blank = blank_rows(sample.features, material.source.word_blocks)[rows]
    for choice, found in zip(choices, posteriors, strict=True):
        priors = np.log(choice.entry.learner.priors(sample))
        scores = _normalised(soft_log(found[rows], np.zeros(1)), blank, priors)
        contender.enter(choice.entry, choice.at, scores, held)
    # Forests are large, so only the last is kept; the same seed grows any other again.
    return Tuned(held, blank, {choices[-1]: fit})


def _held_out(material: Material, sample: Sample, rows: Integers, folds: Integers) -> HeldOut:
    labels, units, parts = sample.labels[rows], renumbered(sample.units[rows]), folds
    if not folds.any():
        parts = renumbered(deal(labels, units, np.ones(PARTS_OF_ONE_SPLIT), material.seed))
    return HeldOut(rows, folds, parts, labels, sample.weights[rows], units)


@kernel
def _normalised(scores: Floats, blank: Booleans, log_priors: Floats) -> Floats:
    """Log posteriors, as serving would give them."""
    logs = np.empty(scores.shape, np.float32)
    for row in range(len(scores)):
        top, total = -np.inf, 0.0
        for score in scores[row]:
            top = max(top, score)
        for score in scores[row]:
            total += np.exp(score - top) if score - top > -25 else 0.0
        shift = top + np.log(total)
        uninformed = blank[row] or top == -np.inf
        for k in range(len(log_priors)):
            logs[row, k] = log_priors[k] if uninformed else scores[row, k] - shift
    return logs
