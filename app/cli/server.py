"""Commands that run on the server's machine."""

from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from app.cli.errors import fail

if TYPE_CHECKING:
    from app.settings import Settings

commands = typer.Typer()


@commands.command()
def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, Option(min=1, help="Processes that answer requests.")] = 1,
    worker: Annotated[bool, Option(help="Run jobs too.")] = True,
    example: Annotated[
        bool, Option("--example", help="Train an example model if the service is empty.")
    ] = False,
) -> None:
    """Start the API and a job runner."""
    _service().serve(
        _settings(), host=host, port=port, workers=workers, runner=worker, example=example
    )


@commands.command()
def worker() -> None:
    """Run jobs, without serving the API."""
    _service().run_jobs(_settings())


@commands.command()
def backup(file: Annotated[Path, Argument(help="The new file to write.")]) -> None:
    """Copy the SQLite database, which holds everything, even while the service runs."""
    from app.runtime.backup import back_up

    back_up(_settings(), file)
    typer.echo(f"Wrote {file}. To restore it, copy it into an empty data folder as sortal.db.")


@commands.command("compile")
def compile_kernels() -> None:
    """Compile the kernels now, to spare the first start and the first job the wait."""
    from app.prediction.cache import warm_up as warm_up_serving
    from models.training.run import warm_up

    warm_up_serving()
    for _ in warm_up():
        pass


def _service() -> ModuleType:
    from app.runtime.processes import collect_garbage_seldom

    collect_garbage_seldom()
    from app.runtime import service

    return service


def _settings() -> "Settings":
    from pydantic import ValidationError

    from app.settings import Settings

    try:
        return Settings()
    except ValidationError as error:
        fail(" ".join(f"SORTAL_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors()))
