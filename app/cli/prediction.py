"""`sortal predict`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from app.cli import output
from app.cli.documents import Documents, OnlyText, find_inputs, is_table
from app.cli.errors import MISUSE, fail
from app.cli.options import PRODUCTION, AsJson, MinConfidence, ModelName, Version
from app.cli.output import excerpt, percent, table
from app.cli.remote import connect, follow
from app.cli.scoring import print_rows

if TYPE_CHECKING:
    from sortal_client.replies import Prediction

BAR_WIDTH = 30
CLASSES_IN_BARS, CLASSES_IN_A_LINE, CONTRIBUTIONS = 10, 3, 8

commands = typer.Typer()


@commands.command()
def predict(
    model: ModelName,
    documents: Documents = None,
    file: Annotated[
        Path | None,
        Option("--file", "-f", help="Lines (.txt, .jsonl), or a table to pass to `sortal score`."),
    ] = None,
    version: Version = PRODUCTION,
    top: Annotated[int | None, Option(min=1, help="Only this many classes.")] = None,
    min_confidence: MinConfidence = None,
    explain: Annotated[bool, Option("--explain", help="Show what decided each answer.")] = False,
    only_text: OnlyText = False,
    as_json: AsJson = False,
) -> None:
    """Print the posteriors of documents or rows."""
    client = connect()
    if file and is_table(file) and not (documents or only_text):
        if top or explain:
            fail("--top and --explain need a file of lines (.txt or .jsonl), not a table.", MISUSE)
        asked: dict[str, Any] = {"version": version, "min_confidence": min_confidence}
        print_rows(follow(client.score(model, file, wait=False, **asked)), as_json)
        return
    inputs = find_inputs(documents or [], file, only_text=only_text)
    in_bars = len(inputs) == 1 or explain
    shown = CLASSES_IN_BARS if in_bars else CLASSES_IN_A_LINE
    reply = client.predict(
        model,
        inputs,
        version=version,
        top_k=top or (None if as_json else shown),
        min_confidence=min_confidence,
        explain=explain,
    )
    describe = _bars if in_bars else _lines
    output.answer(reply, as_json, lambda _: describe(inputs, reply["predictions"]))
    for position, each in enumerate([] if as_json else reply["predictions"], 1):
        place = f"Input {position}: " * (len(inputs) > 1)
        output.warn(place + warning for warning in each.get("warnings", ()))


def _bars(inputs: list[Any], predictions: list["Prediction"]) -> Iterator[str]:
    block = "█" if sys.stdout.encoding.lower() == "utf-8" else "#"
    for position, (given, prediction) in enumerate(zip(inputs, predictions, strict=True)):
        if len(inputs) > 1:
            yield from [""] * bool(position) + [excerpt(given)]
        if prediction.get("abstained"):
            yield "No label: the best posterior is below --min-confidence."
        posteriors = prediction["probabilities"].items()
        yield from table(
            [], ([name, percent(p), block * round(p * BAR_WIDTH)] for name, p in posteriors)
        )
        if explanation := prediction.get("explanation"):
            yield f"For and against {explanation['label']}:"
            parts = sorted(explanation["contributions"], key=lambda p: -abs(p["contribution"]))
            for part in parts[:CONTRIBUTIONS]:
                yield f"  {part['contribution']:+6.2f}  {_cause(part)}"
            if sources := explanation.get("parts"):
                totals = (f"{name} {amount:+.2f}" for name, amount in sources.items() if amount)
                yield f"In all: {', '.join(totals) or 'nothing'}."


def _cause(part: dict[str, Any]) -> str:
    if "value" in part:
        return f"{part['column']} = {excerpt(part['value'])}"
    if "embedding" in part:
        return f"the embedding of {part['column']}"
    return part.get("term") or f"words that {part['column']} lacks"


def _lines(inputs: list[Any], predictions: list["Prediction"]) -> list[str]:
    def runners_up(prediction: "Prediction") -> str | None:
        others = (p for p in prediction["probabilities"].items() if p[0] != prediction["label"])
        return ", ".join(f"{name} {percent(posterior)}" for name, posterior in others) or None

    return table(
        ["label", "posterior", "then", "input"],
        (
            [each["label"], percent(each["confidence"]), runners_up(each), excerpt(given)]
            for given, each in zip(inputs, predictions, strict=True)
        ),
    )
