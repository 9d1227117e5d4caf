"""Judging versions on labelled rows."""

from typing import Any

import numpy as np

from app.corpora.names import listing
from app.errors import Invalid
from app.insight.subject import Subject
from models.arrays import Floats, Integers
from models.table import Table
from models.validation import copies, curves, evaluation, metrics

Paired = tuple[Floats, Floats, Integers, Integers]  # two versions' posteriors, labels and units


def evaluate(
    subject: Subject, *, name: str, number: int | None, with_curves: bool
) -> dict[str, Any]:
    corpus = subject.corpus(name, number)
    dataset = subject.rows(corpus)
    classes = sorted({*subject.model.classes, *dataset.classes})
    labels = evaluation.positions(dataset.classes, classes)[dataset.labels]
    posteriors = evaluation.posteriors_of(subject.model, dataset.table, classes)
    seen, warnings = subject.trained_on(corpus, dataset), []
    if seen.any():
        warnings.append(
            f"The version was trained on {seen.sum():,} of these {len(seen):,} rows, which "
            "flatters it. unseen has the figures without them."
        )
    if unknown := sorted(set(dataset.classes) - set(subject.model.classes)):
        warnings.append(
            f"The model has no class {listing(unknown)}, so those rows count as errors."
        )
    return {
        "corpus": name,
        "corpus_version": corpus.number,
        **metrics.assess(posteriors, labels, classes, _units(dataset.table)),
        "trained_rows": int(seen.sum()),
        "unseen": None if seen.all() else metrics.headline(posteriors[~seen], labels[~seen]),
        "curves": curves.threshold_curves(posteriors, labels, classes) if with_curves else None,
        "warnings": warnings,
    }


def compare(
    first: Subject, second: Subject, *, name: str | None, number: int | None
) -> dict[str, Any]:
    """On a corpus's rows that neither was trained on or, with no corpus, on out-of-fold ones."""
    paired = (
        _out_of_fold(first, second) if name is None else _on_corpus(first, second, name, number)
    )
    *posteriors, labels, units = paired
    difference = evaluation.difference(*paired)
    reverse = evaluation.difference(posteriors[1], posteriors[0], labels, units)
    gains = (first.version.number, reverse), (second.version.number, difference)
    return {
        "corpus": name,
        "rows": len(labels),
        "versions": [
            {"version": subject.version.number} | metrics.headline(own, labels)
            for subject, own in zip((first, second), posteriors, strict=True)
        ],
        "difference": difference,
        "better": next((number for number, change in gains if evaluation.is_gain(change)), None),
    }


def _on_corpus(first: Subject, second: Subject, name: str, number: int | None) -> Paired:
    corpus = first.corpus(name, number)
    one, other = first.rows(corpus), second.rows(corpus)
    unseen = np.flatnonzero(~first.trained_on(corpus, one) & ~second.trained_on(corpus, other))
    if not len(unseen):
        raise Invalid(
            "no_held_out_rows",
            f"One version or the other was trained on every row of {name!r}. Name another corpus, "
            "or none to compare their out-of-fold predictions.",
        )
    classes = sorted({*first.model.classes, *second.model.classes, *one.classes})
    table = one.table.take(unseen)
    return (
        evaluation.posteriors_of(first.model, table, classes),
        evaluation.posteriors_of(second.model, other.table.take(unseen), classes),
        evaluation.positions(one.classes, classes)[one.labels[unseen]],
        _units(table),
    )


def _out_of_fold(first: Subject, second: Subject) -> Paired:
    classes = sorted({*first.model.classes, *second.model.classes})
    one, other = first.validated_record, second.validated_record
    _, in_one, in_other = np.intersect1d(
        one.row_ids[one.held_rows], other.row_ids[other.held_rows], return_indices=True
    )
    labels = evaluation.positions(first.model.classes, classes)[one.held_labels[in_one]]
    agreed = (
        labels == evaluation.positions(second.model.classes, classes)[other.held_labels[in_other]]
    )
    corpora = [subject.training_corpus for subject in (first, second)]
    if (
        not agreed.any()
        or len({corpus and corpus.corpus_id for corpus in corpora}) > 1
        or None in corpora
    ):
        raise Invalid(
            "no_held_out_rows",
            "The two versions have no held-out row of one corpus in common. Name a corpus of "
            "labelled rows to compare them on.",
        )
    in_one, in_other = in_one[agreed], in_other[agreed]
    return (
        evaluation.widened(one.posteriors[in_one], first.model.classes, classes),
        evaluation.widened(other.posteriors[in_other], second.model.classes, classes),
        labels[agreed],
        one.units[one.held_rows[in_one]],
    )


def _units(table: Table) -> Integers:
    return copies.units(copies.fingerprints(table))


def class_shares(subject: Subject, totals: Floats, *, random_sample: bool) -> dict[str, Any]:
    from models.validation.shares import estimator  # brings in SciPy's optimisers

    record, classes = subject.validated_record, subject.model.classes
    return estimator(record, classes, random_sample=random_sample).estimate(*totals)
