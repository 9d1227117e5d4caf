"""Reaching the server: its address, the key, and following a job."""

import os
import re
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from app.cli import output

if TYPE_CHECKING:
    from sortal_client import Client, SortalError
    from sortal_client.replies import Job

# Someone is watching: few retries, so that a server which is not there is soon reported.
RETRIES = 2
INTERRUPTED = 130
_FIELD = re.compile(r"(?<= )(label_column|id_column|text_column|day_first|skip_rows)s?\b")
# The server's advice, and the same for the command line.
_ADVICE = {
    r"GET /v1/(corpora|jobs|models|keys)(?= )": r"`sortal \1`",
    r"GET /v1/(corpora|jobs|models)/([\w.-]+)(?= )": r"`sortal \1 show \2`",
    r"PUT /v1/models/([\w.-]+)/aliases/([\w.-]+)": r"`sortal promote \1 VERSION --alias \2`",
    r"POST /v1/corpora/([\w.-]+)/versions/(\d+)/restore": r"`sortal corpora restore \1 \2`",
    r'send "force": true': "add --force to `sortal promote` or `sortal rollback`",
    r"Send rows: all": "Add --all-rows",
}


@cache
def connect() -> "Client":
    from sortal_client import Client

    path = _key_file()
    return Client(api_key=path.read_text() if path and path.exists() else None, retries=RETRIES)


def in_commands(message: str) -> str:
    """The server's words, with commands and options in place of its routes and fields."""
    message = _FIELD.sub(lambda field: f"--{field[1].replace('_', '-')}", message)
    for advice, command in _ADVICE.items():
        message = re.sub(advice, command, message)
    return message


def describe(error: "SortalError") -> str:
    code = getattr(error, "code", None)
    path = _key_file() if code else None
    match code:
        case "missing_key" if path:
            return (
                f"No API key was found in {path}. Set SORTAL_API_KEY, or set SORTAL_DATA_DIR to "
                "the server's data folder."
            )
        case "missing_key":
            return "The server needs an API key. Set SORTAL_API_KEY."
        case "invalid_key":
            return (
                f"The server does not accept the key in {path or 'SORTAL_API_KEY'}. Set "
                "SORTAL_API_KEY to one that it made and has not revoked."
            )
    return in_commands(str(error))


def follow(job: "Job", *, is_own: bool = True) -> "Job":
    """Wait for a job to succeed, with a progress bar. Ctrl-C cancels a command's own job."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console, stages = Console(stderr=True), set[str]()
    columns = (BarColumn(30), TaskProgressColumn(), TimeElapsedColumn())
    stage_column = TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, stage_column, console=console, transient=True)
    task = bar.add_task("queued", total=1)

    def show(latest: "Job") -> None:
        stage = latest["stage"]
        bar.update(task, completed=latest["progress"], description=output.inert(stage))
        if not console.is_interactive and stage not in stages and not latest["finished_at"]:
            stages.add(stage)
            output.note(f"{latest['progress']:4.0%} {stage}")

    try:
        with bar if console.is_interactive else nullcontext():
            job = connect().wait(job, on_progress=show)
    except KeyboardInterrupt:
        if is_own:
            connect().cancel(job)
        output.note(f"Job {job['id']} {'was cancelled' if is_own else 'goes on'}.")
        raise typer.Exit(INTERRUPTED) from None
    output.warn(map(in_commands, job["warnings"]))
    return job


def _key_file() -> Path | None:
    """Where the first key is, if it is wanted. It is never sent to another machine."""
    from sortal_client.address import find_url, is_this_machine

    if os.environ.get("SORTAL_API_KEY") or not is_this_machine(find_url()):
        return None
    return Path(os.environ.get("SORTAL_DATA_DIR") or "sortal-data").resolve() / "api-key"
