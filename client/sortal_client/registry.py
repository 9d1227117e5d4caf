"""Operations on models, their versions and their aliases. A version is a number or an alias."""

from pathlib import Path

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
    return get("models", model, "versions", version)


def metrics(model: str, version: int | str = PRODUCTION) -> Steps[Metrics]:
    """How a version did on rows that it was not fitted to."""
    return get("models", model, "versions", version, "metrics")


def evaluate(model: str, corpus: str, version: int | str = PRODUCTION) -> Steps[Json]:
    """A version's metrics on another corpus."""
    where = path("models", model, "versions", version, "evaluate")
    return send("POST", where, json={"corpus": corpus}, slow=True)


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
    body = {"version": reference(version), "force": force}
    return send("PUT", path("models", model, "aliases", alias), json=body)


def roll_back(model: str, *, alias: str = PRODUCTION, force: bool = False) -> Steps[Move]:
    """Undo an alias's last promotion. `force` is as in `promote`."""
    return send("POST", path("models", model, "aliases", alias, "rollback"), json={"force": force})


def history(model: str, *, alias: str = PRODUCTION, limit: int | None = None) -> Steps[Page[Move]]:
    """An alias's moves, newest first."""
    return pages("models", model, "aliases", alias, "history", limit=limit)


def export_version(model: str, target: Location, version: int | str = PRODUCTION) -> Steps[Path]:
    """Write a version to one file, which another server can import."""
    return download(path("models", model, "versions", version, "export"), target, {})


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
