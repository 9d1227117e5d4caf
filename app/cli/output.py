"""Everything that the commands print. Users' text can hold no command for the terminal."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

Reply = TypeVar("Reply")
Lines = Iterable[str]

# Controls, line breaks, the marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?[\d,.]+%?|-")
LONGEST_EXCERPT = 60


def inert(text: str) -> str:
    """With JSON's escapes, so that it also keeps JSON valid."""
    return _UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1].replace("\x7f", r"\u007f"), text)


def say(*lines: str) -> None:
    for line in lines:
        print(inert(line))


def note(*lines: str) -> None:
    """On standard error, which leaves standard output to the answer."""
    for line in lines:
        print(inert(line), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    note(*(f"Warning: {warning}" for warning in warnings))


def answer(reply: Reply, as_json: bool, describe: Callable[[Reply], Lines]) -> None:
    if as_json:
        is_unicode = sys.stdout.encoding.lower() == "utf-8"
        say(*json.dumps(reply, indent=2, ensure_ascii=not is_unicode).split("\n"))
    else:
        say(*describe(reply))


def listing(
    page: Mapping[str, Any],
    as_json: bool,
    columns: Mapping[str, Callable[[Any], object]],
    *,
    if_empty: str,
) -> None:
    items = page["items"]
    rows = [[cell(item) for cell in columns.values()] for item in items]
    answer(page, as_json, lambda _: table(list(columns), rows) if rows else [if_empty])
    if len(items) < page["total"] and not as_json:
        note(f"These are {len(items):,} of {page['total']:,}. --limit shows more.")


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Aligned columns that never wrap, so that a row is a line. Numbers go to the right."""
    from rich.cells import cell_len

    body = [[inert(_cell(value)) for value in row] for row in rows]
    lines, columns = [[*map(inert, heads)], *body] if heads else body, []
    for column in zip(*lines, strict=True):
        width = max(map(cell_len, column))
        is_numeric = all(_NUMBER.fullmatch(cell) for cell in column[bool(heads) :])
        gaps = ((cell, " " * (width - cell_len(cell))) for cell in column)
        columns.append([gap + cell if is_numeric else cell + gap for cell, gap in gaps])
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def interval(ends: Sequence[float] | None, form: str = ".1%") -> str:
    return " to ".join(format(end, form) for end in ends) if ends else "-"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def when(moment: str | None) -> str | None:
    return moment and f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def excerpt(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_EXCERPT else f"{text[: LONGEST_EXCERPT - 3]}..."


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case float():
            return f"{value:.3f}"
        case int():
            return f"{value:,}"
    return str(value)
