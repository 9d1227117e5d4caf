"""Operations on models, their versions and their aliases. A version is a number or an alias."""

from pathlib import Path

from sortal_client.errors import NotFound
from sortal_client.files import File, Location, download, send_file
from sortal_client.replies import Json, Metrics, Model, ModelSummary, Move, Page, VersionDetail
from sortal_client.steps import Steps, delete, get, given, pages, path, reference, send

PRODUCTION = "production"


def models(*, limit: int | None = None) -> Steps[Page[ModelSummary]]:
    """Each model, with its aliases and its production version."""
    return pages("models", limit=limit)


def model(name: str) -> Steps[Model]:
    """A model's aliases and all its versions."""
    return get("models", name)


def version(model: str, version: int | str = PRODUCTION) -> Steps[VersionDetail]:
    """A version's classes, columns and settings."""
    detail: VersionDetail = yield from send("GET", (yield from _path(model, version)))
    return detail


def metrics(model: str, version: int | str = PRODUCTION) -> Steps[Metrics]:
    """How a version did on rows that it was not fitted to."""
    found: Metrics = yield from send("GET", (yield from _path(model, version, "metrics")))
    return found


def evaluate(model: str, corpus: str, version: int | str = PRODUCTION) -> Steps[Json]:
    """A version's metrics on another corpus."""
    where = yield from _path(model, version, "evaluate")
    found: Json = yield from send("POST", where, json={"corpus": corpus}, slow=True)
    return found


def compare(
    model: str, first: int | str, second: int | str, *, corpus: str | None = None
) -> Steps[Json]:
    """Two versions, on a corpus's rows that neither was trained on, or else out of fold."""
    body = given(versions=[reference(first), reference(second)], corpus=corpus)
    return send("POST", path("models", model, "compare"), json=body, slow=True)


def promote(
    model: str, version: int | str | None, *, alias: str = PRODUCTION, force: bool = False
) -> Steps[Move]:
    """Point an alias at a version. One that needs new inputs or drops a class takes `force`."""
    where = path("models", model, "aliases", alias)
    body = {"version": version and (yield from _number(model, version)), "force": force}
    move: Move = yield from send("PUT", where, json=body)
    return move


def roll_back(model: str, *, alias: str = PRODUCTION, force: bool = False) -> Steps[Move]:
    """Undo an alias's last promotion. `force` is as in `promote`."""
    return send("POST", path("models", model, "aliases", alias, "rollback"), json={"force": force})


def history(model: str, *, alias: str = PRODUCTION, limit: int | None = None) -> Steps[Page[Move]]:
    """An alias's moves, newest first."""
    return pages("models", model, "aliases", alias, "history", limit=limit)


def export_version(model: str, target: Location, version: int | str = PRODUCTION) -> Steps[Path]:
    """Write a version to one file, which another server can import."""
    return (yield from download((yield from _path(model, version, "export")), target, {}))


def import_version(model: str, file: File) -> Steps[VersionDetail]:
    """Add an exported version to a model, under its next number."""
    return send_file("POST", path("models", model, "import"), file, {})


def delete_alias(model: str, alias: str) -> Steps[None]:
    """Remove any alias but production."""
    return delete("models", model, "aliases", alias)


def delete_version(model: str, version: int) -> Steps[None]:
    """Delete a version that no alias points to."""
    return delete("models", model, "versions", version)


def delete_model(name: str) -> Steps[None]:
    """Delete every version and alias."""
    return delete("models", name)


def _path(name: str, version: int | str, *rest: str) -> Steps[str]:
    return path("models", name, "versions", (yield from _number(name, version)), *rest)


def _number(name: str, version: int | str) -> Steps[int]:
    if not isinstance(reference(version), str):
        return int(version)
    aliases = (yield from model(name))["aliases"]
    if version not in aliases:
        detail = f"Model {name!r} has no alias {version!r}. It has: {', '.join(aliases)}."
        raise NotFound(detail, 404, "alias_not_found", None)
    return aliases[str(version)]
