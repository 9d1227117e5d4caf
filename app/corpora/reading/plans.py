"""From a staged file to a corpus's rows: which column is which, and how its cells are stored."""

from dataclasses import dataclass

import polars as pl

from app.corpora import conversion, datasets
from app.corpora.names import listing, loosely, match, near_twins, quote, require, suggest
from app.corpora.reading import kinds, labels
from app.corpora.reading.source import Batches
from app.corpora.reading.spelling import Spelling, find_spelling, na_is_a_code
from app.corpora.reading.staging import FileColumn, Staged
from app.corpora.reading.survey import FEW_VALUES
from app.corpora.schemas import STATED, ColumnKind, CorpusColumn
from app.corpora.storage import LABEL, key
from app.corpora.tables import CorpusVersion
from app.corpora.values import to_category
from app.errors import Invalid


@dataclass
class Planned:
    column: CorpusColumn
    origin: FileColumn | None  # None: the file lacks it
    spelling: Spelling
    drops_strays: bool = False


@dataclass
class Plan:
    staged: Staged
    label_column: str
    label: FileColumn | None
    id_column: str | None
    columns: list[Planned]

    def frames(self) -> Batches:
        """LABEL and each column's key, as they are stored."""
        first_row = 1
        label_spelling = Spelling("words", self.staged.source.options.missing_values)
        for batch in self.staged.batches():
            stored = [label_spelling.apply(_cells(batch, self.label)).alias(LABEL)]
            for position, planned in enumerate(self.columns):
                cells = planned.spelling.apply(_cells(batch, planned.origin))
                if planned.column.kind == "number" and planned.spelling.rewrite:
                    cells = self._without_strays(cells, planned, first_row)
                stored.append(cells.alias(key(position)))
            first_row += batch.height
            yield pl.DataFrame(stored)

    def _without_strays(self, cells: pl.Series, planned: Planned, first_row: int) -> pl.Series:
        column = datasets.as_column(planned.column.model_dump())
        faults = conversion.convert(cells, column)[1]
        if not faults:
            return cells
        fatal = [at for at, fault in faults.items() if "finite" in fault.rpartition("'")[2]]
        at = min(fatal or faults)
        fault = f"Row {first_row + at}: {faults[at]}"
        if fatal or not planned.drops_strays:
            raise Invalid("invalid_value", f"{fault} Correct it, or list it in missing_values.")
        warnings = self.staged.source.warnings
        ending = f"Such cells of {quote(column.name)} were read as missing."
        if not any(warning.endswith(ending) for warning in warnings):
            warnings.append(f"{fault} {ending}")
        return cells.scatter(list(faults), None)


def _cells(batch: pl.DataFrame, column: FileColumn | None) -> pl.Series:
    if column is None:
        return pl.repeat(None, batch.height, dtype=pl.String, eager=True)
    return batch[column.key]


def _named(staged: Staged, name: str, option: str) -> FileColumn:
    if name not in staged.columns and name.isdigit():
        name = match(f"column_{name}", staged.columns) or name
    return staged.columns[require(name, staged.columns, option)]


def plan_corpus(staged: Staged, previous: CorpusVersion | None = None) -> Plan:
    """Decide every column afresh. What was stated for `previous` holds where it still can."""
    options = staged.source.options
    label_name, id_name = options.label_column, options.id_column
    stated: dict[str, ColumnKind] = {}
    if previous is not None:
        label_name = label_name or match(previous.label_column, staged.columns)
        id_name = id_name or (previous.id_column and match(previous.id_column, staged.columns))
        kept = (column for column in previous.columns if column["overridden"])
        stated = {c["name"]: c["kind"] for c in kept if c["name"] in staged.columns}
    stated |= {_named(staged, name, "text_columns").name: "text" for name in _texts(staged)}
    stated |= {_named(staged, name, "kinds").name: kind for name, kind in options.kinds.items()}
    id_name = _named(staged, id_name, "id_column").name if id_name else None

    if label_name:
        label = _named(staged, label_name, "label_column")
    else:
        label = labels.find_label(staged, {*stated, id_name or ""})
    if label.name == id_name or (stated.get(label.name) in ("text", "ignored") and not previous):
        raise Invalid("unusable_column", f"{quote(label.name)} is the label, and nothing else.")
    rest = [column for column in staged.columns.values() if column is not label]
    if not rest:
        raise Invalid("no_predictors", "The label is the only column. Add one to predict it from.")

    verdicts = kinds.judge_all([column for column in rest if column.name != id_name], staged)
    columns = []
    for column in rest:
        verdict: kinds.Verdict
        if column.name == id_name:
            verdict = "ignored", "it is the id_column"
        elif column.name in stated:
            verdict = stated[column.name], STATED
        elif options.text_columns and verdicts[column.name][0] == "text":
            verdict = "ignored", "it holds text, but is not among text_columns"
        elif _restates(column, label):
            verdict = "ignored", "it gives the label away, under another name"
        else:
            verdict = verdicts[column.name]
        planned = _plan(column, verdict, staged, is_id=column.name == id_name)
        planned.column.overridden = column.name in stated
        columns.append(planned)
    return Plan(staged, label.name, label, id_name, columns)


def _texts(staged: Staged) -> list[str]:
    """`text_columns`, which a form may give in one field with commas between."""
    return [
        name.strip()
        for entry in staged.source.options.text_columns
        for name in ([entry] if match(entry, staged.columns) else entry.split(","))
    ]


def _restates(column: FileColumn, label: FileColumn) -> bool:
    """As `label_text` does `label`."""
    suffix = loosely(column.name).removeprefix(loosely(label.name))
    is_named_so = suffix != loosely(column.name) and suffix in ("text", "name", "desc", "id", "str")
    return is_named_so and column.survey.values == label.survey.values


def _plan(column: FileColumn, verdict: kinds.Verdict, staged: Staged, *, is_id: bool) -> Planned:
    (kind, reason), survey = verdict, column.survey
    keeps_na = na_is_a_code(survey)
    spelling = (
        Spelling("words") if is_id else find_spelling(column, kind, staged, keeps_na=keeps_na)
    )
    if (
        kind == "number"
        and survey.present
        and survey.holds == "words"
        and not survey.counts["number"]
    ):
        raise Invalid("invalid_value", f"Column {quote(column.name)} has no numbers or dates.")
    if reason != STATED and not is_id:
        staged.source.warnings += _doubts(column, kind, spelling)
    described = CorpusColumn(
        name=column.name, kind=kind, holds=spelling.holds, reason=reason, keeps_na=keeps_na
    )
    return Planned(described, column, spelling, drops_strays=True)


def _doubts(column: FileColumn, kind: ColumnKind, spelling: Spelling) -> list[str]:
    survey, doubts = column.survey, []
    if kind == "category" and "NA" in (survey.levels or ()) and "NA" not in spelling.missing:
        doubts.append(
            f"In column {quote(column.name)}, 'NA' stands among codes and was kept as one. If it "
            "means missing, upload with missing_values=NA."
        )
    levels = {*map(to_category, survey.levels or ())} if kind == "category" else set()
    if twins := near_twins(sorted(filter(None, levels))):
        doubts.append(
            f"In column {quote(column.name)}, {listing(twins)} differ only by case or a full stop, "
            "and were kept apart."
        )
    is_mostly_numeric = survey.counts["number"] + survey.counts["with_unit"] > survey.present / 2
    is_varied = survey.distinct_share > 0.5 or survey.values > 3 * FEW_VALUES
    stray = survey.examples.get("not_number")
    if kind in ("category", "ignored") and stray and is_mostly_numeric and is_varied:
        doubts.append(
            f"Column {quote(column.name)} is not numeric, because of cells like {quote(stray)}. "
            "If it is a quantity, leave only numbers in it."
        )
    return doubts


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
        label = take(_named(staged, options.label_column, "label_column").name)
    else:
        label = take(version.label_column)
    origins = [take(column["name"]) for column in version.columns]
    if label is None and (spare or not any(origins)):
        raise _lacks(version.label_column, list(spare), "or name it with label_column")
    if label is None:
        warnings.append(f"There is no column {quote(version.label_column)}: no row has a label.")

    columns = []
    for stored, origin in zip(version.columns, origins, strict=True):
        column = CorpusColumn.model_validate(stored)
        if origin is None and (column.kind != "ignored" or column.name == version.id_column):
            raise _lacks(column.name, list(spare), "with empty cells if need be")
        spelling = Spelling(column.holds)
        if origin is not None and column.name != version.id_column:
            dated = column.kind == "number" and datasets.is_dated(stored)
            spelling = find_spelling(
                origin, column.kind, staged, keeps_na=column.keeps_na, dated=dated
            )
            if column.kind != "number" and spelling.holds not in (column.holds, "nothing"):
                both = {column.holds, spelling.holds} - {"nothing", "dates"} or {"dates"}
                is_clear = column.holds == "nothing" or both == {"ambiguous_dates"}
                column.holds = both.pop() if is_clear else "words"
            if column.kind == "ignored" and stored["holds"] == "nothing" != column.holds:
                column.reason = "it was empty at first"
        fits = origin is not None and origin.survey.holds == column.holds
        columns.append(Planned(column, origin, spelling, drops_strays=fits))
    spare.pop(version.label_column, None)
    if spare:
        warnings.append(f"The corpus had no columns {listing(spare)}; they are kept, but ignored.")
    for extra in spare.values():
        columns.append(_plan(extra, ("ignored", "an append added it"), staged, is_id=False))
    return Plan(staged, version.label_column, label, version.id_column, columns)


def _lacks(name: str, spare: list[str], advice: str) -> Invalid:
    return Invalid(
        "missing_column",
        f"The rows lack the column {quote(name)}.{suggest(name, spare)} Add it, {advice}.",
    )
