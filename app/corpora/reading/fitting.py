"""The plan for rows that are appended, which have to fit the corpus's columns."""

from typing import Any

from app.corpora import datasets
from app.corpora.names import listing, match, quote, suggest
from app.corpora.reading.deciding import find_named, plan_column
from app.corpora.reading.plans import Plan, Planned
from app.corpora.reading.spelling import Spelling, find_spelling
from app.corpora.reading.staging import FileColumn, Staged
from app.corpora.schemas import CorpusColumn
from app.corpora.tables import CorpusVersion
from app.errors import Invalid


def plan_append(staged: Staged, version: CorpusVersion) -> Plan:
    """Fit a file to a corpus's columns. Columns that it adds are kept, and ignored."""
    options, warnings = staged.source.options, staged.source.warnings
    if options.text_columns or options.kinds or options.id_column not in (None, version.id_column):
        raise Invalid(
            "invalid_request",
            "An append keeps the corpus's columns as they are: leave out text_columns, kinds and "
            f"id_column, and use PATCH /v1/corpora/{version.corpus.name}/columns.",
        )
    spare = dict(staged.columns)
    reserved = {column["name"] for column in version.columns}

    def take(name: str) -> FileColumn | None:
        found = match(name, [n for n in spare if n == name or n not in reserved])
        return spare.pop(found) if found else None

    if options.label_column:
        label = take(find_named(staged, options.label_column, "label_column").name)
    else:
        label = take(version.label_column)
    origins = [take(column["name"]) for column in version.columns]
    if label is None and (spare or not any(origins)):
        raise _lacks(version.label_column, list(spare), "or name it with label_column")
    if label is None:
        warnings.append(f"There is no column {quote(version.label_column)}: no row has a label.")

    columns = []
    for stored, origin in zip(version.columns, origins, strict=True):
        is_id = stored["name"] == version.id_column
        if origin is None and (is_id or stored["kind"] != "ignored"):
            raise _lacks(stored["name"], list(spare), "with empty cells if need be")
        if origin is None or is_id:
            columns.append(Planned(CorpusColumn(**stored), origin, Spelling(stored["holds"])))
        else:
            columns.append(_continue(stored, origin, staged))
    spare.pop(version.label_column, None)
    if spare:
        warnings.append(f"The corpus had no columns {listing(spare)}; they are kept, but ignored.")
    for extra in spare.values():
        columns.append(plan_column(extra, ("ignored", "an append added it"), staged, is_id=False))
    return Plan(staged, version.label_column, label, version.id_column, columns)


def _continue(stored: dict[str, Any], origin: FileColumn, staged: Staged) -> Planned:
    column = CorpusColumn(**stored)
    dated = column.kind == "number" and datasets.is_dated(stored)
    spelling = find_spelling(origin, column.kind, staged, keeps_na=column.keeps_na, dated=dated)
    both = {column.holds, spelling.holds} - {"nothing"}
    if column.kind != "number" and both:
        if column.kind == "ignored" and column.holds == "nothing" and not column.overridden:
            column.reason = "it was empty at first"
        if both == {"dates", "ambiguous_dates"}:
            both.remove("dates")
        column.holds = both.pop() if len(both) == 1 else "words"
    return Planned(column, origin, spelling, drops_strays=origin.survey.holds == column.holds)


def _lacks(name: str, spare: list[str], advice: str) -> Invalid:
    return Invalid(
        "missing_column",
        f"The rows lack the column {quote(name)}.{suggest(name, spare)} Add it, {advice}.",
    )
