"""Submitting a scoring job. A file is read at once, so that one that does not fit is refused."""

import secrets
from collections.abc import Iterator
from typing import Any

import polars as pl

from app import blobs
from app.corpora import datasets
from app.corpora.names import listing, match, quote, require, suggest
from app.corpora.reading import staging
from app.corpora.reading.deciding import find_named
from app.corpora.reading.spelling import find_spelling
from app.corpora.reading.staging import FileColumn, Staged
from app.corpora.storage import ROW
from app.corpora.uploads import Upload
from app.errors import Invalid
from app.insight.subject import Subject
from app.jobs.tables import Job
from app.scoring import layout
from app.scoring.layout import FAULT, GROUP
from app.scoring.schemas import CorpusScoring, FileScoring, ScoringOptions
from models.table import Column


def from_corpus(subject: Subject, request: CorpusScoring, *, actor: str) -> Job:
    corpus = subject.corpus(request.corpus, request.corpus_version)
    datasets.find_inputs(corpus, subject.model.columns)
    rows = corpus.unlabelled_rows + corpus.rows * (request.rows == "all")
    if not rows:
        raise Invalid(
            "no_rows",
            f"Corpus {request.corpus!r} has no unlabelled row. Send rows: all for the others.",
        )
    names = [corpus.label_column, *(column["name"] for column in corpus.columns)]
    usual = [corpus.id_column] if corpus.id_column else []
    job = _job(subject, request, names, usual, actor)
    job.spec |= {"rows": request.rows, "total": rows}
    job.corpus, job.corpus_version, job.corpus_version_id = request.corpus, corpus.number, corpus.id
    return job


def from_file(subject: Subject, upload: Upload, request: FileScoring, *, actor: str) -> Job:
    """The job's files are stored, and are published when it is submitted."""
    # The conventions of the training corpus hold here too.
    earlier = subject.training_corpus.reading if subject.training_corpus else {}
    missing = [*earlier.get("missing_values", ()), *request.missing_values]
    options = request.model_copy(update={"missing_values": missing})
    expected = [column.name for column in subject.model.columns]
    expected += filter(None, [request.group_column, *(request.columns or ())])
    mark = secrets.token_hex(8)
    with staging.stage(upload.file, options, upload.limits, expected, mark) as staged:
        staged.source.reading.day_first = earlier.get("day_first")
        names = [name for name in staged.columns if name != mark]
        job = _job(subject, request, names, names, actor)
        frames = _frames(subject, staged, job.spec)
        stored = [blobs.store(subject.database, layout.encoded(frame)) for frame in frames]
    job.spec |= {"total": staged.rows}
    job.files, job.warnings = layout.numbered("input", stored), staged.source.warnings
    return job


def _job(
    subject: Subject, request: ScoringOptions, names: list[str], usual: list[str], actor: str
) -> Job:
    spec = request.model_dump(include={"probabilities", "min_confidence", "random_sample"})
    spec["columns"] = (
        usual if request.columns is None else layout.find_repeated(request.columns, names)
    )
    spec["group_column"] = request.group_column and require(
        request.group_column, names, "group_column"
    )
    model, number = subject.version.model, subject.version.number
    return Job(kind="score", model=model, version=number, spec=spec, files={}, created_by=actor)


def _frames(subject: Subject, staged: Staged, spec: dict[str, Any]) -> Iterator[pl.DataFrame]:
    """Only what the job needs is kept."""
    model, groups = subject.model, set[str | None]()
    origins = [_origin(column, model.columns, staged) for column in model.columns]
    keeps_na = {column.name for column in model.featuriser.table if "NA" in (column.levels or ())}
    spellings = [
        find_spelling(origin, c.kind, staged, keeps_na=c.name in keeps_na, dated=c.dated)
        for c, origin in zip(model.columns, origins, strict=True)
    ]
    for batch in _numbered_rows(staged):
        cells = {ROW: batch[ROW], FAULT: batch[FAULT]}
        for at, (origin, spelling) in enumerate(zip(origins, spellings, strict=True)):
            cells[layout.input_key(at)] = spelling.apply(batch[origin.key])
        for at, name in enumerate(spec["columns"]):
            cells[layout.repeated_key(at)] = batch[staged.columns[name].key]
        if group := spec["group_column"]:
            cells[GROUP] = batch[staged.columns[group].key]
            groups.update(cells[GROUP].unique())
            layout.check_groups(len(groups), len(model.classes), group)
        yield pl.DataFrame(cells)


def _numbered_rows(staged: Staged) -> Iterator[pl.DataFrame]:
    """With the reader's faults in a column of their own, and without empty rows at the end."""
    mark, first, last = staged.source.fault_mark, 1, 0
    for batch in staged.batches():
        filled = batch.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
        first, last = first + batch.height, first + filled[-1] if len(filled) else last
    if not last:
        raise Invalid(
            "no_rows", "There are no rows of data. Send a file with a row for each input."
        )
    first, is_fault = 1, pl.all().str.starts_with(mark)
    for batch in staged.batches():
        if first <= last:
            yield batch.head(last - first + 1).select(
                pl.when(~is_fault).then(pl.all()).name.keep(),
                pl.coalesce(pl.when(is_fault).then(pl.all())).str.strip_prefix(mark).alias(FAULT),
                (pl.int_range(pl.len()) + first).alias(ROW),
            )
        first += batch.height


def _origin(column: Column, columns: list[Column], staged: Staged) -> FileColumn:
    names = [name for name in staged.columns if name != staged.source.fault_mark]
    is_only_text = [each for each in columns if each.kind == "text"] == [column]
    stated = staged.source.options.text_columns
    if is_only_text and len(stated) == 1:
        return find_named(staged, stated[0], "text_columns")
    found = match(column.name, names)
    if found is None and is_only_text:
        found = names[0] if len(names) == len(columns) == 1 else match("text", names)
        if found and len(names) == 1 and staged.source.reading.header and found != "text":
            staged.source.warnings.append(
                f"The first line, {quote(found)}, was read as a header. If it is a document, send "
                "header=false."
            )
    if found is None:
        advice = "Name the text with text_columns." if is_only_text else "Add it, even if empty."
        raise Invalid(
            "missing_column",
            f"The file lacks the column {quote(column.name)}; it has {listing(names)}."
            f"{suggest(column.name, names)} {advice}",
        )
    return staged.columns[found]
