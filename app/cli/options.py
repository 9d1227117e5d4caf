"""Arguments and options that several commands take."""

import functools
import inspect
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Annotated, Any

import typer
from typer import Argument, Option

from app.cli.errors import MISUSE, fail

Command = Callable[..., None]

AsJson = Annotated[bool, Option("--json", help="Print the API's reply.")]
Limit = Annotated[int, Option(min=1, help="The most to show.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
Wait = Annotated[bool, Option(help="Wait for the job to end.")]
ModelName = Annotated[str, Argument(metavar="MODEL", help="The model's name.")]
CorpusName = Annotated[str, Argument(metavar="CORPUS", help="The corpus's name.")]
DATA_FILE = Argument(help="In any format that a corpus takes; - is standard input.")
DataFile = Annotated[Path, DATA_FILE]
Version = Annotated[str, Option("--version", "-v", help="A version's number, or an alias.")]
Alias = Annotated[str, Option(help="The alias.")]
Force = Annotated[
    bool, Option("--force", help="Even to a version that needs new inputs or drops a class.")
]
MinConfidence = Annotated[float | None, Option(help="Give no label below this posterior.")]

PRODUCTION = "production"
LIMIT = 50
STANDARD_STREAM = Path("-")


def reading(
    text_column: Annotated[
        list[str] | None, Option(metavar="NAME", help="A column of text. Repeatable.")
    ] = None,
    delimiter: Annotated[str | None, Option(help="One character, or tab.")] = None,
    header: Annotated[bool | None, Option(help="Whether the first row names the columns.")] = None,
    encoding: Annotated[str | None, Option(help="If not UTF-8, UTF-16 or Windows-1252.")] = None,
    sheet: Annotated[str | None, Option(help="A workbook's sheet.")] = None,
    format: Annotated[str | None, Option(help="delimited, json, json_lines or fasttext.")] = None,
    quotes: Annotated[bool | None, Option(help="Whether quotes enclose cells.")] = None,
    skip_rows: Annotated[int | None, Option(help="Rows above the table.")] = None,
    missing_value: Annotated[
        list[str] | None, Option(metavar="CELL", help="A cell that means missing. Repeatable.")
    ] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark.")] = None,
    day_first: Annotated[bool | None, Option(help="Whether 01/02/2024 is in February.")] = None,
) -> dict[str, Any]:
    return {
        "text_columns": text_column,
        "delimiter": delimiter,
        "header": header,
        "encoding": encoding,
        "sheet": sheet,
        "format": format,
        "quotes": quotes,
        "skip_rows": skip_rows,
        "missing_values": missing_value,
        "decimal": decimal,
        "day_first": day_first,
    }


def roles(
    label_column: Annotated[str | None, Option(help="The column of labels.")] = None,
    id_column: Annotated[str | None, Option(help="The column that names each row.")] = None,
    kind: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=KIND", help="text, category, number or ignored. Repeatable."),
    ] = None,
) -> dict[str, Any]:
    kinds = dict(_pairs("--kind", kind or [], str.rpartition))
    return {"label_column": label_column, "id_column": id_column, "kinds": kinds or None}


def taking(*groups: Callable[..., dict[str, Any]]) -> Callable[[Command], Command]:
    """Give a command the options of these functions. What they return arrives as `**options`."""

    def extend(command: Command) -> Command:
        shared = {group: inspect.signature(group).parameters for group in groups}

        @functools.wraps(command)
        def run(**given: Any) -> None:
            for group, names in shared.items():
                found = group(**{name: given.pop(name) for name in names})
                given |= {name: value for name, value in found.items() if value is not None}
            command(**given)

        *own, _ = inspect.signature(command).parameters.values()
        every = [*own, *(each for names in shared.values() for each in names.values())]
        vars(run)["__signature__"] = inspect.Signature(every)
        run.__annotations__ = {each.name: each.annotation for each in every}
        return run

    return extend


def assignments(option: str, given: Iterable[str]) -> dict[str, Any]:
    """`text.min_df=1` as `{"text": {"min_df": 1}}`. A value that is not JSON is a string."""
    settings: dict[str, Any] = {}
    for name, value in _pairs(option, given, str.partition):
        section, _, key = name.partition(".")
        if not key:
            settings[section] = _value(value)
        elif isinstance(settings.setdefault(section, {}), dict):
            settings[section][key] = _value(value)
        else:
            fail(f"{section} is set both whole and in parts. Give {option} only one way.", MISUSE)
    return settings


def source(file: Path) -> Path | IO[bytes]:
    return sys.stdin.buffer if file == STANDARD_STREAM else file


def confirm(action: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        fail(f"This would {action} for good. Add --yes to go ahead.", MISUSE)
    typer.confirm(f"Really {action}, for good?", abort=True, err=True)


def _pairs(
    option: str, given: Iterable[str], split: Callable[[str, str], tuple[str, str, str]]
) -> Iterable[tuple[str, str]]:
    for each in given:
        name, equals, value = split(each, "=")
        if not (name and equals):
            fail(f"{option} takes NAME=VALUE, not {each!r}.", MISUSE)
        yield name, value


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
