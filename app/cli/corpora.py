"""`sortal corpora`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from app.cli import output
from app.cli.options import (
    LIMIT,
    AsJson,
    CorpusName,
    DataFile,
    Limit,
    Yes,
    confirm,
    reading,
    roles,
    source,
    taking,
)
from app.cli.output import excerpt, table, when
from app.cli.remote import connect
from app.cli.reports import corpus_line

if TYPE_CHECKING:
    from sortal_client.replies import Corpus, Upload

DryRun = Annotated[bool, Option("--dry-run", help="Say how it would be read, and store nothing.")]
Number = Annotated[int | None, Option("--version", "-v", help="By default, the latest.")]

commands = typer.Typer(help="List, upload, change and delete corpora.")


@commands.command("list")
def list_corpora(limit: Limit = LIMIT, as_json: AsJson = False) -> None:
    """List the corpora, newest first."""
    output.listing(
        connect().corpora(limit=limit),
        as_json,
        {
            "corpus": lambda corpus: corpus["name"],
            "version": lambda corpus: str(corpus["version"]),
            "rows": lambda corpus: corpus["rows"],
            "classes": lambda corpus: len(corpus["classes"]),
            "changed": lambda corpus: when(corpus["created_at"]),
        },
        if_empty="There are no corpora. `sortal corpora upload NAME FILE` makes one.",
    )


@commands.command()
def show(name: CorpusName, version: Number = None, as_json: AsJson = False) -> None:
    """Show a corpus's classes and columns."""
    output.answer(connect().corpus(name, version), as_json, _report)


@commands.command()
def rows(
    name: CorpusName,
    label: Annotated[str | None, Option(help="Only this class.")] = None,
    version: Number = None,
    limit: Limit = LIMIT,
    as_json: AsJson = False,
) -> None:
    """Show a corpus's rows."""
    output.listing(
        connect().rows(name, version=version, label=label, limit=limit),
        as_json,
        {
            "row": lambda row: str(row["row"]),
            "label": lambda row: row["label"],
            "values": lambda row: " | ".join(map(excerpt, row["values"].values())),
        },
        if_empty="There are no such rows.",
    )


@commands.command()
@taking(roles, reading)
def upload(
    name: CorpusName,
    file: DataFile,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Make a corpus from a file."""
    _announce(connect().upload(name, source(file), dry_run=dry_run, **options), as_json)


@commands.command()
@taking(roles, reading)
def append(
    name: CorpusName,
    file: DataFile,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Add a file's rows, as a new version."""
    _announce(connect().append(name, source(file), dry_run=dry_run, **options), as_json)


@commands.command()
@taking(roles, reading)
def replace(
    name: CorpusName,
    file: DataFile,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Replace every row with a file's, as a new version."""
    _announce(connect().replace(name, source(file), dry_run=dry_run, **options), as_json)


@commands.command()
def restore(
    name: CorpusName,
    version: Annotated[int, Argument(help="An earlier version's number.")],
    as_json: AsJson = False,
) -> None:
    """Undo later changes: a copy of that version becomes the latest."""
    output.answer(connect().restore(name, version), as_json, _report)


@commands.command()
def delete(name: CorpusName, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete every version. Its models go on serving."""
    confirm(f"delete the corpus {name!r}", yes)
    connect().delete_corpus(name)
    output.answer(None, as_json, lambda _: [f"Deleted the corpus {name}."])


def _announce(stored: "Upload", as_json: bool) -> None:
    output.answer(stored, as_json, _report)
    output.warn(stored["warnings"])
    if stored["dry_run"]:
        output.note("This was a dry run: nothing was stored.")


def _report(corpus: "Corpus") -> Iterator[str]:
    yield corpus_line(corpus)
    yield ""
    yield from table(["class", "rows"], corpus["classes"].items())
    yield ""
    yield from table(
        ["column", "kind", "missing", "why"],
        (
            [each["name"], each["kind"], each["missing"], each["reason"]]
            for each in corpus["columns"]
        ),
    )
