"""Whether a newly trained version has beaten production."""

from typing import Any

import numpy as np

from app.errors import SortalError
from app.insight.subject import Subject
from app.registry.compatibility import breaking_changes
from app.retraining.schemas import Promotion
from models.validation import evaluation, metrics


def judge(production: Subject, challenger: Subject, *, min_rows: int) -> Promotion:
    """By the challenger's out-of-fold posteriors, on the rows that production never saw."""
    from app.retraining.rollbacks import doubtful_labels  # brings in Polars

    number, corpus = production.version.number, challenger.corpus(None)

    def declined(reason: str, detail: str, **more: Any) -> Promotion:
        return Promotion(reason=reason, detail=detail, production=number, **more)

    if changes := breaking_changes(production.version, challenger.version):
        return declined(
            "incompatible",
            f"The new version {' and '.join(changes)}. If its callers are ready for that, move "
            "the alias with force.",
        )
    if doubt := doubtful_labels(production, corpus):
        return declined(
            "rolled_back",
            f"Version {doubt.version} was rolled back, and the corpus still has {doubt.labels:,} "
            f"of the labels that came with it. To undo them, POST /v1/corpora/{corpus.corpus.name}"
            f"/versions/{production.version.corpus_version}/restore. If they are right, move the "
            "alias yourself.",
        )
    try:
        dataset = production.rows(corpus)
    except SortalError as error:
        return declined("incomparable", f"Production cannot score the corpus. {error}")
    record, own = challenger.record, challenger.model.classes
    _, in_record, in_dataset = np.intersect1d(
        record.row_ids[record.held_rows], dataset.row_ids, return_indices=True
    )
    is_unseen = ~production.trained_on(corpus, dataset)[in_dataset]
    in_record, in_dataset = in_record[is_unseen], in_dataset[is_unseen]
    units = record.units[record.held_rows[in_record]]
    if (distinct := len(np.unique(units))) < min_rows:
        return declined(
            "too_few_rows",
            f"There are too few rows to compare on: {distinct:,} held-out rows are new to version "
            f"{number} (copies and groups count once), and {min_rows:,} are needed. Add labelled "
            "rows or feedback, or move the alias yourself.",
            rows=len(units),
        )
    labels, new = record.held_labels[in_record], record.posteriors[in_record]
    old = evaluation.posteriors_of(production.model, dataset.table.take(in_dataset), own)
    figures = [metrics.headline(posteriors, labels) for posteriors in (old, new)]
    difference = evaluation.difference(old, new, labels, units)
    is_better = evaluation.is_gain(difference)
    summary = (
        f"On {len(labels):,} rows that version {number} never saw, accuracy went from "
        f"{figures[0]['accuracy']:.1%} to {figures[1]['accuracy']:.1%}, and log loss from "
        f"{figures[0]['log_loss']:.3f} to {figures[1]['log_loss']:.3f}."
    )
    return Promotion(
        reason="better" if is_better else "not_better",
        detail=summary if is_better else f"{summary} That is not clearly better.",
        production=number,
        rows=len(labels),
        versions=figures,
        difference=difference,
    )
