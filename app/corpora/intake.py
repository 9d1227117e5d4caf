"""Taking in rows: a new corpus, an append, or a replacement of every row."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm.attributes import set_committed_value

from app.corpora import history, loading, service, storage
from app.corpora.names import quote
from app.corpora.reading import labels, plans
from app.corpora.reading.staging import Staged
from app.corpora.schemas import UploadReply
from app.corpora.storage import LABEL, REMOVED, ROW, Tally
from app.corpora.tables import Corpus, CorpusPart, CorpusVersion
from app.db import Database, now
from app.errors import Invalid

PREVIEW_ROWS = 20
IDENTITY = "identity"


@dataclass
class _Numbering:
    """The numbers that a file's rows get. Without `rows`, they count up from `first`."""

    first: int
    fresh: int
    rows: pl.Series | None = None  # null for a row that is left out
    reused: list[int] = field(default_factory=list)

    def number(self, frame: pl.DataFrame, start: int) -> pl.DataFrame:
        if self.rows is None:
            return frame.insert_column(0, _count_from(self.first + start, frame.height))
        return frame.insert_column(0, self.rows.slice(start, frame.height)).drop_nulls(ROW)


def create(database: Database, staged: Staged, *, name: str) -> UploadReply:
    with database.read() as session:
        service.check_name_is_free(session, name)
    plan = plans.plan_corpus(staged)
    corpus = Corpus(name=name, next_row=1)
    version = CorpusVersion(number=1, base=1, change="upload", created_at=now())
    numbering = _number(database, plan, corpus, None)
    with history.new_parts(database) as parts:
        facts = _store(database, plan, version, numbering, Tally(), parts)
        if not facts["dry_run"]:
            corpus.next_row += numbering.fresh
            with database.write() as session:
                session.add(corpus)
                try:
                    session.flush()
                except IntegrityError:
                    raise service.name_taken(name) from None
                version.corpus_id = corpus.id
                history.publish(session, version, parts)
    return _reply(corpus, version, facts, replaced=0)


def add_version(
    database: Database, staged: Staged, *, name: str, change: Literal["append", "replace"]
) -> UploadReply:
    source = staged.source
    as_read = source.options, source.reading, source.warnings

    def attempt(latest: CorpusVersion) -> UploadReply:
        options, reading, warnings = as_read
        missing = dict.fromkeys([*latest.reading["missing_values"], *options.missing_values])
        source.options = options.model_copy(update={"missing_values": list(missing)})
        source.reading = reading.model_copy(deep=True)
        source.reading.day_first = latest.reading["day_first"]
        source.warnings = list(warnings)

        version = history.successor(latest, change)
        if change == "append":
            plan, tally = plans.plan_append(staged, latest), Tally.of(latest)
            for position in range(len(latest.columns), len(plan.columns)):
                tally.missing[storage.key(position)] = tally.labels.total()
        else:
            plan, tally, version.base = plans.plan_corpus(staged, latest), Tally(), version.number
        numbering = _number(database, plan, latest.corpus, latest, by_content=change == "replace")
        replaced = numbering.reused if change == "append" else []
        with history.new_parts(database) as parts:
            if replaced:
                _retire(database, plan, latest, replaced, tally, parts)
            facts = _store(database, plan, version, numbering, tally, parts)
            if not facts["dry_run"]:
                with database.write() as session:
                    history.claim(session, latest.corpus, numbering.fresh)
                    history.publish(session, version, parts)
        return _reply(latest.corpus, version, facts, len(replaced))

    return history.change(database, name, attempt)


def _count_from(first: int, rows: int) -> pl.Series:
    return pl.int_range(first, first + rows, eager=True).alias(ROW)


def _number(
    database: Database,
    plan: plans.Plan,
    corpus: Corpus,
    latest: CorpusVersion | None,
    *,
    by_content: bool = False,
) -> _Numbering:
    """A row that the corpus already has, by its id or else its content, keeps its number.

    That is how a model's own training rows are known again in later versions.
    """
    new_keys = storage.keys([planned.column.model_dump() for planned in plan.columns])
    old_keys = storage.keys(latest.columns) if latest else {}
    if plan.id_column:
        names = [plan.id_column]
    else:
        usable = (p.column.name for p in plan.columns if p.column.kind != "ignored")
        names = [name for name in usable if name in old_keys and by_content]
    if not names:
        return _Numbering(corpus.next_row, plan.staged.rows)

    def identify(frames: Iterator[pl.DataFrame], keys: dict[str, str]) -> pl.DataFrame:
        cells = [pl.col(keys[name]).alias(str(at)) for at, name in enumerate(names)]
        identity = cells[0] if plan.id_column else pl.struct(cells).hash().cast(pl.String)
        empty = pl.DataFrame(schema={IDENTITY: pl.String})
        found = [frame.select(identity.alias(IDENTITY), pl.col("^row$")) for frame in frames]
        # The second copy of a row is matched with the second.
        copy = pl.int_range(pl.len()).over(IDENTITY) if not plan.id_column else pl.lit(0)
        return pl.concat([empty, *found], how="diagonal").with_columns(copy=copy)

    new = identify(plan.frames(), new_keys)
    old = new.clear().with_columns(pl.lit(None, pl.Int64).alias(ROW))
    if latest and names[0] in old_keys:
        with storage.snapshot(database) as session:
            stored = storage.frames(session, latest, [old_keys[name] for name in names])
            old = pl.concat([old, identify(stored, old_keys)], how="diagonal")
    on = [IDENTITY, "copy"]
    matched = new.join(old.unique(on, keep="last"), on=on, how="left", maintain_order="left")

    is_kept = pl.col(IDENTITY).is_null() | pl.struct(on).is_last_distinct()
    is_fresh = is_kept & pl.col(ROW).is_null()
    number = pl.col(ROW).fill_null(is_fresh.cum_sum().cast(pl.Int64) + corpus.next_row - 1)
    rows = matched.select(pl.when(is_kept).then(number)).to_series().alias(ROW)
    if repeats := rows.null_count():
        plan.staged.source.leave_out("a later row has the same id", repeats)
        plan.staged.source.warnings.append(
            f"{repeats:,} rows were left out because a later row has the same "
            f"{quote(names[0])}. If ids may repeat, upload without id_column."
        )
    reused = matched[ROW].drop_nulls().unique().to_list()
    return _Numbering(corpus.next_row, matched.select(is_fresh.sum()).item(), rows, reused)


def _retire(
    database: Database,
    plan: plans.Plan,
    latest: CorpusVersion,
    rows: list[int],
    tally: Tally,
    parts: list[CorpusPart],
) -> None:
    """Take out the rows that appended ones replace."""
    every_key = [storage.key(position) for position in range(len(plan.columns))]
    with storage.snapshot(database) as session:
        for frame in storage.frames(session, latest, every_key, rows=rows):
            tally.add(frame, -1)
    if not plan.staged.source.options.dry_run:
        gone = pl.DataFrame({ROW: rows, LABEL: None, REMOVED: True})
        parts.append(storage.write_part(database, gone.cast({LABEL: pl.String})))


def _store(
    database: Database,
    plan: plans.Plan,
    version: CorpusVersion,
    numbering: _Numbering,
    tally: Tally,
    parts: list[CorpusPart],
) -> dict[str, Any]:
    """Write the rows as parts, and describe the result in `version`."""
    source, is_whole = plan.staged.source, version.change != "append"
    known = set() if version.change == "upload" else set(version.classes)
    version.label_column, version.id_column = plan.label_column, plan.id_column
    version.columns = [planned.column.model_dump() for planned in plan.columns]
    source.limits.check("columns", len(plan.columns) + 1, "The corpus")

    preview: list[dict[str, Any]] = []
    start = added = 0
    for frame in plan.frames():
        frame, start = numbering.number(frame, start), start + frame.height
        for label in frame[LABEL].drop_nulls().unique().head(source.limits.max_classes):
            labels.check_label(label)
        if is_whole and plan.label:
            labels.check_varied(plan.label)
        tally.add(frame)
        added += frame.height
        labels.check_count(len(tally.classes), plan.label_column, source.limits)
        source.limits.check("rows", tally.labels.total(), "The corpus")
        if source.options.dry_run:
            preview += loading.show(version, frame.head(PREVIEW_ROWS - len(preview)))
        elif frame.height:
            parts.append(storage.write_part(database, frame))
    tally.record(version)
    if is_whole and not version.rows:
        raise Invalid(
            "no_labels",
            f"No row has a label in column {quote(plan.label_column)}. Fill some in, or name "
            "another column with label_column.",
        )
    source.reading.missing_values = source.options.missing_values
    source.reading.decimal = source.options.decimal or source.reading.decimal
    version.reading = source.reading.model_dump()
    version.warnings = source.warnings + labels.warn_of(version.classes, known)
    if all(column["kind"] == "ignored" for column in version.columns):
        version.warnings.append("Every column is ignored. The option kinds can put one to use.")
    return {"dry_run": source.options.dry_run, "added_rows": added, "preview": preview}


def _reply(
    corpus: Corpus, version: CorpusVersion, facts: dict[str, Any], replaced: int
) -> UploadReply:
    set_committed_value(version, "corpus", corpus)
    facts["added_rows"] -= replaced
    return UploadReply.of(version, replaced_rows=replaced, **facts)
