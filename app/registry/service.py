"""Models and their versions."""

import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import orjson
from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session, undefer, undefer_group

from app import blobs, changes
from app.db import Database, among
from app.errors import Conflict, NotFound
from app.registry.tables import Alias, AliasMove, ModelName, Version
from app.schemas import Paging

if TYPE_CHECKING:
    from models.model import Model

PRODUCTION = "production"
HEADLINES = ("method", "accuracy", "macro_f1", "log_loss", "baseline_accuracy")


def no_model(model: str) -> NotFound:
    return NotFound(
        "model_not_found",
        f"No model is named {model!r}. GET /v1/models lists them; a model appears when its first "
        "job succeeds.",
    )


def no_version(model: str, number: int) -> NotFound:
    return NotFound(
        "version_not_found",
        f"Model {model!r} has no version {number}. GET /v1/models/{model} lists them.",
    )


def no_alias(model: str, alias: str) -> NotFound:
    return NotFound(
        "alias_not_found",
        f"Model {model!r} has no alias {alias!r}. GET /v1/models/{model} lists them.",
    )


def aliases_of(session: Session, *, model: str) -> dict[str, int]:
    """Every model has `production`, so this is also the check that it exists."""
    found = session.scalars(select(Alias).filter_by(model=model).order_by(Alias.name)).all()
    if not found:
        raise no_model(model)
    return {alias.name: alias.number for alias in found}


def versions_of(model: str) -> Select[Version]:
    return select(Version).filter_by(model=model)


def find_version(
    session: Session, *, model: str, number: int, with_metrics: bool = True
) -> Version:
    query = versions_of(model).filter_by(number=number).options(undefer_group("detail"))
    version = session.scalar(query.options(undefer(Version.metrics)) if with_metrics else query)
    if version is None:
        aliases_of(session, model=model)
        raise no_version(model, number)
    return version


def versions_trained_on(
    session: Session, corpus_version_ids: Iterable[int]
) -> list[tuple[str, int]]:
    query = select(Version.model, Version.number).order_by(Version.model, Version.number)
    trained = query.where(among(Version.corpus_version_id, corpus_version_ids))
    return [(model, number) for model, number in session.execute(trained)]


def list_models(session: Session, paging: Paging) -> dict[str, Any]:
    serving = select(Version).join(Alias).where(Alias.name == PRODUCTION).order_by(Version.model)
    page = paging.page(session, serving)
    models = {version.model: {"production": version} for version in page["items"]}
    aliases: dict[str, dict[str, int]] = defaultdict(dict)
    for alias in session.scalars(select(Alias).where(Alias.model.in_(models))):
        aliases[alias.model][alias.name] = alias.number
    totals = (
        select(Version.model, func.count(), func.max(Version.number), func.max(Version.created_at))
        .where(Version.model.in_(models))
        .group_by(Version.model)
        .order_by(Version.model)
    )
    page["items"] = [
        {"name": name, "aliases": aliases[name], **models[name]}
        | {"version_count": count, "latest_version": latest, "updated_at": updated_at}
        for name, count, latest, updated_at in session.execute(totals)
    ]
    return page


def stage_version(database: Database, model: "Model", *, record: bytes, **facts: Any) -> Version:
    """Write a model's files. Nobody sees them until the row is given to `add_version`.

    `facts` are the version's `spec`, `settings`, `metrics`, `warnings`, `seed` and origin.
    """
    from models import storage

    data = storage.dump(model)
    for name in ("settings", "metrics"):  # NaN becomes null, and NumPy's numbers Python's
        facts[name] = orjson.loads(orjson.dumps(facts[name], option=orjson.OPT_SERIALIZE_NUMPY))
    return Version(
        columns=[asdict(column) for column in model.columns],
        classes=model.classes,
        reference=model.reference.model_dump(),
        scores={name: facts["metrics"].get(name) for name in HEADLINES},
        file_id=blobs.store(database, io.BytesIO(data)),
        record_id=blobs.store(database, io.BytesIO(record)),
        format=storage.FORMAT_VERSION,
        size_bytes=len(data),
        memory_bytes=model.nbytes,
        **facts,
    )


def add_version(session: Session, version: Version, *, model: str, actor: str) -> int:
    """Publish a staged version under the next number. A model's first becomes production."""
    changes.announce(session)
    name = session.get(ModelName, model) or ModelName(name=model, last_number=0)
    name.last_number += 1
    session.add(name)
    session.flush()
    version.model, version.number, version.created_by = model, name.last_number, actor
    session.add(version)
    session.flush()
    blobs.publish(session, _files([version]))
    if session.get(Alias, (model, PRODUCTION)) is None:
        point(session, model=model, alias=PRODUCTION, number=version.number, actor=actor)
    return version.number


def point(
    session: Session, *, model: str, alias: str, number: int | None, actor: str, action: str = "set"
) -> AliasMove:
    """Make, move or (with no number) remove an alias, and record that."""
    current = session.get(Alias, (model, alias))
    previous = current.number if current else None
    if number is None:
        session.delete(current)
    else:
        session.merge(Alias(model=model, name=alias, number=number))
    move = AliasMove(
        model=model,
        alias=alias,
        action=action,
        version=number,
        previous_version=previous,
        actor=actor,
    )
    session.add(move)
    session.flush()
    return move


def delete_version(session: Session, *, model: str, number: int) -> None:
    changes.announce(session)
    version = find_version(session, model=model, number=number, with_metrics=False)
    if names := [name for name, n in aliases_of(session, model=model).items() if n == number]:
        raise Conflict(
            "version_in_use",
            f"Version {number} of {model!r} is in use as {', '.join(names)}. Move the alias to "
            "another version first, or delete the whole model.",
        )
    _remove(session, [version])


def delete_model(session: Session, *, model: str) -> None:
    changes.announce(session)
    aliases_of(session, model=model)
    session.execute(delete(Alias).filter_by(model=model))
    session.execute(delete(AliasMove).filter_by(model=model))
    _remove(session, session.scalars(versions_of(model)).all())


def _remove(session: Session, versions: Sequence[Version]) -> None:
    for version in versions:
        session.delete(version)
    session.flush()
    blobs.remove(session, _files(versions))


def _files(versions: Sequence[Version]) -> list[str]:
    return [file for version in versions for file in (version.file_id, version.record_id)]
