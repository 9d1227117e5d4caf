"""The inputs to classify: a command's arguments, or the lines of a file or of standard input."""

import io
import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.cli.errors import MISUSE, fail
from app.cli.options import STANDARD_STREAM
from app.errors import SortalError

Documents = Annotated[
    list[str] | None,
    Argument(help="Texts, or rows as JSON objects. By default, the lines of standard input."),
]
OnlyText = Annotated[
    bool, Option("--text", help="Take each input as text, even if it is JSON or a file's name.")
]

LINE_SUFFIXES = {"", ".txt", ".text", ".jsonl", ".ndjson"}


def is_table(file: Path) -> bool:
    return file.suffix.lower() not in LINE_SUFFIXES


def find_inputs(arguments: list[str], file: Path | None, *, only_text: bool) -> list[Any]:
    if arguments and file:
        fail("Give documents or --file, not both.", MISUSE)
    if not (arguments or file) and sys.stdin.isatty():
        fail("Give a document, or --file, or pipe documents in, one a line.", MISUSE)
    if len(arguments) == 1 and not only_text and _names_a_file(arguments[0]):
        fail(
            f"{arguments[0]!r} is a file. Give it with --file, or add --text to classify its name.",
            MISUSE,
        )
    is_piped = arguments in ([], [str(STANDARD_STREAM)])
    documents = _lines(file or STANDARD_STREAM) if is_piped else arguments
    if only_text:
        return documents
    inputs = [_row(document) or document for document in documents]
    if any(isinstance(each, dict) for each in inputs):  # an empty line among rows is no row
        return [each for each in inputs if each]
    return inputs


def _lines(file: Path) -> list[str]:
    """Empty ones too, so that the answers line up with them."""
    from app.corpora.reading.text import find_encoding

    data = sys.stdin.buffer.read() if file == STANDARD_STREAM else file.read_bytes()
    if not data:
        fail("There is nothing to classify. Give a document, or a file with one on each line.")
    try:
        text = data.decode(find_encoding(io.BytesIO(data))).removeprefix("\ufeff")
    except (SortalError, UnicodeError):
        fail("The input is not text in UTF-8, UTF-16 or Windows-1252. `sortal score` reads more.")
    return [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]


def _row(document: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads(document)) if document.lstrip().startswith("{") else None
    except (ValueError, RecursionError):
        return None


def _names_a_file(argument: str) -> bool:
    return bool(Path(argument).suffix) and os.path.isfile(argument)  # noqa: PTH113 (never raises)
