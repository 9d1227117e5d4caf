"""Decide what to serve, and judge that way of deciding on rows that had no say in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from models.arrays import Booleans, Floats, Integers
from models.blend import soft_log, to_posteriors
from models.parallel import run_each
from models.validation.calibration import LEAST_ROWS_TO_CALIBRATE, SOFTENING, Calibrator, calibrate
from models.validation.contest import Choice, Contender, HeldOut, best_alone
from models.validation.metrics import log_losses
from models.validation.tuning import Tuned

LEAST_SHARE = 0.03  # a member with less of the blend's weight is not worth its time in serving


@dataclass
class Decision:
    choices: list[Choice]
    calibrator: Calibrator | None = None  # None serves the one choice as it is

    @property
    def priors(self) -> Floats:
        return self.choices[0].entry.priors

    def row_weights(self, held: HeldOut) -> Floats:
        """Priors that were given must survive calibration, so the rows are weighted to match."""
        if not self.choices[0].entry.learner.has_given_priors:
            return held.weights
        shares = np.bincount(held.labels, held.weights) / held.weights.sum()
        return np.asarray(held.weights * self.priors[held.labels] / shares[held.labels])

    def posteriors(self, members: Sequence[Floats], blank: Booleans) -> Floats:
        """From each choice's log posteriors for some rows."""
        if self.calibrator is None:
            return np.exp(members[0], dtype=np.float64)
        scores = self.calibrator.scores(self.softened(members))
        posteriors = to_posteriors(scores, self.calibrator.bias, blank, self.priors)
        posteriors[blank] = np.exp(members[0][blank])  # the priors that their own fold saw
        return posteriors

    def softened(self, members: Sequence[Floats]) -> list[Floats]:
        softening = (SOFTENING * self.priors).astype(np.float32)
        return [
            soft_log(np.exp(logs), softening) if choice.entry.learner.gives_probabilities else logs
            for choice, logs in zip(self.choices, members, strict=True)
        ]

    def to_calibrate(self, held: HeldOut) -> tuple[list[Floats], Integers, Floats, Floats]:
        members = self.softened([choice.log_posteriors for choice in self.choices])
        return members, held.labels, self.row_weights(held), self.priors

    @property
    def weights(self) -> list[float]:
        return [1.0] if self.calibrator is None else self.calibrator.weights.tolist()

    def held_out(self, tuned: Tuned, rows: Booleans) -> Floats:
        return self.posteriors([c.log_posteriors[rows] for c in self.choices], tuned.blank[rows])


@dataclass
class Verdict:
    decision: Decision
    posteriors: Floats  # of the held-out rows, each part's by a decision made on the other parts
    calibration: dict[str, Any]


def decide(contenders: list[Contender], tuned: Tuned, rule: str, calibrates: bool) -> Verdict:
    held, informed = tuned.held, ~tuned.blank
    parts = np.arange(held.parts.max() + 1)
    others = [parts != part if len(parts) > 1 else None for part in parts]

    def alone(among: Booleans | None) -> Decision:
        return Decision([best_alone(contenders, held, rule, among)])

    def together(among: Booleans | None) -> Decision:
        return Decision([rivals.choose(held, rule, among) for rivals in contenders])

    as_is, loss = _part_by_part([alone(among) for among in others], tuned)
    report = {"applied": False, "log_loss_without": loss, "log_loss_with": None}
    if not calibrates or len(parts) < 2 or informed.sum() < LEAST_ROWS_TO_CALIBRATE:
        return Verdict(alone(None), as_is, report)

    whole = blended(together(None).choices, tuned)
    decisions = [together(among) for among in others]
    calls = (
        (*decision.to_calibrate(held), informed & (held.parts != part), whole.calibrator)
        for part, decision in enumerate(decisions)
    )
    for decision, calibrator in zip(decisions, run_each(calibrate, calls), strict=True):
        decision.calibrator = calibrator
    calibrated, calibrated_loss = _part_by_part(decisions, tuned)
    report |= {"applied": calibrated_loss < loss, "log_loss_with": calibrated_loss}
    if not report["applied"]:
        return Verdict(alone(None), as_is, report)
    return Verdict(_without_slight_members(whole, tuned), calibrated, report)


def _part_by_part(decisions: Sequence[Decision], tuned: Tuned) -> tuple[Floats, float]:
    """Each part's posteriors by its own decision, and their log loss."""
    held = tuned.held
    posteriors = np.empty((len(held.rows), len(decisions[0].priors)), np.float32)
    for part, decision in enumerate(decisions):
        posteriors[held.parts == part] = decision.held_out(tuned, held.parts == part)
    losses = log_losses(posteriors, held.labels)
    return posteriors, float(np.average(losses, weights=decisions[0].row_weights(held)))


def blended(choices: list[Choice], tuned: Tuned, start: Calibrator | None = None) -> Decision:
    """Calibrated on all the held-out rows."""
    decision = Decision(choices)
    decision.calibrator = calibrate(*decision.to_calibrate(tuned.held), ~tuned.blank, start)
    return decision


def _without_slight_members(decision: Decision, tuned: Tuned) -> Decision:
    assert decision.calibrator is not None
    weights = decision.calibrator.weights
    # A weight alone says little: members differ in how confident they are.
    logs = decision.softened([choice.log_posteriors for choice in decision.choices])
    says = weights * [
        np.ptp(np.nan_to_num(member, neginf=0), axis=1).mean() + 1e-9 for member in logs
    ]
    kept = says >= LEAST_SHARE * says.sum()
    if kept.all():
        return decision
    choices = [choice for choice, keep in zip(decision.choices, kept, strict=True) if keep]
    start = decision.calibrator._replace(weights=weights[kept])
    return _without_slight_members(blended(choices, tuned, start), tuned)
