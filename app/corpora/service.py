"""Finding, listing and deleting corpora."""

import re
from typing import Any

from sqlalchemy import Select, delete, func, select, update
from sqlalchemy.orm import Session, aliased

from app import blobs
from app.corpora.names import quote
from app.corpora.tables import Corpus, CorpusPart, CorpusVersion
from app.errors import Conflict, NotFound
from app.schemas import Paging


def find_corpus(session: Session, *, name: str) -> Corpus:
    # PostgreSQL refuses to compare a string that holds a NUL, and no name does.
    is_possible = re.fullmatch(r"[\w.-]+", name)
    corpus = session.scalar(select(Corpus).filter_by(name=name)) if is_possible else None
    if corpus is None:
        raise NotFound(
            "corpus_not_found", f"No corpus is named {quote(name)}. GET /v1/corpora lists them."
        )
    return corpus


def find_version(session: Session, *, name: str, version: int | None = None) -> CorpusVersion:
    """A corpus's version, by default the latest."""
    newest_first = _versions(find_corpus(session, name=name))
    found = session.scalar(newest_first.limit(1))
    if found and version is not None:
        exists = 1 <= version <= found.number
        found = session.scalar(newest_first.filter_by(number=version)) if exists else None
    if found is None:
        raise NotFound(
            "corpus_version_not_found",
            f"Corpus {quote(name)} has no version {version}. "
            f"GET /v1/corpora/{name}/versions lists them.",
        )
    return found


def version_by_id(session: Session, version_id: int) -> CorpusVersion:
    version = session.get(CorpusVersion, version_id)
    if version is None:
        raise NotFound("corpus_not_found", "The corpus has been deleted. Upload it again.")
    return version


def list_corpora(session: Session, paging: Paging) -> dict[str, Any]:
    """The latest version of each corpus, newest corpus first."""
    other = aliased(CorpusVersion)
    latest = select(func.max(other.number)).where(other.corpus_id == CorpusVersion.corpus_id)
    query = select(CorpusVersion).where(CorpusVersion.number == latest.scalar_subquery())
    return paging.page(session, query.order_by(CorpusVersion.corpus_id.desc()))


def list_versions(session: Session, paging: Paging, *, name: str) -> dict[str, Any]:
    return paging.page(session, _versions(find_corpus(session, name=name)))


def all_versions(session: Session, corpus: Corpus) -> list[CorpusVersion]:
    return list(session.scalars(_versions(corpus)))


def check_name_is_free(session: Session, name: str) -> None:
    if session.scalar(select(Corpus.id).filter_by(name=name)) is not None:
        raise name_taken(name)


def name_taken(name: str) -> Conflict:
    return Conflict(
        "name_taken",
        f"A corpus named {quote(name)} exists. Choose another name, or send the rows to "
        f"/v1/corpora/{name}/rows: POST appends them and PUT replaces the old ones.",
    )


def delete_corpus(session: Session, *, name: str) -> None:
    corpus_id = find_corpus(session, name=name).id
    # Locks the corpus first, so that no append can add a part between the next statements.
    session.execute(update(Corpus).filter_by(id=corpus_id).values(revision=Corpus.revision + 1))
    blob_ids = list(session.scalars(select(CorpusPart.blob_id).filter_by(corpus_id=corpus_id)))
    session.execute(delete(Corpus).filter_by(id=corpus_id))
    blobs.remove(session, blob_ids)


def _versions(corpus: Corpus) -> Select[CorpusVersion]:
    query = select(CorpusVersion).filter_by(corpus_id=corpus.id)
    return query.order_by(CorpusVersion.number.desc())
