"""Matching column names as people retype them, and quoting names and values in messages."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice

from app.errors import Invalid

SHOWN_ITEMS = 12
SHOWN_CHARACTERS = 60


def loosely(name: str) -> str:
    """A name without its case and separators: `Pet Name`, `pet_name` and `petName` are one."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


def match(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant, if that is clear."""
    if name in names:
        return name
    wanted = loosely(name)
    alike = [other for other in names if loosely(other) == wanted]
    return alike[0] if len(alike) == 1 else None


def require(name: str, names: Collection[str], purpose: str) -> str:
    found = match(name, names)
    if found is None:
        raise Invalid(
            "unknown_column",
            f"No column is named {quote(name)} ({purpose}).{suggest(name, names)} "
            f"The columns are {listing(names)}.",
            choices=names,
        )
    return found


def split(entries: Iterable[str], names: Collection[str]) -> list[str]:
    """Column names, of which a form may give several in one field, with commas between."""
    return [
        name.strip()
        for entry in entries
        for name in ([entry] if match(entry, names) else entry.split(","))
    ]


def near_twins(values: Iterable[str]) -> list[str]:
    """Those that differ from another only as a slip of typing would."""
    alike = defaultdict(list)
    for value in values:
        alike[unicodedata.normalize("NFKC", value).casefold().removesuffix(".")].append(value)
    return [value for group in alike.values() if len(group) > 1 for value in group]


def suggest(name: str, names: Iterable[str]) -> str:
    some = [other[:SHOWN_CHARACTERS] for other in islice(names, 1_000)]
    close = get_close_matches(name[:SHOWN_CHARACTERS], some, 1)
    return f" The nearest name is {quote(close[0])}." if close else ""


def quote(value: str) -> str:
    return repr(value if len(value) <= SHOWN_CHARACTERS else value[:SHOWN_CHARACTERS] + "…")


def listing(values: Iterable[str]) -> str:
    items = list(values)
    shown = ", ".join(map(quote, items[:SHOWN_ITEMS]))
    return shown if len(items) <= SHOWN_ITEMS else f"{shown} and {len(items) - SHOWN_ITEMS:,} more"
