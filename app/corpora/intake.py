"""Taking in rows: a new corpus, an append, or a replacement of every row."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal

import polars as pl
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.corpora import history, loading, service, storage
from app.corpora.names import quote
from app.corpora.numbering import number_rows
from app.corpora.reading import labels
from app.corpora.reading.deciding import plan_corpus
from app.corpora.reading.fitting import plan_append
from app.corpora.reading.plans import Plan
from app.corpora.reading.source import Batches
from app.corpora.reading.staging import Staged
from app.corpora.schemas import UploadReply
from app.corpora.storage import LABEL, REMOVED, ROW, Census
from app.corpora.tables import Corpus, CorpusPart, CorpusVersion
from app.db import Database, now
from app.errors import Invalid

PREVIEW_ROWS = 20


def create(database: Database, staged: Staged, *, name: str) -> UploadReply:
    with database.read() as session:
        service.check_name_is_free(session, name)
    plan = plan_corpus(staged)
    version = CorpusVersion(number=1, base=1, change="upload", classes={}, created_at=now())
    numbering = number_rows(database, plan, None, by_content=False)
    with history.new_parts(database) as parts:
        preview = _store(database, plan, numbering.apply(plan.frames()), version, Census(), parts)
        if not staged.source.options.dry_run:
            with database.write() as session:
                corpus = Corpus(name=name, next_row=1 + numbering.fresh)
                session.add(corpus)
                try:
                    session.flush()
                except IntegrityError:
                    raise service.name_taken(name) from None
                version.corpus_id = corpus.id
                history.publish(session, version, parts)
    return _reply(name, version, preview, added=numbering.fresh, replaced=0)


def add_version(
    database: Database,
    staged: Staged,
    *,
    name: str,
    change: Literal["append", "replace"],
    also: Callable[[Session], None] = lambda _: None,
) -> UploadReply:
    """`also` is called in the transaction that publishes the version."""

    def attempt(latest: CorpusVersion) -> UploadReply:
        version, file = history.successor(latest, change), _continuing(staged, latest)
        if change == "append":
            plan, census = plan_append(file, latest), Census.of(latest)
            for position in range(len(latest.columns), len(plan.columns)):
                census.missing[storage.key(position)] = census.labels.total()
        else:
            plan, census, version.base = plan_corpus(file, latest), Census(), version.number
        numbering = number_rows(database, plan, latest, by_content=change == "replace")
        with history.new_parts(database) as parts:
            if change == "append" and numbering.reused:
                _retire(database, plan, latest, numbering.reused, census, parts)
            preview = _store(database, plan, numbering.apply(plan.frames()), version, census, parts)
            if not file.source.options.dry_run:
                with database.write() as session:
                    history.claim(session, latest.corpus, numbering.fresh)
                    also(session)
                    history.publish(session, version, parts)
        return _reply(name, version, preview, added=numbering.fresh, replaced=len(numbering.reused))

    return history.change(database, name, attempt)


def _continuing(staged: Staged, latest: CorpusVersion) -> Staged:
    """The file with the corpus's conventions, in a copy that one attempt may add its notes to."""
    source, earlier = staged.source, latest.reading
    missing = list(dict.fromkeys([*earlier["missing_values"], *source.options.missing_values]))
    own = replace(
        source,
        options=source.options.model_copy(update={"missing_values": missing}),
        reading=source.reading.model_copy(update={"day_first": earlier["day_first"]}, deep=True),
        warnings=list(source.warnings),
    )
    return replace(staged, source=own)


def _retire(
    database: Database,
    plan: Plan,
    latest: CorpusVersion,
    rows: list[int],
    census: Census,
    parts: list[CorpusPart],
) -> None:
    """Take out the rows that appended ones replace."""
    every_key = [storage.key(position) for position in range(len(plan.columns))]
    with database.read() as session:
        for frame in storage.frames(session, latest, every_key, rows=rows):
            census.add(frame, -1)
    if not plan.staged.source.options.dry_run:
        gone = pl.DataFrame({ROW: rows, LABEL: None, REMOVED: True}).cast({LABEL: pl.String})
        parts += storage.write_parts(database, [gone])


def _store(
    database: Database,
    plan: Plan,
    frames: Iterable[pl.DataFrame],
    version: CorpusVersion,
    census: Census,
    parts: list[CorpusPart],
) -> list[dict[str, Any]] | None:
    """Write the rows as parts and describe them in `version`. A dry run returns its first rows."""
    source, known = plan.staged.source, set(version.classes)
    version.label_column, version.id_column = plan.label_column, plan.id_column
    version.columns = [planned.column.model_dump() for planned in plan.columns]
    source.limits.check("columns", len(plan.columns) + 1, "The corpus")

    checked, preview = _counted(frames, plan, census, is_whole=version.change != "append"), None
    if source.options.dry_run:
        preview = list[dict[str, Any]]()
        for frame in checked:
            preview += loading.show(version, frame.head(PREVIEW_ROWS - len(preview)))
    else:
        parts += storage.write_parts(database, checked)

    census.record(version)
    source.reading.missing_values = source.options.missing_values
    source.reading.decimal = source.options.decimal or source.reading.decimal
    version.reading = source.reading.model_dump()
    version.warnings = source.warnings + labels.warn_of(version.classes, known)
    if all(column["kind"] == "ignored" for column in version.columns):
        version.warnings.append("Every column is ignored. The option kinds can put one to use.")
    return preview


def _counted(
    frames: Iterable[pl.DataFrame], plan: Plan, census: Census, *, is_whole: bool
) -> Batches:
    """Add each frame to the census, and stop at the first that breaks a rule or a limit."""
    limits = plan.staged.source.limits
    for frame in frames:
        found = frame[LABEL].drop_nulls().unique()
        for label in found.head(limits.max_classes):
            labels.check_label(label)
        if is_whole and plan.label:
            labels.check_varied(plan.label)
        labels.check_count(len(found), plan.label_column, limits)
        census.add(frame)
        labels.check_count(len(census.classes), plan.label_column, limits)
        limits.check("rows", census.labels.total(), "The corpus")
        yield frame
    if is_whole and not census.classes:
        raise Invalid(
            "no_labels",
            f"No row has a label in column {quote(plan.label_column)}. Fill some in, or name "
            "another column with label_column.",
        )


def _reply(
    name: str,
    version: CorpusVersion,
    preview: list[dict[str, Any]] | None,
    *,
    added: int,
    replaced: int,
) -> UploadReply:
    facts = {"added_rows": added, "replaced_rows": replaced, "preview": preview or []}
    return UploadReply.of(version, name=name, dry_run=preview is not None, **facts)
