"""Finding the label column, and checking that its values can be classes."""

import re
from collections.abc import Collection, Mapping

from app.corpora.names import listing, loosely, near_twins, quote
from app.corpora.reading import headings, kinds
from app.corpora.reading.source import multi_label
from app.corpora.reading.staging import FileColumn, Staged
from app.corpora.reading.survey import FEW_VALUES
from app.corpora.values import MISSING_MARKS
from app.errors import Invalid
from app.limits import CorpusLimits

LONGEST_LABEL = 500
FEWEST_TO_JUDGE = 10
_LIST = re.compile(r"""\[\s*(?:(["']).*\1|[0-9]+)\s*,.*\]""")


def find_label(staged: Staged, spoken_for: Collection[str]) -> FileColumn:
    """The label column, where it is obvious."""
    columns = [column for name, column in staged.columns.items() if name not in spoken_for]
    for column in columns:
        if loosely(column.name) == "label":
            return column
    if len(staged.columns) < 2:
        raise Invalid(
            "no_label_column",
            f"Only one column was found, {listing(staged.columns)}; a corpus needs a label and "
            "something to predict it from. If the file has more, name its delimiter.",
        )
    candidates = [column for column in columns if _could_be_label(column, staged)]
    ends = columns[-1:] + columns[:1]
    usual = [column for column in columns if headings.is_label(column.name)]
    is_bare = staged.source.reading.header is False
    by_preference = (
        # `class` amid a table's columns may be a passenger's, and `y` a coordinate.
        [c for c in usual if c in candidates and (c in ends or loosely(c.name) == "target")],
        candidates,
        usual * (not candidates),
        [column for column in ends if column in candidates and is_bare][:1],
    )
    for found in by_preference:
        if len(found) == 1:
            if len(candidates) > 1:
                staged.source.warnings.append(
                    f"{quote(found[0].name)} was taken for the label. If it is another column, "
                    "name that with label_column."
                )
            return found[0]
    names = [column.name for column in candidates or columns]
    raise Invalid(
        "no_label_column",
        "No column is plainly the label (one label a row is supported). Name it with "
        f"label_column: {listing(names)}.",
        choices=names,
    )


def _could_be_label(column: FileColumn, staged: Staged) -> bool:
    survey, kind = column.survey, kinds.judge(column, staged, is_alone=False)[0]
    if kind == "number":
        is_few = survey.values <= FEW_VALUES or len(staged.columns) == 2
        return is_few and not survey.counts["fraction"] and survey.distinct_share < 1
    return kind == "category" and (survey.distinct_share < 1 or survey.words < 1.8)


def check_label(label: str) -> None:
    if _LIST.fullmatch(label[: LONGEST_LABEL * 10]):
        raise multi_label(f"a row has the labels {quote(label)}")
    if "\0" in label:  # PostgreSQL could not keep it with feedback
        raise Invalid("invalid_label", f"The label {quote(label)} has a NUL character. Remove it.")
    if len(label) > LONGEST_LABEL:
        raise Invalid(
            "invalid_label",
            f"The label {quote(label)} is longer than {LONGEST_LABEL} characters. If this is the "
            "text, name the right column with label_column.",
        )


def check_varied(column: FileColumn) -> None:
    survey = column.survey
    if survey.counts["filled"] >= FEWEST_TO_JUDGE and survey.distinct_share > 0.8:
        raise Invalid(
            "label_not_classes",
            f"Nearly every value in the label column {quote(column.name)} differs, so it looks "
            "like an id or a quantity. Name a column of classes with label_column, or group the "
            "values into ranges.",
        )


def check_count(classes: int, column: str, limits: CorpusLimits) -> None:
    subject = f"The label column {quote(column)}, which may be an id or a quantity,"
    limits.check("classes", classes, subject)


def warn_of(classes: Mapping[str, int], before: Collection[str] = ()) -> list[str]:
    """Warnings about the classes that are new since `before`."""
    new = [label for label in classes if label not in before]
    warnings = [f"New labels: {listing(new)}."] if before and new else []
    twins = near_twins(classes)
    if set(twins) & set(new):
        warnings.append(
            f"The classes {listing(twins)} differ only by case, Unicode form or a full stop, and "
            "were kept apart. If they are one, merge them with PATCH /v1/corpora/{name}/classes."
        )
    warnings += [
        f"The label {quote(label)} ({classes[label]:,} rows) may mean missing, but was kept as a "
        f"class. To leave such rows unlabelled, upload with missing_values={label}."
        for label in new
        if label in MISSING_MARKS or label == "?"
    ]
    parts = {label: re.split(r"\s*[,;|]\s*", label) for label in new}
    joined = [label for label, each in parts.items() if each[1:] and set(each) & classes.keys()]
    if joined:
        warnings.append(
            f"{listing(joined)} may be several labels in one cell. One label a row is supported, "
            "not multi-label data, so each combination is a class of its own."
        )
    if len(classes) == 1:
        warnings.append("There is only one class; training needs two.")
    return warnings
