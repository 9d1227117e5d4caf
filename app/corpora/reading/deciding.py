"""The plan for a whole corpus: its label, its id and the kind of every other column."""

from app.corpora.names import listing, loosely, match, near_twins, quote, require, split
from app.corpora.reading import headings, kinds, labels
from app.corpora.reading.plans import Plan, Planned
from app.corpora.reading.spelling import Spelling, find_spelling, na_is_a_code
from app.corpora.reading.staging import FileColumn, Staged
from app.corpora.reading.survey import FEW_VALUES
from app.corpora.schemas import STATED, ColumnKind, CorpusColumn
from app.corpora.tables import CorpusVersion
from app.corpora.values import to_category
from app.errors import Invalid


def find_named(staged: Staged, name: str, option: str) -> FileColumn:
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
    texts = split(options.text_columns, staged.columns)
    stated |= {find_named(staged, name, "text_columns").name: "text" for name in texts}
    stated |= {find_named(staged, name, "kinds").name: kind for name, kind in options.kinds.items()}
    id_name = find_named(staged, id_name, "id_column").name if id_name else None

    if label_name:
        label = find_named(staged, label_name, "label_column")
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
        planned = plan_column(column, verdict, staged, is_id=column.name == id_name)
        planned.column.overridden = column.name in stated
        columns.append(planned)
    return Plan(staged, label.name, label, id_name, columns)


def _restates(column: FileColumn, label: FileColumn) -> bool:
    """As `label_text` does `label`."""
    suffix = loosely(column.name).removeprefix(loosely(label.name))
    is_named_so = suffix != loosely(column.name) and suffix in ("text", "name", "desc", "id", "str")
    surveys = column.survey, label.survey
    is_counted = all(survey.levels is not None for survey in surveys)
    return is_named_so and (not is_counted or surveys[0].values == surveys[1].values)


def plan_column(
    column: FileColumn, verdict: kinds.Verdict, staged: Staged, *, is_id: bool
) -> Planned:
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
    is_serial = kind == "number" and survey.counts["serial"] == survey.present
    if is_serial and headings.is_date(column.name):
        doubts.append(
            f"Column {quote(column.name)} is named like a date but holds numbers, and is used as "
            "a predictor. To leave it out, give it the kind ignored."
        )
    is_mostly_numeric = survey.counts["number"] + survey.counts["with_unit"] > survey.present / 2
    is_varied = survey.distinct_share > 0.5 or survey.values > 3 * FEW_VALUES
    stray = survey.examples.get("not_number")
    if kind != "number" and survey.holds == "words" and stray and is_mostly_numeric and is_varied:
        doubts.append(
            f"Column {quote(column.name)} is not numeric, because of cells like {quote(stray)}. "
            "If it is a quantity, leave only numbers in it."
        )
    return doubts
