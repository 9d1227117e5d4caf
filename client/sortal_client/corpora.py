"""Operations on corpora."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict, Unpack, cast

from sortal_client.files import File, is_file, send_file
from sortal_client.inputs import Frame, listed
from sortal_client.replies import Corpus, Page, Row, Upload
from sortal_client.steps import Steps, checked_name, delete, get, given, pages, path, send

Data = File | Iterable[Mapping[str, Any]] | Frame


class Reading(TypedDict, total=False):
    """How to read a file, where the server's own decision is not right."""

    text_columns: list[str]
    missing_values: list[str]
    decimal: Literal[".", ","]
    day_first: bool
    format: Literal["delimited", "json", "json_lines", "fasttext"]
    delimiter: str
    quotes: bool
    header: bool
    skip_rows: int
    encoding: str
    sheet: str | int


class UploadOptions(Reading, total=False):
    label_column: str
    id_column: str
    kinds: Mapping[str, Literal["text", "category", "number", "ignored"]]
    dry_run: bool


def upload(name: str, data: Data, **options: Unpack[UploadOptions]) -> Steps[Upload]:
    """Make a corpus from a file (a path, bytes or a stream), a list of rows or a data frame."""
    return _send_rows("POST", path("corpora"), data, {"name": checked_name(name), **options})


def append(name: str, data: Data, **options: Unpack[UploadOptions]) -> Steps[Upload]:
    """Add rows to a corpus, as a new version."""
    return _send_rows("POST", path("corpora", name, "rows"), data, options)


def replace(name: str, data: Data, **options: Unpack[UploadOptions]) -> Steps[Upload]:
    """Replace every row of a corpus, as a new version."""
    return _send_rows("PUT", path("corpora", name, "rows"), data, options)


def corpora(*, limit: int | None = None) -> Steps[Page[Corpus]]:
    """The latest version of each corpus, newest first."""
    return pages("corpora", limit=limit)


def corpus(name: str, version: int | None = None) -> Steps[Corpus]:
    """A corpus's classes and columns, by default in its latest version."""
    return get("corpora", name) if version is None else get("corpora", name, "versions", version)


def rows(
    name: str, *, version: int | None = None, label: str | None = None, limit: int | None = None
) -> Steps[Page[Row]]:
    """A corpus's rows, each with the number that `correct_labels` takes."""
    return pages("corpora", name, "rows", version=version, label=label, limit=limit)


def correct_labels(name: str, labels: Mapping[int, str | None]) -> Steps[Corpus]:
    """Give rows new labels, by row number, as a new version."""
    corrections = [{"row": row, "label": label} for row, label in labels.items()]
    return send("PATCH", path("corpora", name, "labels"), json={"labels": corrections}, slow=True)


def restore(name: str, version: int) -> Steps[Corpus]:
    """Undo later changes: a copy of that version becomes the latest."""
    return send("POST", path("corpora", name, "versions", version, "restore"), slow=True)


def delete_corpus(name: str) -> Steps[None]:
    """Delete every version. Its models go on serving."""
    return delete("corpora", name)


def _send_rows(method: str, where: str, data: Data, options: Mapping[str, Any]) -> Steps[Upload]:
    if is_file(data):
        return send_file(method, where, cast(File, data), options)
    return send(method, where, json=given(**options, documents=listed(data)), slow=True)
