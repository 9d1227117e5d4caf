"""Commands that make a new version of a model."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from app.cli import output
from app.cli.errors import MISUSE, fail
from app.cli.options import (
    PRODUCTION,
    AsJson,
    ModelName,
    Wait,
    assignments,
    reading,
    roles,
    source,
    taking,
)
from app.cli.remote import connect, follow, in_commands
from app.cli.reports import accuracy_beside, corpus_line, job_report, metrics_report
from models.catalog import Algorithm

if TYPE_CHECKING:
    from sortal_client.replies import Job


commands = typer.Typer()


@commands.command()
@taking(roles, reading)
def train(
    file: Annotated[
        Path | None, Argument(help="Labelled rows; - is standard input. Or give only --corpus.")
    ] = None,
    model: Annotated[
        str | None, Option("--model", "-m", help="By default, named after the corpus or the file.")
    ] = None,
    corpus: Annotated[str | None, Option(help="By default, named after the model.")] = None,
    algorithm: Annotated[Algorithm | None, Option(help="By default, auto.")] = None,
    embeddings: Annotated[
        bool,
        Option("--embeddings", help="Add pretrained embeddings: more accurate, and slower."),
    ] = False,
    encoder: Annotated[
        str | None, Option(help="Embeddings from this encoder, if the server allows it.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Such as validation.folds=5. Repeatable."),
    ] = None,
    promote: Annotated[bool, Option("--promote", help="Make the new version production.")] = False,
    wait: Wait = True,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Upload a file, train a model on it and report how good it is.

    The file becomes the corpus's next version, and the result the model's.
    """
    from sortal_client.steps import checked_name

    if file is None and (corpus is None or options):
        fail("Give a file to train on, or only --corpus to train on stored rows.", MISUSE)
    if promote and not wait:
        fail("--promote has to wait for the job. Leave out --no-wait.", MISUSE)
    model = checked_name(model or corpus or _name_after(file))
    switch = [f"text.embeddings={json.dumps(encoder or True)}"] if embeddings or encoder else []
    settings = assignments("--set", [*(setting or []), *switch])
    if algorithm:
        settings["algorithm"] = algorithm
    for name in settings.keys() & {"corpus", "model", "wait"}:
        fail(f"Give {name} with --{name}, not with --set.", MISUSE)
    corpus = corpus or model
    if file is not None:
        settings["corpus_version"] = _store(corpus, file, options)
    job = connect().train(corpus, model, wait=False, **settings)
    if wait:
        job = follow(job)
    if promote:
        before = connect().promote(model, job["version"])["previous_version"]
        output.note(*accuracy_beside(connect().model(model), job["version"], before))
    output.answer(job, as_json, _training_report if wait else job_report)


@commands.command()
def retrain(
    model: ModelName,
    feedback: Annotated[
        bool, Option("--feedback", help="First add the pending feedback to the corpus.")
    ] = False,
    promote: Annotated[
        bool, Option("--promote", help="Make it production if it is clearly better.")
    ] = False,
    min_rows: Annotated[int | None, Option(help="The fewest unseen rows to judge by.")] = None,
    corpus: Annotated[str | None, Option(help="By default, production's.")] = None,
    wait: Wait = True,
    as_json: AsJson = False,
) -> None:
    """Train again with production's settings, on the newest rows."""
    client = connect()
    if feedback and client.live_accuracy(model)["pending"]:
        appended = client.append_feedback(model, corpus=corpus)
        output.note(corpus_line(appended))
        output.warn(appended["warnings"])
    job = client.retrain(model, promote=promote, min_rows=min_rows, corpus=corpus, wait=False)
    output.answer(follow(job) if wait else job, as_json, _training_report if wait else job_report)


def _name_after(file: Path | None) -> str:
    stem = file.name.partition(".")[0] if file else ""
    name = "-".join(re.findall(r"[A-Za-z0-9_]+", stem)).lstrip("_-")
    return name or fail("Name the model with --model.", MISUSE)


def _store(name: str, file: Path, options: dict[str, Any]) -> int:
    """The file as a new corpus or as its next version, whose number is returned."""
    from sortal_client import NotFound

    client = connect()
    try:
        earlier = client.corpus(name)
    except NotFound:
        earlier = None
    stored = (client.replace if earlier else client.upload)(name, source(file), **options)
    output.note(corpus_line(stored))
    output.warn(stored["warnings"])
    if earlier and earlier["change"] not in ("upload", "replace"):
        lost = f"Changes that were made on the server stay behind in version {earlier['version']}."
        output.warn([f"The file replaces every row. {lost}"])
    return stored["version"]


def _training_report(job: "Job") -> Iterator[str]:
    client, model, version = connect(), job["model"], job["version"] or PRODUCTION
    yield f"Trained {model}, version {version} ({job['result']['algorithm']})."
    yield ""
    yield from metrics_report(client.metrics(model, version), is_short=True)
    yield ""
    promotion = job["result"].get("promotion")
    if promotion and not any(promotion["detail"] in warning for warning in job["warnings"]):
        yield in_commands(promotion["detail"])
    stored = client.model(model)
    serving = stored["aliases"][PRODUCTION]
    yield from accuracy_beside(stored, job["version"], serving)
    if serving == version:
        yield f"Version {version} is in production: `sortal predict {model} ...` uses it."
    else:
        switch = f"sortal promote {model} {version}"
        yield f"Version {serving} is still in production. To switch: {switch}"
