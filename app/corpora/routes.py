"""The corpus API. Modules that need Polars are imported on first use, to keep servers small."""

from typing import Annotated, Any, Literal

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from app.corpora import service, uploads
from app.corpora.openapi import upload_body
from app.corpora.profile.routes import router as profile
from app.corpora.schemas import (
    ClassChanges,
    CorpusName,
    CorpusReply,
    KindChanges,
    LabelChanges,
    Named,
    NewCorpus,
    ReadOptions,
    Row,
    UploadReply,
    VersionQuery,
)
from app.db import Database
from app.dependencies import AppDatabase, AppSettings
from app.gate.policy import policy
from app.schemas import Page, PagingQuery
from app.settings import Settings

router = APIRouter(prefix="/v1/corpora", tags=["corpora"])
router.include_router(profile)

DRY_RUN: dict[int | str, dict[str, Any]] = {200: {"model": UploadReply, "description": "A dry run"}}


@router.post("", status_code=201, responses=DRY_RUN, openapi_extra=upload_body(named=Named))
async def create_corpus(
    request: Request, response: Response, database: AppDatabase, settings: AppSettings
) -> UploadReply:
    """Make a corpus from a file or from JSON documents."""

    def take_in(upload: uploads.Upload) -> UploadReply:
        from app.corpora import intake

        if upload.is_form:
            with database.read() as session:
                service.check_name_is_free(session, upload.options(NewCorpus).name)
        with upload.staged(NewCorpus) as staged:
            return intake.create(database, staged, name=upload.options(NewCorpus).name)

    async with uploads.receive(request, settings) as upload:
        reply = await to_thread.run_sync(take_in, upload, limiter=uploads.READERS)
    response.status_code = 200 if reply.dry_run else 201
    return reply


@router.get("")
def list_corpora(database: AppDatabase, paging: PagingQuery) -> Page[CorpusReply]:
    """The latest version of each corpus, newest first."""
    with database.read() as session:
        return _replies(service.list_corpora(session, paging))


@router.get("/{corpus}")
def read_corpus(corpus: CorpusName, database: AppDatabase) -> CorpusReply:
    with database.read() as session:
        return CorpusReply.of(service.find_version(session, name=corpus))


@router.delete("/{corpus}", status_code=204)
def delete_corpus(corpus: CorpusName, database: AppDatabase) -> None:
    """Delete every version. Models keep serving; a job that has not read its rows yet fails."""
    with database.write() as session:
        service.delete_corpus(session, name=corpus)


@router.get("/{corpus}/versions")
def list_corpus_versions(
    corpus: CorpusName, database: AppDatabase, paging: PagingQuery
) -> Page[CorpusReply]:
    with database.read() as session:
        return _replies(service.list_versions(session, paging, name=corpus))


@router.get("/{corpus}/versions/{version}")
def read_corpus_version(corpus: CorpusName, version: int, database: AppDatabase) -> CorpusReply:
    with database.read() as session:
        return CorpusReply.of(service.find_version(session, name=corpus, version=version))


@router.post("/{corpus}/versions/{version}/restore", status_code=201)
@policy("write", needs_disk=True)
def restore_corpus_version(corpus: CorpusName, version: int, database: AppDatabase) -> CorpusReply:
    """Undo later changes: a copy of this version becomes the latest."""
    from app.corpora import edits

    return CorpusReply.of(edits.restore(database, name=corpus, number=version))


@router.get("/{corpus}/rows")
def list_rows(
    corpus: CorpusName,
    database: AppDatabase,
    paging: PagingQuery,
    version: VersionQuery = None,
    label: str | None = None,
    unlabelled: Annotated[bool | None, Query(description="Only, or none of, those rows.")] = None,
) -> Page[Row]:
    from app.corpora import loading

    rows, total = loading.page(
        database, paging, name=corpus, version=version, label=label, unlabelled=unlabelled
    )
    return Page[Row](**paging.wrap(rows, total))


@router.post("/{corpus}/rows", status_code=201, responses=DRY_RUN, openapi_extra=upload_body())
async def append_rows(
    corpus: CorpusName,
    request: Request,
    response: Response,
    database: AppDatabase,
    settings: AppSettings,
) -> UploadReply:
    """Add rows, as a new version. With an `id_column`, they replace rows with the same id."""
    reply = await _add_version(request, database, settings, corpus, "append")
    response.status_code = 200 if reply.dry_run else 201
    return reply


@router.put("/{corpus}/rows", openapi_extra=upload_body())
async def replace_rows(
    corpus: CorpusName, request: Request, database: AppDatabase, settings: AppSettings
) -> UploadReply:
    """Replace every row, as a new version. Rows that stay keep their numbers."""
    return await _add_version(request, database, settings, corpus, "replace")


@router.patch("/{corpus}/columns")
def change_kinds(corpus: CorpusName, body: KindChanges, database: AppDatabase) -> CorpusReply:
    """Override the kinds of columns, as a new version."""
    from app.corpora import edits

    return CorpusReply.of(edits.set_kinds(database, name=corpus, kinds=body.kinds))


@router.patch("/{corpus}/classes")
def rename_classes(
    corpus: CorpusName, body: ClassChanges, database: AppDatabase, settings: AppSettings
) -> CorpusReply:
    """Rename or merge classes, as a new version."""
    from app.corpora import edits

    return CorpusReply.of(
        edits.rename_classes(database, settings, name=corpus, renames=body.rename)
    )


@router.patch("/{corpus}/labels")
def correct_labels(
    corpus: CorpusName, body: LabelChanges, database: AppDatabase, settings: AppSettings
) -> CorpusReply:
    """Correct the labels of rows, as a new version."""
    from app.corpora import edits

    labels = {correction.row: correction.label for correction in body.labels}
    return CorpusReply.of(edits.correct_labels(database, settings, name=corpus, corrections=labels))


async def _add_version(
    request: Request,
    database: Database,
    settings: Settings,
    name: str,
    change: Literal["append", "replace"],
) -> UploadReply:
    def column_names() -> list[str]:
        with database.read() as session:
            latest = service.find_version(session, name=name)
        return [latest.label_column, *(column["name"] for column in latest.columns)]

    def take_in(upload: uploads.Upload) -> UploadReply:
        from app.corpora import intake

        with upload.staged(ReadOptions, expected) as staged:
            return intake.add_version(database, staged, name=name, change=change)

    expected = await to_thread.run_sync(column_names)
    async with uploads.receive(request, settings) as upload:
        return await to_thread.run_sync(take_in, upload, limiter=uploads.READERS)


def _replies(page: dict[str, Any]) -> Page[CorpusReply]:
    return Page(**page | {"items": [CorpusReply.of(version) for version in page["items"]]})
