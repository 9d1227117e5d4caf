"""Commands that show how a model does in use."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from app.cli import output
from app.cli.documents import Documents, OnlyText, find_inputs, is_table
from app.cli.errors import MISUSE, fail
from app.cli.options import PRODUCTION, AsJson, ModelName, Version
from app.cli.output import counted, interval, percent, table
from app.cli.remote import connect

commands = typer.Typer()


@commands.command()
def feedback(
    model: ModelName,
    documents: Documents = None,
    label: Annotated[str | None, Option(help="Their true label.")] = None,
    file: Annotated[Path | None, Option("--file", "-f", help="One document a line.")] = None,
    corpus: Annotated[str | None, Option(help="Instead, this corpus's labelled rows.")] = None,
    version: Version = PRODUCTION,
    only_text: OnlyText = False,
    as_json: AsJson = False,
) -> None:
    """Give the true labels of documents or rows, for live accuracy."""
    if file and is_table(file) and not only_text:
        fail("Upload a table with `sortal corpora upload`, and give it with --corpus.", MISUSE)
    if corpus and not (documents or file or label):
        _check_kinds(model, version, corpus)
        rows = [row for row in connect().rows(corpus)["items"] if row["label"]]
        inputs, labels = [row["values"] for row in rows], [row["label"] for row in rows]
    elif label and not corpus:
        inputs = [each for each in find_inputs(documents or [], file, only_text=only_text) if each]
        labels = [label] * len(inputs)
    else:
        fail("Give documents and their --label, or only --corpus.", MISUSE)
    receipt = connect().feedback(model, inputs, labels, version=version)
    output.warn(receipt["warnings"])
    stored = f"Stored {counted(receipt['rows'], 'input')}"
    judged = f"version {receipt['version']} gets {receipt['correct']:,} right"
    output.answer(receipt, as_json, lambda _: [f"{stored}; {judged}."])


@commands.command()
def monitor(
    model: ModelName,
    window: Annotated[str | None, Option(help="10m, 1h, 24h, 7d, 30d or 365d.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a model's traffic, drift and live accuracy."""
    client = connect()
    replies = {
        "traffic": client.traffic(model, window=window),
        "drift": client.drift(model, window=window),
        "live_accuracy": client.live_accuracy(model, window=window),
    }
    output.answer(replies, as_json, lambda _: _report(**replies))


def _check_kinds(model: str, version: str, corpus: str) -> None:
    """A number comes back as `3.0`, however it was typed, and that is not the category `3`."""
    from app.corpora.names import match

    numbers = [c["name"] for c in connect().corpus(corpus)["columns"] if c["kind"] == "number"]
    for column in connect().version(model, version)["columns"]:
        if column["kind"] != "number" and (name := match(column["name"], numbers)):
            fail(
                f"The corpus has numbers in {name!r}, where the model has a {column['kind']} "
                f"column. Upload it with --kind {name}={column['kind']}."
            )


def _report(
    traffic: dict[str, Any], drift: dict[str, Any], live_accuracy: dict[str, Any]
) -> Iterator[str]:
    total = traffic["predictions"]
    confidence = f", with a mean confidence of {percent(traffic['mean_confidence'])}" * bool(total)
    yield f"Traffic: {counted(total, 'prediction')} in {traffic['window']}{confidence}."
    if warned := traffic["warned"]:
        yield f"{percent(warned / total)} had a warning: no known word, or an unseen category."
    if abstentions := traffic["abstentions"]:
        yield f"{percent(abstentions / total)} got no label, being below their min_confidence."
    if total:
        classes = sorted(traffic["classes"].items(), key=lambda each: -each[1])
        rows = ([name, count, percent(count / total)] for name, count in classes)
        yield from table(["class", "predictions", "share"], rows)

    verdict = "too few to judge" if drift["status"] == "too_few" else drift["status"]
    seen = f"{counted(drift['predictions'], 'prediction')} in {drift['window']}"
    yield ""
    yield f"Drift of version {drift['version']}, over {seen}: {verdict}."
    if drift["status"] == "drifted":
        changes = (_largest_change(each) for each in drift["signals"] if each["drifted"])
        yield from table(["in", "largest change", "in validation", "now"], changes)

    yield ""
    if not live_accuracy["versions"]:
        yield "Live accuracy: no feedback yet. `sortal feedback` sends some."
        return
    yield f"Live accuracy ({counted(live_accuracy['pending'], 'input')} not yet in a corpus):"
    yield from table(
        ["version", "feedback", "accuracy", "95% interval", "in validation"],
        (
            [
                str(each["version"]),
                each["rows"],
                percent(each["accuracy"]),
                interval(each["interval"]),
                percent(each["validation_accuracy"]),
            ]
            for each in live_accuracy["versions"]
        ),
    )


def _largest_change(signal: dict[str, Any]) -> list[str | None]:
    """The class or the values whose share moved most, or else the signal's one figure."""
    most = max(signal["bins"], key=lambda b: abs(b["current"] - b["reference"]), default=signal)
    name = signal["column"] or signal["signal"].replace("_", " ")
    return [name, most.get("name"), percent(most["reference"]), percent(most["current"])]
