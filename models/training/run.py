"""A training job from start to finish: tune, decide, refit on all rows, and report."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from models.catalog import CATALOG
from models.classifiers.base import Fit, Learner, Sample, Step
from models.classifiers.views import Viewed
from models.embeddings.base import Encoder
from models.model import Model
from models.parallel import run_each
from models.progress import Progress, stage
from models.spec import TrainingSpec
from models.table import Dataset
from models.training import auto, embedding_gain, own_rows, planning
from models.training.assembly import assemble
from models.training.reference import fit_reference
from models.training.vocabulary_limits import bounded_source
from models.validation import cautions, report, tuning
from models.validation.calibration import Calibrator
from models.validation.contest import Choice, Contender
from models.validation.copies import row_fingerprints
from models.validation.learning_curve import learning_curve
from models.validation.material import Material
from models.validation.record import Record
from models.validation.selection import Decision, Verdict, decide
from models.validation.splits import Split, make_splits
from models.warm import rehearsals


@dataclass
class Trained:
    model: Model
    algorithm: str
    settings: dict[str, Any]
    metrics: dict[str, Any]
    warnings: list[str]
    record: bytes


def train(
    dataset: Dataset, spec: TrainingSpec, progress: Progress, encoder: Encoder | None = None
) -> Trained:
    """With an encoder, the table must hold its vectors."""
    sizes = dict(zip(dataset.classes, np.bincount(dataset.labels).tolist(), strict=True))
    planning.check(spec, dataset.table.columns, sizes)
    # Sums split between BLAS threads would differ with the number of cores.
    with threadpool_limits(1, "blas"):
        return _Training(dataset, spec, progress, encoder).run()


def warm_up() -> Iterator[None]:
    """Load or compile the kernels by training on toy data, pausing after each method."""
    for dataset, spec in rehearsals():
        train(dataset, spec, lambda *_: None)
        yield


class _Training:
    def __init__(
        self, dataset: Dataset, spec: TrainingSpec, progress: Progress, encoder: Encoder | None
    ) -> None:
        progress(0, "preparing features")
        self.dataset, self.spec, self.progress = dataset, spec, progress
        is_auto = spec.algorithm == "auto"
        self.plan = (
            auto.plan(dataset, spec)
            if is_auto
            else planning.named_plan(dataset.table.columns, spec)
        )
        self.encoder = encoder
        if encoder:
            self.plan.contenders.append(planning.embedding_contender(spec))
        source, self.warnings = bounded_source(dataset, self.plan, spec.text)
        self.material = Material(dataset, spec, source)
        self.warnings += cautions.about_data(dataset, self.material.fingerprints)
        self.fitted, self.sample = self.material.fit(np.arange(dataset.table.size))
        self.entries = [entry for rivals in self.plan.contenders for entry in rivals.entries]
        for entry in self.entries:
            entry.priors = entry.learner.priors(self.sample)
        self.splits: list[Split] = []
        self.fits: dict[Choice, Fit] = {}

    def run(self) -> Trained:
        if self.plan.validation.method == "none":
            return self._finish(self._untuned(), None)
        tuned = self._tune()
        self.progress(0.8, "calibrating")
        verdict = self._decide(self.plan.contenders, tuned)
        return self._finish(verdict.decision, (tuned, verdict))

    def _decide(self, contenders: list[Contender], tuned: tuning.Tuned) -> Verdict:
        return decide(contenders, tuned, self.plan.validation.rule, self.spec.calibration == "auto")

    def _untuned(self) -> Decision:
        choices = []
        for entry in self.entries:
            values = entry.values or [entry.learner.untuned(self.sample)]
            entry.steps = entry.learner.path(self.sample, values)
            index = next(i for i, step in enumerate(entry.steps) if step.selectable)
            choices.append(Choice(entry, index))
        even = Calibrator.even(len(choices), self.entries[0].priors) if len(choices) > 1 else None
        return Decision(choices, even)

    def _tune(self) -> tuning.Tuned:
        asked, contenders = self.plan.validation, self.plan.contenders
        if asked.method != "oob":
            self.splits = make_splits(
                self.sample.labels, self.sample.units, self.dataset.times, asked
            )
        self.warnings += cautions.about_splits(self.dataset, asked, self.splits)
        self.progress(0.05, "choosing candidates")
        for entry in self.entries:
            entry.steps = entry.learner.path(self.sample, entry.values)
        tick = stage(self.progress, "validating", 0.1, 0.8)
        if asked.method != "oob":
            return tuning.by_folds(self.material, self.sample, contenders, self.splits, tick)
        tuned = tuning.out_of_bag(self.material, self.sample, contenders[0], tick)
        self.fits = tuned.fits
        return tuned

    def _finish(
        self, decision: Decision, validated: tuple[tuning.Tuned, Verdict] | None
    ) -> Trained:
        fits = self._refit(decision, 0.82 if validated else 0.1)
        self.warnings += [warning for fit in fits for warning in fit.warnings]
        self.progress(0.95, "measuring")
        record = self._record(validated)
        entry = decision.choices[0].entry
        is_variant = entry.name not in CATALOG or (
            isinstance(entry.learner, Viewed) and self.plan.blocks
        )
        algorithm = "blend" if len(fits) > 1 or is_variant else entry.name
        members = [fit.member for fit in fits]
        reference = fit_reference(self.dataset.table, self.fitted, record)
        model = assemble(
            algorithm,
            self.dataset.classes,
            self.fitted.featuriser(),
            decision,
            members,
            record,
            reference,
        )
        if self.encoder and any(c.entry.name == planning.EMBEDDING for c in decision.choices):
            model.embedded_by, model.encoder = self.encoder.identity, self.encoder
        metrics: dict[str, Any] = {"method": self.plan.validation.method, "rows": 0}
        metrics |= dict.fromkeys(report.HELD_OUT_FIGURES)
        metrics |= own_rows.figures(model, fits, self.sample)
        if self.encoder:
            metrics["embeddings"] = embedding_gain.figures(model, self.encoder, self.dataset.table)
            self.warnings += [] if model.encoder else [embedding_gain.LEFT_OUT]
        if len(fits) == 1:
            metrics |= fits[0].details
        if validated:
            metrics |= self._held_out_figures(*validated, metrics)
            self.warnings += cautions.about_results(metrics)
        return Trained(
            model,
            algorithm,
            self._settings(decision, model),
            metrics,
            self.warnings,
            record.to_bytes(),
        )

    def _refit(self, decision: Decision, start: float) -> list[Fit]:
        tick, choices = stage(self.progress, "fitting all rows", start, 0.95), decision.choices
        if len(choices) == 1:
            entry, at = choices[0]
            return [
                self.fits.get(choices[0]) or entry.learner.fit(self.sample, entry.steps, at, tick)
            ]
        calls = [(entry.learner, self.sample, entry.steps, at) for entry, at in choices]
        fits = []
        for choice, (fit, steps) in zip(choices, run_each(_fit, calls), strict=True):
            choice.entry.steps = steps
            fits.append(fit)
            tick(len(fits) / len(choices))
        return fits

    def _held_out_figures(
        self, tuned: tuning.Tuned, verdict: Verdict, so_far: dict[str, Any]
    ) -> dict[str, Any]:
        asked, contenders, decision = self.plan.validation, self.plan.contenders, verdict.decision
        figures = report.held_out_figures(verdict, tuned.held, self.dataset.classes)
        leading = next(c for c in contenders if decision.choices[0].entry in c.entries)
        figures["tuning"] = report.tuning(leading, tuned.held, asked.rule)
        if "cp_table" in so_far:
            figures["cp_table"] = report.with_held_out_errors(
                so_far["cp_table"], decision.choices[0], tuned.held
            )
        if self.spec.algorithm == "auto" or self.encoder:
            figures["leaderboard"] = report.leaderboard(contenders, tuned, verdict, asked.rule)
        if self.encoder:
            without = self._decide(contenders[:-1], tuned)
            figures["embeddings"] = so_far["embeddings"] | embedding_gain.held_out(
                without, verdict, tuned.held
            )
        if asked.learning_curve:
            tick = stage(self.progress, "drawing the learning curve", 0.95, 0.99)
            figures["learning_curve"] = learning_curve(self.material, self.splits, decision, tick)
        return figures

    def _record(self, validated: tuple[tuning.Tuned, Verdict] | None) -> Record:
        dataset = self.dataset
        known = (
            dataset.row_ids,
            row_fingerprints(dataset, self.material.fingerprints),
            self.sample.labels,
            self.sample.units,
        )
        if validated is None:
            no_rows = np.empty(0, np.int64)
            return Record(*known, no_rows, no_rows, np.empty((0, len(dataset.classes)), np.float32))
        held, order = validated[0].held, np.argsort(validated[0].held.rows)
        posteriors = validated[1].posteriors[order].astype(np.float32)
        return Record(*known, held.rows[order], held.folds[order] + 1, posteriors)

    def _settings(self, decision: Decision, model: Model) -> dict[str, Any]:
        members = [
            {
                "algorithm": choice.entry.name,
                "weight": weight,
                "params": choice.entry.learner.params.model_dump(by_alias=True) | choice.settings,
            }
            for choice, weight in zip(decision.choices, decision.weights, strict=True)
        ]
        return {
            "columns": [column.name for column in self.dataset.table.columns],
            "params": members[0]["params"] if len(members) == 1 else None,
            "members": members,
            "text": [vocabulary.describe() for vocabulary in self.fitted.vocabularies],
            "validation": planning.applied(self.plan.validation, len(self.splits)),
            "embeddings": model.embedded_by and model.embedded_by.model_dump(),
            "calibrated": decision.calibrator is not None and self.plan.validation.method != "none",
            "class_weight": self.spec.class_weight,
        }


def _fit(
    learner: Learner[Any], sample: Sample, steps: list[Step], at: int
) -> tuple[Fit, list[Step]]:
    """The steps come back too: on another machine, it is a copy that gains facts."""
    return learner.fit(sample, steps, at, lambda _: None), steps
