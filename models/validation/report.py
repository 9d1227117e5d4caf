"""A version's metrics, as its users read them."""

from typing import Any

import numpy as np

from models.validation.contest import Choice, Contender, HeldOut, part_errors
from models.validation.metrics import assess, headline
from models.validation.selection import Decision, Verdict, blended
from models.validation.tuning import Tuned

# Without validation these are undefined.
HELD_OUT_FIGURES = (
    "accuracy", "misclassification_rate", "macro_f1", "log_loss", "brier", "ece", "roc_auc",
    "mean_confidence", "intervals", "per_class", "per_fold", "confusion_matrix", "reliability",
    "accuracy_by_coverage", "tuning", "calibration", "kappa",
)  # fmt: skip


def held_out_figures(verdict: Verdict, held: HeldOut, classes: list[str]) -> dict[str, Any]:
    folds = [held.folds == fold for fold in range(held.folds.max() + 1)]
    return assess(verdict.posteriors, held.labels, classes, held.units) | {
        "per_fold": [
            {"fold": fold} | headline(verdict.posteriors[rows], held.labels[rows])
            for fold, rows in enumerate(folds, 1)
        ],
        "calibration": verdict.calibration,
    }


def tuning(contender: Contender, held: HeldOut, rule: str) -> dict[str, Any]:
    """Each candidate's score, before calibration, and what each rule picks."""
    curve = []
    for entry in contender.entries:
        for index, step in enumerate(entry.steps):
            choice = Choice(entry, index)
            point = choice.settings | {
                "score": step.facts.get(contender.metric),
                "standard_error": None,
            }
            if index in entry.errors:
                error = float(np.average(entry.errors[index], weights=held.part_sizes))
                point["score"] = error if contender.metric == "log_loss" else 1 - error
                point["standard_error"] = contender.standard_error(choice, held.part_sizes)
            curve.append(step.facts | point | {"selectable": step.selectable})
    return {
        "setting": contender.entries[0].learner.main,
        "metric": contender.metric,
        "tempered": contender.tempered,
        "rule": rule,
        "chosen": contender.choose(held, rule).settings,
        "best": contender.choose(held, "best").settings,
        "one_se": contender.choose(held, "one_se").settings,
        "curve": curve,
    }


def with_held_out_errors(
    cp_table: list[dict[str, Any]], choice: Choice, held: HeldOut
) -> list[dict[str, Any]]:
    """rpart's `xerror` and `xstd`: held-out errors as a share of the root's."""
    entry, size = choice.entry, held.weights.sum()
    root = 1 - np.bincount(held.labels, held.weights).max() / size
    found = {}
    for index, log_posteriors in entry.log_posteriors.items() if root > 0 else ():
        error = np.average(part_errors(log_posteriors, held, "accuracy"), weights=held.part_sizes)
        spread = np.sqrt(max(error * (1 - error), 0) / size)
        step = entry.steps[index]
        found[step.facts["splits"]] = {"cv_error": error / root, "cv_standard_error": spread / root}
    return [
        row | {k: float(v) for k, v in found.get(row["splits"], {}).items()} for row in cp_table
    ]


def leaderboard(
    contenders: list[Contender], tuned: Tuned, verdict: Verdict, rule: str
) -> list[dict[str, Any]]:
    """Each method alone at its chosen setting, calibrated if the model is, and then the blend."""
    decision, everyone = verdict.decision, np.ones(len(tuned.blank), bool)
    served = {
        c.entry.name: weight for c, weight in zip(decision.choices, decision.weights, strict=True)
    }
    board = []
    for contender in contenders:
        choice = contender.choose(tuned.held, rule)
        alone = Decision([choice])
        if decision.calibrator is not None:
            alone = blended([choice], tuned)
        board.append(
            {"name": choice.entry.name, "weight": served.get(choice.entry.name, 0.0)}
            | headline(alone.held_out(tuned, everyone), tuned.held.labels)
            | {"tuning": tuning(contender, tuned.held, rule)}
        )
    if len(served) > 1:
        figures = headline(verdict.posteriors, tuned.held.labels)
        board.append({"name": "blend", "weight": None} | figures | {"tuning": None})
    return sorted(board, key=lambda row: row["log_loss"])
