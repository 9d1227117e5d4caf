"""A corpus's columns as the learning code takes them. `loading` reads the rows."""

from collections.abc import Iterable, Sequence
from typing import Any

from app.corpora.names import listing, quote, require
from app.corpora.tables import CorpusVersion
from app.errors import Invalid
from models.table import Column


def predictors(
    version: CorpusVersion,
    names: Sequence[str] | None,
    *,
    group_column: str | None = None,
    time_column: str | None = None,
) -> list[Column]:
    """The named columns, or every usable one that does not steer the folds."""
    steering = set()
    if group_column is not None:
        steering.add(find_column(version, group_column, "validation.group_column")["name"])
    if time_column is not None:
        steering.add(clock(version, time_column).name)

    if names is None:
        chosen = [c for c in version.columns if c["kind"] != "ignored"]
        chosen = [c for c in chosen if c["name"] not in steering]
    else:
        chosen = [find_column(version, name, "columns") for name in names]
    if not chosen:
        raise Invalid(
            "no_predictors",
            f"None of the columns {listing(c['name'] for c in version.columns)} is left to "
            f"predict from. {_how_to_change(version)}",
        )
    for column in chosen:
        if column["kind"] == "ignored":
            raise Invalid(
                "unusable_column",
                f"Column {quote(column['name'])} is ignored: {column['reason']}. "
                f"{_how_to_change(version)}",
            )
    return list(dict.fromkeys(map(as_column, chosen)))


def as_column(stored: dict[str, Any]) -> Column:
    return Column(stored["name"], stored["kind"], stored["kind"] == "number" and is_dated(stored))


def is_dated(stored: dict[str, Any]) -> bool:
    return stored["holds"] in ("dates", "ambiguous_dates")


def find_column(version: CorpusVersion, name: str, purpose: str) -> dict[str, Any]:
    columns = {column["name"]: column for column in version.columns}
    found = require(name, [*columns, version.label_column], purpose)
    if found == version.label_column:
        raise Invalid(
            "unusable_column", f"{quote(found)} is the label, so it cannot be in {purpose}."
        )
    return columns[found]  # type: ignore[no-any-return]


def find_inputs(version: CorpusVersion, columns: Iterable[Column]) -> list[str]:
    """The corpus's name for each of a model's columns, which may come from another corpus."""
    return [find_column(version, column.name, "the model's columns")["name"] for column in columns]


def clock(version: CorpusVersion, name: str) -> Column:
    """A column that puts rows in order of time."""
    column = find_column(version, name, "validation.time_column")
    if column["holds"] not in ("dates", "numbers"):
        cause = (
            "may have the day or the month first. Upload it again with day_first"
            if is_dated(column)
            else "holds neither dates nor numbers. Choose one that does"
        )
        raise Invalid("unusable_column", f"The time_column {quote(column['name'])} {cause}.")
    return Column(column["name"], "number", is_dated(column))


def _how_to_change(version: CorpusVersion) -> str:
    return f"PATCH /v1/corpora/{version.corpus.name}/columns changes a column's kind."
