"""Promotion and rollback."""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app import changes
from app.errors import Conflict
from app.registry.compatibility import breaking_changes
from app.registry.service import PRODUCTION, aliases_of, find_version, no_alias, point
from app.registry.tables import AliasMove, Version


def history(*, model: str, alias: str) -> Select[AliasMove]:
    return select(AliasMove).filter_by(model=model, alias=alias).order_by(AliasMove.id.desc())


def promote(
    session: Session, *, model: str, alias: str, number: int, actor: str, force: bool
) -> AliasMove:
    changes.announce(session)
    find_version(session, model=model, number=number, with_metrics=False)
    if aliases_of(session, model=model).get(alias) == number:  # a retry adds nothing to undo
        return session.scalars(history(model=model, alias=alias).limit(1)).one()
    if not force:
        _check_callers_are_safe(session, model=model, alias=alias, number=number)
    return point(session, model=model, alias=alias, number=number, actor=actor)


def earlier_version(session: Session, *, model: str, alias: str) -> int:
    """Where a rollback goes. Rolling back twice goes two promotions back, not to and fro."""
    current = _target(session, model=model, alias=alias)
    trail: list[int] = []
    for move in reversed(session.scalars(history(model=model, alias=alias)).all()):
        if move.version is None:
            trail.clear()
        elif move.action == "set":
            trail.append(move.version)
        else:
            trail.pop()
            while trail[-1] != move.version:
                trail.pop()
    existing = set(session.scalars(select(Version.number).filter_by(model=model)))
    for number in reversed(trail):
        if number != current and number in existing:
            return number
    raise Conflict(
        "nothing_to_roll_back",
        f"Before version {current}, alias {alias!r} pointed to no version that still exists. "
        f"PUT /v1/models/{model}/aliases/{alias} moves it to any version.",
    )


def roll_back(session: Session, *, model: str, alias: str, actor: str, force: bool) -> AliasMove:
    changes.announce(session)
    number = earlier_version(session, model=model, alias=alias)
    if not force:
        _check_callers_are_safe(session, model=model, alias=alias, number=number)
    return point(session, model=model, alias=alias, number=number, actor=actor, action="rollback")


def undone_promotion(session: Session, *, model: str) -> AliasMove | None:
    """The promotion that production's last move undid, if that was a rollback."""
    moves = history(model=model, alias=PRODUCTION)
    last = session.scalars(moves.limit(1)).one()
    promotions = moves.filter_by(action="set", version=last.previous_version)
    return session.scalar(promotions.limit(1)) if last.action == "rollback" else None


def remove(session: Session, *, model: str, alias: str, actor: str) -> None:
    changes.announce(session)
    _target(session, model=model, alias=alias)
    if alias == PRODUCTION:
        raise Conflict(
            "alias_required",
            "production answers requests that name no version, so it stays. Move it to another "
            "version, or delete the whole model.",
        )
    point(session, model=model, alias=alias, number=None, actor=actor, action="remove")


def _check_callers_are_safe(session: Session, *, model: str, alias: str, number: int) -> None:
    current = aliases_of(session, model=model).get(alias)
    if current is None:
        return
    old, new = (
        find_version(session, model=model, number=each, with_metrics=False)
        for each in (current, number)
    )
    if found := breaking_changes(old, new):
        raise Conflict(
            "breaking_change",
            f"Compared with version {current}, version {number} {' and '.join(found)}, which may "
            f'break callers of {alias!r}. If they are ready, send "force": true.',
        )


def _target(session: Session, *, model: str, alias: str) -> int:
    number = aliases_of(session, model=model).get(alias)
    if number is None:
        raise no_alias(model, alias)
    return number
