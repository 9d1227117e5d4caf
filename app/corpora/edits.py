"""Changes that make a new version from stored ones, with no upload."""

from collections.abc import Callable, Collection, Mapping

import polars as pl
from sqlalchemy.orm import Session

from app.corpora import datasets, history, service, storage
from app.corpora.names import listing, quote
from app.corpora.reading import labels
from app.corpora.schemas import STATED, ColumnKind
from app.corpora.storage import LABEL, REMOVED, ROW, Census
from app.corpora.tables import CorpusVersion
from app.db import Database
from app.errors import Invalid
from app.limits import CorpusLimits

NEW = "new"


def set_kinds(database: Database, *, name: str, kinds: Mapping[str, ColumnKind]) -> CorpusVersion:
    def attempt(latest: CorpusVersion) -> CorpusVersion:
        changed = {}
        for given, kind in kinds.items():
            column = datasets.find_column(latest, given, "kinds")
            if column["name"] == latest.id_column and kind != "ignored":
                raise Invalid("unusable_column", f"{quote(given)} is the id_column, so is ignored.")
            if kind == "number" and column["holds"] not in ("numbers", "dates", "nothing"):
                raise Invalid(
                    "invalid_value",
                    f"Column {quote(given)} holds {column['holds'].replace('_', ' ')}. To read it "
                    f"as numbers, PUT the file to /v1/corpora/{name}/rows with the option kinds "
                    "(and day_first, for dates).",
                )
            changed[column["name"]] = {"kind": kind, "reason": STATED, "overridden": True}
        version = history.successor(latest, "columns")
        version.columns = [column | changed.get(column["name"], {}) for column in latest.columns]
        with database.write() as session:
            history.claim(session, latest.corpus)
            history.publish(session, version, [])
        return version

    return history.change(database, name, attempt)


def rename_classes(
    database: Database, limits: CorpusLimits, *, name: str, renames: Mapping[str, str | None]
) -> CorpusVersion:
    """All at once, so two classes can swap names."""

    def find(session: Session, latest: CorpusVersion) -> pl.DataFrame:
        for old in renames.keys() - latest.classes.keys():
            raise Invalid(
                "unknown_class",
                f"No class is named {quote(old)}. The classes are {listing(latest.classes)}.",
                choices=latest.classes,
            )
        new = pl.DataFrame({LABEL: list(renames), NEW: _labels(renames.values())})
        return storage.gather(storage.frames(session, latest, [])).join(new, on=LABEL)

    return _relabel(database, limits, name, "classes", find)


def correct_labels(
    database: Database, limits: CorpusLimits, *, name: str, corrections: Mapping[int, str | None]
) -> CorpusVersion:
    """New labels by row number. None leaves a row unlabelled."""

    def find(session: Session, latest: CorpusVersion) -> pl.DataFrame:
        found = storage.gather(storage.frames(session, latest, [], rows=list(corrections)))
        if absent := corrections.keys() - set(found[ROW]):
            raise Invalid(
                "unknown_row",
                f"The latest version has no row {min(absent)}. GET /v1/corpora/{name}/rows shows "
                "each row's number.",
            )
        new = pl.DataFrame({ROW: list(corrections), NEW: _labels(corrections.values())})
        return found.join(new, on=ROW)

    return _relabel(database, limits, name, "labels", find)


def restore(database: Database, *, name: str, number: int) -> CorpusVersion:
    """An earlier version's rows and columns become the latest. The rows keep their numbers."""

    def attempt(latest: CorpusVersion) -> CorpusVersion:
        with history.new_parts(database) as parts:
            with database.read() as session:
                earlier = service.find_version(session, name=name, version=number)
                for frame in storage.frames(session, earlier):
                    parts += storage.write_parts(database, [frame] if frame.height else [])
            version = history.successor(earlier, "restore")
            version.number = version.base = latest.number + 1
            with database.write() as session:
                history.claim(session, latest.corpus)
                history.publish(session, version, parts)
        return version

    return history.change(database, name, attempt)


def _labels(given: Collection[str | None]) -> pl.Series:
    for label in filter(None, set(given)):
        labels.check_label(label)
    return pl.Series([label or None for label in given], dtype=pl.String)


def _relabel(
    database: Database,
    limits: CorpusLimits,
    name: str,
    change: str,
    find: Callable[[Session, CorpusVersion], pl.DataFrame],
) -> CorpusVersion:
    """`find` gives the rows to change: ROW, their LABEL and the NEW one."""

    def attempt(latest: CorpusVersion) -> CorpusVersion:
        with database.read() as session:
            changed = find(session, latest).filter(pl.col(LABEL).ne_missing(pl.col(NEW))).sort(ROW)
        if changed.is_empty():
            return latest
        amendments = changed.select(ROW, pl.col(NEW).alias(LABEL))
        version, census = history.successor(latest, change), Census.of(latest)
        census.add(changed.drop(NEW), -1)
        census.add(amendments)
        census.record(version)
        labels.check_count(len(version.classes), version.label_column, limits)
        version.warnings = labels.warn_of(version.classes, latest.classes)
        with history.new_parts(database) as parts:
            kept = amendments.with_columns(pl.lit(False).alias(REMOVED))
            parts += storage.write_parts(database, [kept])
            with database.write() as session:
                history.claim(session, latest.corpus)
                history.publish(session, version, parts)
        return version

    return history.change(database, name, attempt)
