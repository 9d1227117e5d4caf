"""Judging a version by true labels, and keeping the labelled inputs."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Integer, Select, and_, cast, delete, func, select
from sqlalchemy.orm import Session

from app.corpora.names import listing
from app.corpora.values import bind_inputs
from app.errors import NotFound
from app.feedback.tables import Feedback
from app.limits import CorpusLimits
from app.prediction.served import Served
from app.registry.tables import Version
from app.traffic.periods import WINDOWS, WindowName
from models.validation import evaluation, metrics

IS_PENDING = Feedback.corpus.is_(None)


def judge(
    served: Served, inputs: Sequence[Any], labels: Sequence[str], limits: CorpusLimits
) -> list[Feedback]:
    """Rows to store. They are no traffic, since the inputs were counted when first sent."""
    from app.corpora.reading.labels import check_label

    for label in set(labels):
        check_label(label)
    model = served.model
    table = bind_inputs(model.columns, inputs, max_document_chars=limits.max_document_chars)
    # A last column of zeros stands for every class that the model lacks.
    posteriors = evaluation.posteriors_of(model, table, [*model.classes, ""])
    best = posteriors.argmax(axis=1)
    losses = metrics.log_losses(posteriors, evaluation.positions(labels, model.classes))
    bare = dict.fromkeys(column.name for column in model.columns)
    text = next((column.name for column in model.columns if column.kind == "text"), "")
    return [
        Feedback(
            model=served.entry.model,
            version=served.entry.number,
            input=item if isinstance(item, dict) else bare | {text: item},
            label=label,
            predicted=model.classes[best[row]],
            is_right=model.classes[best[row]] == label,
            confidence=float(posteriors[row, best[row]]),
            log_loss=float(losses[row]),
        )
        for row, (item, label) in enumerate(zip(inputs, labels, strict=True))
    ]


def warn_of(served: Served, labels: Sequence[str]) -> list[str]:
    if unknown := sorted(set(labels) - set(served.model.classes)):
        return [f"The version has no class {listing(unknown)}, so those rows count as errors."]
    return []


def of_model(model: str) -> Select[Feedback]:
    return select(Feedback).filter_by(model=model)


def count_pending(session: Session, *, model: str) -> int:
    return session.scalar(select(func.count()).where(Feedback.model == model, IS_PENDING)) or 0


def figures_by_version(window: WindowName | None) -> Select[*tuple[Any, ...]]:
    figures = select(
        Feedback.model,
        Feedback.version,
        func.count().label("rows"),
        func.sum(cast(Feedback.is_right, Integer)).label("correct"),
        func.avg(Feedback.log_loss).label("log_loss"),
        func.avg(Feedback.confidence).label("mean_confidence"),
    ).group_by(Feedback.model, Feedback.version)
    return (
        figures.where(Feedback.created_at >= WINDOWS[window].first_start()) if window else figures
    )


def accuracy_by_version(
    session: Session, *, model: str, window: WindowName | None
) -> list[dict[str, Any]]:
    found = figures_by_version(window).where(Feedback.model == model).subquery()
    judged = and_(Version.model == model, Version.number == found.c.version)
    query = select(found, Version.scores).outerjoin(Version, judged).order_by(found.c.version)
    return [
        dict(row)
        | {
            "accuracy": row["correct"] / row["rows"],
            "interval": metrics.wilson_interval(row["correct"] / row["rows"], row["rows"]),
            "validation_accuracy": (row["scores"] or {}).get("accuracy"),
        }
        for row in session.execute(query).mappings()
    ]


def forget(session: Session, *, model: str, item: int | None = None) -> None:
    """One item, or all of the model's."""
    everything = delete(Feedback).filter_by(model=model)
    if item is None:
        session.execute(everything)
    elif session.scalar(everything.filter_by(id=item).returning(Feedback.id)) is None:
        raise NotFound(
            "feedback_not_found",
            f"Model {model!r} has no feedback {item}. GET /v1/models/{model}/feedback lists it.",
        )
