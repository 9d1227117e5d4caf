"""The `sortal` command. Commands import what they need when they run, so that help is instant."""

from collections.abc import Callable
from typing import Annotated

import typer

from app.cli import (
    corpora,
    jobs,
    keys,
    models,
    monitoring,
    prediction,
    releases,
    scoring,
    server,
    training,
)
from app.cli.errors import Commands
from app.cli.options import AsJson

cli = typer.Typer(
    cls=Commands,
    epilog="Commands call the server at SORTAL_URL, with SORTAL_API_KEY or else the key in "
    "SORTAL_DATA_DIR. `sortal COMMAND --help` says more.",
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    rich_markup_mode=None,  # Rich would double the time that help takes
    pretty_exceptions_enable=False,
)


@cli.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print Sortal's version.")] = False,
) -> None:
    """Train classifiers and serve their posteriors."""
    if version:
        from importlib import metadata

        typer.echo(metadata.version("sortal"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def _add_group(name: str, group: typer.Typer, listing: Callable[..., None]) -> None:
    """By itself, a group's name lists what there is."""

    @group.callback(invoke_without_command=True)
    def by_default(context: typer.Context, as_json: AsJson = False) -> None:
        if context.invoked_subcommand is None:
            listing(as_json=as_json)
        elif as_json:
            context.default_map = {context.invoked_subcommand: {"as_json": True}}

    cli.add_typer(group, name=name)


cli.add_typer(training.commands)
cli.add_typer(prediction.commands)
cli.add_typer(scoring.commands)
cli.add_typer(releases.commands)
cli.add_typer(monitoring.commands)
_add_group("corpora", corpora.commands, corpora.list_corpora)
_add_group("jobs", jobs.commands, jobs.list_jobs)
_add_group("models", models.commands, models.list_models)
_add_group("keys", keys.commands, keys.list_keys)
cli.add_typer(server.commands)
