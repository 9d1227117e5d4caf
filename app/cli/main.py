"""The `sortal` command. Commands import what they need when they run, so that help is instant."""

import typer

from app.cli import server

cli = typer.Typer(
    help="Train classifiers and serve their posteriors.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
cli.add_typer(server.commands)
