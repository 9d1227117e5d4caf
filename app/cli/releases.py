"""Commands that put a version into use, here or on another server."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from app.cli import output
from app.cli.options import PRODUCTION, Alias, AsJson, ModelName, Version, source
from app.cli.remote import connect
from app.cli.reports import move_report

commands = typer.Typer()


@commands.command()
def promote(
    model: ModelName,
    version: Annotated[str, Argument(help="A version's number, or an alias.")],
    alias: Alias = PRODUCTION,
    as_json: AsJson = False,
) -> None:
    """Point production, or another alias, at a version."""
    output.answer(connect().promote(model, version, alias=alias), as_json, move_report)


@commands.command()
def rollback(model: ModelName, alias: Alias = PRODUCTION, as_json: AsJson = False) -> None:
    """Undo the last promotion."""
    output.answer(connect().roll_back(model, alias=alias), as_json, move_report)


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
