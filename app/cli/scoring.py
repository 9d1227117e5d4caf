"""`sortal score`: a job that classifies every row of a file or a corpus."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from app.cli import output
from app.cli.errors import MISUSE, fail
from app.cli.options import (
    DATA_FILE,
    PRODUCTION,
    STANDARD_STREAM,
    MinConfidence,
    ModelName,
    Version,
    reading,
    source,
    taking,
)
from app.cli.remote import connect, follow
from app.cli.reports import shares_report

if TYPE_CHECKING:
    from sortal_client.replies import Job

commands = typer.Typer()


@commands.command()
@taking(reading)
def score(
    model: ModelName,
    file: Annotated[Path | None, DATA_FILE] = None,
    corpus: Annotated[
        str | None, Option(help="Instead of a file, this corpus's unlabelled rows.")
    ] = None,
    all_rows: Annotated[bool, Option("--all-rows", help="Its labelled rows too.")] = False,
    target: Annotated[
        Path,
        Option("--output", "-o", help="A .csv, .jsonl or .parquet file; - is standard output."),
    ] = STANDARD_STREAM,
    version: Version = PRODUCTION,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Repeat only this column of the input. Repeatable."),
    ] = None,
    group_column: Annotated[
        str | None, Option(metavar="NAME", help="Also give class shares for each of its values.")
    ] = None,
    random_sample: Annotated[
        bool,
        Option("--random-sample", help="The training rows were drawn at random from among these."),
    ] = False,
    min_confidence: MinConfidence = None,
    as_json: Annotated[
        bool, Option("--json", help="Print the rows as JSON Lines or, with --output, the job.")
    ] = False,
    **options: Any,
) -> None:
    """Classify each row of a file or a corpus, and estimate class shares."""
    if (group_column or random_sample) and target == STANDARD_STREAM:
        fail("Class shares are printed only when --output takes the rows. Give it.", MISUSE)
    asked: dict[str, Any] = {
        "version": version,
        "columns": column,
        "group_column": group_column,
        "random_sample": random_sample,
        "min_confidence": min_confidence,
        "wait": False,
    }
    if file and not (corpus or all_rows):
        if target.exists() and file.exists() and target.samefile(file):
            fail("--output would overwrite the file that is being scored. Name another.", MISUSE)
        job = connect().score(model, source(file), **asked, **options)
    elif corpus and not (file or options):
        job = connect().score_corpus(
            model, corpus, rows="all" if all_rows else "unlabelled", **asked
        )
    else:
        fail("Give a file, with any reading options, or --corpus, perhaps with --all-rows.", MISUSE)
    job = follow(job)
    if target == STANDARD_STREAM:
        print_rows(job, as_json)
    else:
        connect().download_scores(job, target)
        rows = output.counted(job["result"]["rows"], "row")
        done = f"Wrote {target}: {rows}, scored by {model} version {job['version']}."
        output.answer(job, as_json, lambda _: [done, *shares_report(job)])


def print_rows(job: "Job", as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = connect().download_scores(job, Path(folder, "rows.jsonl" if as_json else "rows.csv"))
        with path.open("rb") as rows:
            if sys.stdout.isatty():
                for row in rows:
                    output.say(row.decode("utf-8-sig").rstrip("\r\n"))
            else:
                shutil.copyfileobj(rows, sys.stdout.buffer)
