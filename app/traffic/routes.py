from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request

from app.dependencies import AppDatabase
from app.registry import lookup
from app.registry import service as registry
from app.schemas import Name
from app.traffic import service
from app.traffic.periods import WindowName
from app.traffic.schemas import Drift, Traffic


async def caught_up(request: Request) -> None:
    await request.app.state.recorder.catch_up()


router = APIRouter(prefix="/v1/models", tags=["monitoring"], dependencies=[Depends(caught_up)])


@router.get("/{model}/traffic", response_model=Traffic)
def read_traffic(
    model: Name,
    database: AppDatabase,
    window: WindowName = "24h",
    version: Annotated[Name | None, Query(description="A number or an alias; or all.")] = None,
) -> Any:
    """Predictions over time, from every worker and replica. It is a few seconds behind."""
    with database.read() as session:
        found = lookup.resolve(session, model=model, reference=version or registry.PRODUCTION)
        number = found.number if version else None
        return service.traffic(session, model=model, number=number, window=window)


@router.get("/{model}/drift", response_model=Drift)
def read_drift(
    model: Name,
    database: AppDatabase,
    window: Annotated[
        WindowName | None,
        Query(description="By default 1h, widened to 24h or 7d to reach 500 predictions."),
    ] = None,
    version: Annotated[Name, Query(description="A number or an alias.")] = registry.PRODUCTION,
) -> Any:
    """How far a version's recent inputs and answers are from those that validation saw."""
    with database.read() as session:
        found = lookup.resolve(session, model=model, reference=version)
        return service.drift_of(session, found, window)
