"""Deciding what each column is: text, a category, a number, or something not to learn from."""

from collections.abc import Collection

from app.corpora.names import loosely
from app.corpora.reading import headings
from app.corpora.reading.staging import FileColumn, Staged
from app.corpora.reading.survey import MOSTLY, Survey
from app.corpora.schemas import ColumnKind

ENOUGH_ROWS = 20  # with fewer, all values may differ by chance
MANY_VALUES = 200

Verdict = tuple[ColumnKind, str | None]


def judge(column: FileColumn, staged: Staged, *, is_alone: bool) -> Verdict:
    """A column's kind, with the reason where it is not plain. `is_alone`: no other predictor."""
    survey, content = column.survey, column.survey.holds
    if loosely(column.name) == "text":
        return "text", None
    if not survey.counts["filled"] or (content == "nothing" and survey.values == 1):
        return "ignored", "it is empty"
    if reason := _looks_like_id(column, staged, is_alone):
        return "ignored", reason
    is_nameless = staged.source.reading.header and not column.is_named
    if is_nameless and survey.counts["filled"] < staged.rows / 10:
        return "ignored", "it has no name and is nearly empty"
    if content == "dates":
        return "ignored", "it holds dates, which can order the folds as a time_column"
    if content == "numbers":
        return _judge_numbers(column, is_alone)
    return _judge_words(column, is_alone)


def _looks_like_id(column: FileColumn, staged: Staged, is_alone: bool) -> str | None:
    survey, reading = column.survey, staged.source.reading
    if reading.format == "folders" and column.name == "file":
        return "it names each document's file"
    if is_alone or survey.counts["fraction"] or survey.distinct_share <= 0.5:
        return None
    if headings.is_id(column.name):
        return "it looks like an id"
    is_first, is_unique = column.position == 0, survey.distinct_share >= 1
    if is_first and is_unique and not column.is_named and reading.header is not False:
        return "it holds row names, which are ids" if survey.words < 4 else None
    if survey.counts_from is not None and headings.is_counter(column.name):
        return "it numbers the rows, like an id"
    if is_first and staged.rows >= ENOUGH_ROWS:
        # A quantity in even steps, such as an age or an `x`, starts anywhere; ids start so.
        start = survey.counts_from or 0
        if (start == 1 or start >= 1000) and len(column.name) > 2:
            return "it numbers the rows, like an id"
        is_serial = survey.counts["serial"] == staged.rows and survey.distinct_share > MOSTLY
        if is_serial and not column.is_named:
            return "it looks like an id"
    return None


def _judge_numbers(column: FileColumn, is_alone: bool) -> Verdict:
    survey = column.survey
    if survey.counts["fraction"]:
        return "number", None
    if survey.counts["leading_zero"]:
        reason = "leading zeros show a code"
    elif headings.is_id(column.name) or headings.is_code(column.name):
        reason = "its name shows a code"
    else:
        return "number", None
    if _nearly_all_differ(survey) and not is_alone:
        return "ignored", f"{reason}, and nearly every value differs, like an id"
    return "category", reason


def _judge_words(column: FileColumn, is_alone: bool) -> Verdict:
    survey = column.survey
    is_varied = survey.distinct_share > 0.5
    is_named_so = headings.is_text(column.name)
    is_measured = survey.counts["with_unit"] > survey.present / 2
    if not is_measured and (
        survey.words >= 6
        or (survey.words >= 3 and (is_alone or is_varied or survey.levels is None))
        or (survey.words >= 1.8 and (is_alone or _nearly_all_differ(survey)) and is_varied)
        or (is_named_so and (is_alone or (is_varied and survey.words > 1) or survey.words >= 3))
    ):
        return "text", None
    if _nearly_all_differ(survey) or (survey.values > MANY_VALUES and is_varied):
        if is_alone:
            return "text", "most values differ"
        return "ignored", "most values differ, like an id"
    return "category", None


def _nearly_all_differ(survey: Survey) -> bool:
    return survey.counts["filled"] >= ENOUGH_ROWS and survey.distinct_share > MOSTLY


def judge_all(columns: Collection[FileColumn], staged: Staged) -> dict[str, Verdict]:
    verdicts = {column.name: judge(column, staged, is_alone=False) for column in columns}
    usable = [column for column in columns if verdicts[column.name][0] != "ignored"]
    # With nothing else to learn from, a column of short phrases or of names is the text.
    wordy = [c for c in columns if c.survey.holds == "words" and not headings.is_id(c.name)]
    last_resort = usable or wordy or [c for c in columns if not headings.is_id(c.name)]
    if len(last_resort) == 1:
        verdicts[last_resort[0].name] = judge(last_resort[0], staged, is_alone=True)
    return verdicts
