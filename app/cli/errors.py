"""Whatever goes wrong in a command is one line on standard error, and a non-zero exit."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from app.cli import output
from app.errors import SortalError

MISUSE = 2


def fail(message: str, status: int = 1) -> NoReturn:
    output.note(f"Error: {message}")
    raise typer.Exit(status)


class Commands(TyperGroup):
    def make_context(self, *arguments: Any, **options: Any) -> Any:
        with _in_one_line():
            return super().make_context(*arguments, **options)

    def invoke(self, context: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with _in_one_line():
            result = super().invoke(context)
            sys.stdout.flush()  # here, where Typer knows what to do about a closed pipe
            return result


@contextmanager
def _in_one_line() -> Iterator[None]:
    try:
        yield
    except (typer.Exit, typer.Abort, BrokenPipeError):
        raise
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "sortal")
        message = " ".join(error.format_message().split())
        fail(f"{message}{'' if message[-1] in '.?)' else '.'} See `{command} --help`.", MISUSE)
    except SortalError as error:
        fail(error.detail)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except Exception as error:
        import sortal_client

        if not isinstance(error, sortal_client.SortalError):
            raise
        from app.cli.remote import describe

        fail(describe(error))
