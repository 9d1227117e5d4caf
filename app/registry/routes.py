from typing import Any

import orjson
from anyio.from_thread import run as run_on_loop
from fastapi import APIRouter, Response

from app.access.keyring import Actor
from app.dependencies import AppDatabase
from app.feedback import service as feedback
from app.prediction.dependencies import AppCache
from app.registry import aliases, lookup, service
from app.registry.schemas import (
    AliasName,
    AliasRequest,
    Forcible,
    Metrics,
    ModelDetail,
    ModelSummary,
    Move,
    VersionDetail,
    VersionSummary,
)
from app.registry.tables import Version
from app.schemas import Name, Page, PagingQuery, VersionName, VersionNumber

router = APIRouter(prefix="/v1/models", tags=["models"])


@router.get("", response_model=Page[ModelSummary])
def list_models(database: AppDatabase, paging: PagingQuery) -> Any:
    with database.read() as session:
        return service.list_models(session, paging)


@router.get("/{model}", response_model=ModelDetail)
def read_model(model: Name, database: AppDatabase) -> Any:
    with database.read() as session:
        return {
            "name": model,
            "aliases": service.aliases_of(session, model=model),
            "versions": session.scalars(service.versions_of(model).order_by(Version.number)).all(),
        }


@router.delete("/{model}", status_code=204)
def delete_model(model: Name, database: AppDatabase) -> None:
    """Delete its versions, aliases and feedback. A later model of this name numbers on."""
    with database.write() as session:
        service.delete_model(session, model=model)
        feedback.forget(session, model=model)


@router.get("/{model}/versions", response_model=Page[VersionSummary])
def list_versions(model: Name, database: AppDatabase, paging: PagingQuery) -> Any:
    """Newest first."""
    with database.read() as session:
        service.aliases_of(session, model=model)
        return paging.page(session, service.versions_of(model).order_by(Version.number.desc()))


@router.get("/{model}/versions/{version}", response_model=VersionDetail)
def read_version(model: Name, version: VersionName, database: AppDatabase) -> Any:
    with database.read() as session:
        return lookup.resolve(session, model=model, reference=version)


@router.delete("/{model}/versions/{version}", status_code=204)
def delete_version(model: Name, version: VersionNumber, database: AppDatabase) -> None:
    """Refused while an alias points to the version."""
    with database.write() as session:
        service.delete_version(session, model=model, number=version)


@router.get("/{model}/versions/{version}/metrics", response_model=Metrics)
def read_metrics(model: Name, version: VersionName, database: AppDatabase) -> Response:
    """How the version did on rows that it was not fitted to."""
    with database.read() as session:
        metrics = lookup.resolve(session, model=model, reference=version, with_metrics=True).metrics
    return Response(orjson.dumps(metrics), media_type="application/json")


@router.put("/{model}/aliases/{alias}", response_model=Move)
def set_alias(
    model: Name,
    alias: AliasName,
    body: AliasRequest,
    database: AppDatabase,
    cache: AppCache,
    actor: Actor,
) -> Any:
    """Promote a version. One that cannot be loaded is refused, and the old one goes on serving."""
    with database.read() as session:  # the cache may lag behind another replica's alias
        number = lookup.resolve(session, model=model, reference=str(body.version)).number
    run_on_loop(cache.get, model, number)
    with database.write() as session:
        return aliases.promote(
            session, model=model, alias=alias, number=number, actor=actor, force=body.force
        )


@router.post("/{model}/aliases/{alias}/rollback", response_model=Move)
def roll_back(
    model: Name,
    alias: AliasName,
    database: AppDatabase,
    cache: AppCache,
    actor: Actor,
    body: Forcible | None = None,
) -> Any:
    """Undo the alias's last promotion. Each call goes one further back."""
    with database.read() as session:
        earlier = aliases.earlier_version(session, model=model, alias=alias)
    run_on_loop(cache.get, model, earlier)
    with database.write() as session:
        force = body is not None and body.force
        return aliases.roll_back(session, model=model, alias=alias, actor=actor, force=force)


@router.get("/{model}/aliases/{alias}/history", response_model=Page[Move])
def list_moves(model: Name, alias: AliasName, database: AppDatabase, paging: PagingQuery) -> Any:
    """Newest first."""
    with database.read() as session:
        service.aliases_of(session, model=model)
        page = paging.page(session, aliases.history(model=model, alias=alias))
    if not page["total"]:
        raise service.no_alias(model, alias)
    return page


@router.delete("/{model}/aliases/{alias}", status_code=204)
def remove_alias(model: Name, alias: AliasName, database: AppDatabase, actor: Actor) -> None:
    with database.write() as session:
        aliases.remove(session, model=model, alias=alias, actor=actor)
