from typing import Annotated, Any

from anyio.from_thread import run as run_on_loop
from fastapi import APIRouter, Path, Query

from app.corpora.schemas import UploadReply
from app.dependencies import AppDatabase, AppSettings
from app.feedback import service
from app.feedback.schemas import AppendRequest, FeedbackRequest, Item, LiveAccuracy, Receipt
from app.feedback.tables import Feedback
from app.gate.policy import policy
from app.prediction.dependencies import AppCache
from app.registry import lookup
from app.registry import service as registry
from app.schemas import Name, Page, PagingQuery
from app.traffic.periods import WindowName

router = APIRouter(prefix="/v1/models/{model}", tags=["feedback"])


@router.post("/feedback", status_code=201)
@policy("write", needs_disk=True)
def send_feedback(
    model: Name,
    body: FeedbackRequest,
    database: AppDatabase,
    settings: AppSettings,
    cache: AppCache,
) -> Receipt:
    """Store inputs with their true labels, and what a version makes of them."""
    served = run_on_loop(cache.named, model, body.version)
    items = service.judge(served, body.inputs, body.labels, settings)
    with database.write() as session:
        registry.aliases_of(session, model=model)
        session.add_all(items)
    return Receipt(
        model=model,
        version=served.entry.number,
        rows=len(items),
        correct=sum(item.is_right for item in items),
        ids=[item.id for item in items],
        warnings=service.warn_of(served, body.labels),
    )


@router.get("/feedback", response_model=Page[Item])
def list_feedback(
    model: Name,
    database: AppDatabase,
    paging: PagingQuery,
    correct: bool | None = None,
    pending: Annotated[bool | None, Query(description="Whether no corpus has it yet.")] = None,
) -> Any:
    """Newest first."""
    query = service.of_model(model).order_by(Feedback.id.desc())
    if correct is not None:
        query = query.filter_by(is_right=correct)
    if pending is not None:
        query = query.where(service.IS_PENDING if pending else ~service.IS_PENDING)
    with database.read() as session:
        registry.aliases_of(session, model=model)
        return paging.page(session, query)


@router.delete("/feedback", status_code=204)
def delete_all_feedback(model: Name, database: AppDatabase) -> None:
    """Rows that were added to a corpus stay there."""
    with database.write() as session:
        registry.aliases_of(session, model=model)
        service.forget(session, model=model)


@router.delete("/feedback/{feedback_id}", status_code=204)
def delete_feedback(
    model: Name, feedback_id: Annotated[int, Path(ge=1, lt=2**31)], database: AppDatabase
) -> None:
    with database.write() as session:
        service.forget(session, model=model, item=feedback_id)


@router.post("/feedback/append", status_code=201)
@policy("write", needs_disk=True)
def append_feedback(
    model: Name, database: AppDatabase, settings: AppSettings, body: AppendRequest | None = None
) -> UploadReply:
    """Move the pending feedback into the corpus, as a new version of that."""
    from app.feedback import appending

    with database.read() as session:
        production = lookup.resolve(session, model=model, reference=registry.PRODUCTION)
    corpus = lookup.corpus_for(production, body.corpus if body else None)
    return appending.append(database, settings, model=model, corpus=corpus)


@router.get("/live-accuracy", response_model=LiveAccuracy)
def read_live_accuracy(
    model: Name,
    database: AppDatabase,
    window: Annotated[WindowName | None, Query(description="By default, all time.")] = None,
) -> Any:
    """How each version has done on the feedback that was sent for it."""
    with database.read() as session:
        registry.aliases_of(session, model=model)
        return {
            "model": model,
            "window": window,
            "pending": service.count_pending(session, model=model),
            "versions": service.accuracy_by_version(session, model=model, window=window),
        }
