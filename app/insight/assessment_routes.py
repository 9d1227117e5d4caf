from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from app.dependencies import AppDatabase
from app.downloads import attachment
from app.gate.policy import policy
from app.insight import assessment, held_out
from app.insight.schemas import (
    Comparison,
    ComparisonRequest,
    Curves,
    Evaluation,
    EvaluationRequest,
    HeldOutPrediction,
    LabelError,
    Shares,
    SharesRequest,
)
from app.insight.subject import PathSubject, load_subject
from app.prediction.dependencies import AppCache, AppPredictor
from app.prediction.served import Part
from app.schemas import Name, Page, PagingQuery
from models.arrays import Floats
from models.validation.curves import threshold_curves

router = APIRouter(tags=["assessment"])


@router.get("/versions/{version}/curves")
def read_curves(subject: PathSubject) -> Curves:
    """Each class's ROC and precision-recall curves, from the held-out rows."""
    record = subject.validated_record
    return threshold_curves(record.posteriors, record.held_labels, subject.model.classes)


@router.get(
    "/versions/{version}/predictions",
    response_model=Page[HeldOutPrediction],
    responses={200: {"content": {"text/csv": {}}}},
)
def list_held_out_predictions(
    subject: PathSubject,
    paging: PagingQuery,
    label: str | None = None,
    predicted: str | None = None,
    form: Annotated[Literal["json", "csv"], Query(alias="format")] = "json",
) -> Any:
    """The out-of-fold predictions behind the metrics. CSV holds them all, unpaged."""
    positions = held_out.matching(subject, label=label, predicted=predicted)
    if form == "json":
        return held_out.page(subject, positions, paging)
    name = f"{subject.version.model}-{subject.version.number}-predictions.csv"
    return StreamingResponse(held_out.as_csv(subject, positions), 200, attachment(name), "text/csv")


@router.get("/versions/{version}/label-errors", response_model=Page[LabelError])
def list_label_errors(subject: PathSubject, paging: PagingQuery) -> Any:
    """Rows whose label the model contradicts, the likeliest errors first.

    Send corrections to PATCH /v1/corpora/{corpus}/labels.
    """
    return held_out.label_errors(subject, paging)


@router.post("/versions/{version}/evaluate", response_model=Evaluation)
@policy("read")
def evaluate(subject: PathSubject, body: EvaluationRequest) -> Any:
    """The version's metrics on a corpus's labelled rows."""
    return assessment.evaluate(
        subject, name=body.corpus, number=body.corpus_version, with_curves=body.curves
    )


@router.post("/compare", response_model=Comparison)
@policy("read")
async def compare(
    model: Name, body: ComparisonRequest, database: AppDatabase, cache: AppCache
) -> Any:
    """Two versions, on a corpus's rows that neither was trained on, or else out of fold."""
    first, second = [await load_subject(database, cache, model, each) for each in body.versions]
    return await run_in_threadpool(
        assessment.compare, first, second, name=body.corpus, number=body.corpus_version
    )


@router.post("/shares", response_model=Shares)
@policy("predict")
async def estimate_shares(
    model: Name, body: SharesRequest, database: AppDatabase, predictor: AppPredictor
) -> Any:
    """The share of each class among the inputs, corrected for the classifier's errors."""
    subject = await load_subject(database, predictor.cache, model, body.version)
    served = await predictor.cache.get(model, subject.version.number)
    pieces = await predictor.run(served, body.inputs, _totals, classes_returned=0)
    shares = await run_in_threadpool(
        assessment.class_shares, subject, np.sum(pieces, axis=0), random_sample=body.random_sample
    )
    return {
        "model": model,
        "version": subject.version.number,
        "rows": len(body.inputs),
        "shares": shares,
    }


def _totals(part: Part) -> Floats:
    """By class: the sum of the posteriors, and the number of predictions."""
    posteriors = part.scored.posteriors.probabilities[part.start : part.stop]
    counts = np.bincount(posteriors.argmax(axis=1), minlength=posteriors.shape[1])
    return np.array([posteriors.sum(axis=0), counts])
