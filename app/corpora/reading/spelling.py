"""Rewriting a file's own conventions, such as decimal commas, so that stored cells stand alone."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from app.corpora import dates, numbers
from app.corpora.names import quote
from app.corpora.reading.staging import FileColumn, Staged
from app.corpora.reading.survey import Survey
from app.corpora.schemas import ColumnKind, Holds
from app.corpora.values import MISSING_CATEGORIES, MISSING_MARKS, MISSING_NUMBERS
from app.errors import Invalid

Rewrite = Callable[[pl.Series], pl.Series]


@dataclass(frozen=True)
class Spelling:
    """How to turn a column's cells into stored ones, and what they then hold."""

    holds: Holds
    missing: Collection[str] = ()
    rewrite: Rewrite | None = None

    def apply(self, cells: pl.Series) -> pl.Series:
        if self.missing:
            cells = cells.set(cells.is_in(list(self.missing)), None)
        return self.rewrite(cells) if self.rewrite else cells


def na_is_a_code(survey: Survey) -> bool:
    """Whether `NA` stands among codes like itself, as North America does beside `EU`."""
    others = (survey.levels or set()) - MISSING_MARKS - MISSING_CATEGORIES
    codes = [level for level in others if re.fullmatch("[A-Z]{2,5}", level)]
    return bool(codes) and len(codes) >= len(others) / 2 and not {"TRUE", "FALSE", "YES"} & others


def find_spelling(
    column: FileColumn, kind: ColumnKind, staged: Staged, *, keeps_na: bool, dated: bool = False
) -> Spelling:
    """A cell that does not fit the kind is left as it is, for the caller to drop or refuse."""
    survey, stated = column.survey, staged.source.options.missing_values
    content = survey.holds
    if kind == "text":
        return Spelling("words")
    if kind != "category" and (content == "dates" or dated):
        return _dates(column, kind, staged)
    if kind == "number":
        return _numbers(column, staged)
    if content == "numbers" and survey.counts["not_number"]:
        content = "words"
    missing = {*stated, *MISSING_CATEGORIES, *(() if keeps_na else MISSING_MARKS)}
    return Spelling(content, missing if survey.levels is None else missing & survey.levels)


def _numbers(column: FileColumn, staged: Staged) -> Spelling:
    counts, stated = column.survey.counts, staged.source.options.missing_values
    decimal = _decimal(column, staged)
    is_plain = counts["number"] - counts["respelled"] == column.survey.present
    if is_plain and (decimal == "." or not counts["fraction"] + counts["point_or_thousands"]):
        return Spelling("numbers", [*stated, *column.survey.gaps])

    def respell(cell: str) -> str | None:
        return None if cell.lower() in MISSING_NUMBERS else numbers.respell(cell, decimal) or cell

    def rewrite(cells: pl.Series) -> pl.Series:
        if decimal == ",":
            is_done = cells.str.contains("^-?[0-9]{1,99}(?:,[0-9]+)?$")
            cells = cells.str.replace(",", ".", literal=True).zip_with(is_done, cells)
        else:
            is_done = cells.cast(pl.Float64, strict=False).is_finite()
        return _map_distinct(cells, ~is_done.fill_null(False), respell)

    return Spelling("numbers", stated, rewrite)


def _decimal(column: FileColumn, staged: Staged) -> numbers.Decimal:
    """By the option, the column's own cells, or those of the other columns, in that order."""
    source, survey = staged.source, column.survey
    if source.options.decimal:
        return source.options.decimal
    own, every = survey.counts, staged.conventions
    if own["point"] and own["comma"]:
        raise Invalid(
            "ambiguous_number",
            f"Column {quote(column.name)} has both {quote(survey.examples['point'])} and "
            f"{quote(survey.examples['comma'])}. Write its numbers one way, or make it a "
            "category with the option kinds.",
        )
    # In a workbook or in JSON, a true number has a point whatever the cells of text have.
    is_one_convention = source.reading.format == "delimited" and not every["point"]
    if own["comma"] or (every["comma"] and is_one_convention):
        source.reading.decimal = ","
        return ","
    if own["point"] or (every["point"] and not every["comma"]):
        return "."
    doubtful = survey.examples.get("comma_or_thousands")
    if doubtful and source.reading.delimiter not in (",", None):
        raise Invalid(
            "ambiguous_number",
            f"In column {quote(column.name)}, {quote(doubtful)} may have a decimal comma or a "
            "thousands separator. Say which mark is the decimal one with the option decimal.",
        )
    if source.reading.delimiter == ";":
        doubtful = survey.examples.get("point_or_thousands")
    if doubtful:
        source.warnings.append(
            f"In column {quote(column.name)}, {quote(doubtful)} was read as "
            f"{numbers.respell(doubtful, '.')}. If the decimal mark is a comma, send decimal=','."
        )
    return "."


def _dates(column: FileColumn, kind: ColumnKind, staged: Staged) -> Spelling:
    source, survey = staged.source, column.survey
    day_first = source.options.day_first
    for counts in (survey.counts, staged.conventions):
        if day_first is None and bool(counts["day_first"]) != bool(counts["month_first"]):
            day_first = bool(counts["day_first"])
    if day_first is None:
        day_first = source.reading.day_first  # as in the rows that these are appended to
    content: Holds = "dates"
    if survey.counts["year_last"] and day_first is None:
        content = "ambiguous_dates"
        doubt = (
            f"In column {quote(column.name)}, {quote(survey.examples['year_last'])} may have the "
            "day or the month first. To use these dates, say which with the option day_first."
        )
        if kind == "number":
            raise Invalid("ambiguous_date", doubt)
        source.warnings.append(doubt)
    elif survey.counts["year_last"]:
        source.reading.day_first = day_first

    def respell(cell: str) -> str | None:
        with suppress(ValueError):
            return None if cell.lower() in MISSING_NUMBERS else dates.respell(cell, day_first)
        return cell

    def rewrite(cells: pl.Series) -> pl.Series:
        return _map_distinct(cells, ~cells.str.contains(dates.ISO), respell)

    return Spelling(content, source.options.missing_values, rewrite)


def _map_distinct(
    cells: pl.Series, chosen: pl.Series, respell: Callable[[str], str | None]
) -> pl.Series:
    old = cells.filter(chosen).drop_nulls().unique()
    new = pl.Series([respell(cell) for cell in old], dtype=pl.String)
    return cells.replace(old, new) if len(old) else cells
