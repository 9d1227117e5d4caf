"""A version's out-of-fold predictions, row by row."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from app.corpora.names import listing, quote
from app.downloads import safe_csv
from app.errors import Invalid
from app.insight.subject import Subject
from app.schemas import Paging
from models.arrays import Integers
from models.validation import evaluation

CELLS_A_CHUNK = 200_000


def matching(subject: Subject, *, label: str | None, predicted: str | None) -> Integers:
    """Positions among the held-out rows. With both filters, one cell of the confusion matrix."""
    record, classes = subject.validated_record, subject.model.classes
    wanted = np.ones(len(record.held_rows), bool)
    for name, found in ((label, record.held_labels), (predicted, record.posteriors.argmax(axis=1))):
        if name is not None and name not in classes:
            raise Invalid(
                "unknown_class",
                f"There is no class {quote(name)}. Choose one of: {listing(classes)}.",
                choices=classes,
            )
        if name is not None:
            wanted &= found == classes.index(name)
    return np.flatnonzero(wanted)


def page(subject: Subject, positions: Integers, paging: Paging) -> dict[str, Any]:
    record, classes = subject.record, subject.model.classes
    shown = positions[paging.offset : paging.offset + paging.limit]
    row_ids = record.row_ids[record.held_rows[shown]].tolist()
    items = []
    for at, row, (values, label) in zip(shown, row_ids, subject.current_rows(row_ids), strict=True):
        posteriors = record.posteriors[at]
        items.append(
            {
                "row": row,
                "fold": int(record.folds[at]),
                "label": classes[record.labels[record.held_rows[at]]],
                "predicted": classes[posteriors.argmax()],
                "confidence": float(posteriors.max()),
                "probabilities": dict(zip(classes, posteriors.tolist(), strict=True)),
                "values": values,
                "current_label": label,
            }
        )
    return paging.wrap(items, len(positions))


def label_errors(subject: Subject, paging: Paging) -> dict[str, Any]:
    found = page(subject, evaluation.suspects(subject.validated_record), paging)
    for item in found["items"]:
        item["suggested"] = item.pop("predicted")
        item["label_probability"] = item.pop("probabilities")[item["label"]]
    return found


def as_csv(subject: Subject, positions: Integers) -> Iterator[bytes]:
    import polars as pl

    record, classes = subject.record, pl.Series(subject.model.classes)
    chunks = np.array_split(positions, 1 + len(positions) * len(classes) // CELLS_A_CHUNK)
    for number, chunk in enumerate(chunks):
        rows, posteriors = record.held_rows[chunk], record.posteriors[chunk]
        columns = {
            "row": record.row_ids[rows],
            "fold": record.folds[chunk],
            "label": classes.gather(record.labels[rows]),
            "predicted": classes.gather(posteriors.argmax(axis=1)),
        }
        columns |= {f"p_{name}": posteriors[:, k] for k, name in enumerate(classes)}
        yield safe_csv(pl.DataFrame(columns), header=number == 0)
