"""Commands that put a version into use, here or on another server."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from app.cli import output
from app.cli.options import PRODUCTION, Alias, AsJson, Force, ModelName, Version, source
from app.cli.remote import connect
from app.cli.reports import accuracy_beside

if TYPE_CHECKING:
    from sortal_client.replies import Move

commands = typer.Typer()


@commands.command()
def promote(
    model: ModelName,
    version: Annotated[str, Argument(help="A version's number, or an alias.")],
    alias: Alias = PRODUCTION,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Point production, or another alias, at a version."""
    move = connect().promote(model, version, alias=alias, force=force)
    output.answer(move, as_json, _move_report)


@commands.command()
def rollback(
    model: ModelName, alias: Alias = PRODUCTION, force: Force = False, as_json: AsJson = False
) -> None:
    """Undo the last promotion."""
    output.answer(connect().roll_back(model, alias=alias, force=force), as_json, _move_report)


@commands.command()
def export(
    model: ModelName,
    version: Version = PRODUCTION,
    target: Annotated[
        Path | None, Option("--output", "-o", help="By default, MODEL-VERSION.sortal.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a version to a file that another server can import."""
    client = connect()
    detail = client.version(model, version)
    number = detail["version"]
    path = client.export_version(model, target or f"{model}-{number}.sortal", number)
    output.answer(detail, as_json, lambda _: [f"Wrote version {number} of {model} to {path}."])


@commands.command("import")
def import_version(
    model: ModelName,
    file: Annotated[Path, Argument(help="As `sortal export` wrote it.")],
    as_json: AsJson = False,
) -> None:
    """Add an exported version to a model."""
    detail = connect().import_version(model, source(file))
    done = f"Imported {file} as version {detail['version']} of {model}."
    output.answer(detail, as_json, lambda _: [done])


def _move_report(move: "Move") -> Iterator[str]:
    version, before = move["version"], move["previous_version"]
    was = f" (it was {before})" * (before not in (None, version))
    yield f"Model {move['model']}: {move['alias']} is now version {version}{was}."
    yield from accuracy_beside(connect().model(move["model"]), version, before)
