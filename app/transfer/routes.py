import tempfile
from functools import partial
from typing import Any, BinaryIO

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from app import blobs
from app.access.keyring import Actor
from app.corpora import uploads
from app.db import Database
from app.dependencies import AppDatabase, AppSettings
from app.downloads import attachment, chunks_of
from app.errors import Invalid
from app.prediction.dependencies import AppCache
from app.registry import lookup
from app.registry import service as registry
from app.registry.schemas import VersionDetail
from app.registry.tables import Version
from app.schemas import Name, VersionName
from app.settings import Settings
from app.transfer import archive
from models.embeddings.allowed import Encoders

router = APIRouter(prefix="/v1/models", tags=["models"])

FILE = {"type": "string", "format": "binary"}
FORM = {"type": "object", "required": ["file"], "properties": {"file": FILE}}
FACTS = {"algorithm", "seed", "warnings", "spec", "settings", "metrics"}

_one_at_a_time = CapacityLimiter(1)  # each holds a whole model in memory


@router.get(
    "/{model}/versions/{version}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {"schema": FILE}}}},
)
async def export_version(model: Name, version: VersionName, database: AppDatabase) -> Response:
    """The model, its settings, its metrics and its held-out posteriors, as one file."""
    file, number = await to_thread.run_sync(
        _export, database, model, version, limiter=_one_at_a_time
    )
    headers = attachment(f"{model}-{number}.sortal") | {"Content-Length": str(file.tell())}
    return StreamingResponse(chunks_of(file), 200, headers, "application/zip")


@router.post(
    "/{model}/import",
    status_code=201,
    response_model=VersionDetail,
    openapi_extra={
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": FORM}}}
    },
)
async def import_version(
    model: Name,
    request: Request,
    database: AppDatabase,
    settings: AppSettings,
    cache: AppCache,
    actor: Actor,
) -> Any:
    """Add an exported version, under this model's next number. A model's first is production."""
    async with uploads.receive(request, settings) as upload:
        if not upload.is_form or upload.fields.keys() - {"file"}:
            raise Invalid(
                "invalid_request",
                "Send a form whose only field is `file`, as curl -F file=@tickets-1.sortal does.",
            )
        return await to_thread.run_sync(
            partial(_import, database, settings, cache.encoders, upload.file, model, actor),
            limiter=_one_at_a_time,
        )


def _export(database: Database, model: str, reference: str) -> tuple[BinaryIO, int]:
    with database.read() as session:
        version = lookup.resolve(session, model=model, reference=reference, with_metrics=True)
        stored, record = (blobs.load(session, i) for i in (version.file_id, version.record_id))
    facts = {name: getattr(version, name) for name in FACTS}
    file = tempfile.TemporaryFile()  # noqa: SIM115  (closed once it has been sent)
    archive.pack(
        file, archive.Manifest(model=model, version=version.number, **facts), stored, record
    )
    return file, version.number


def _import(
    database: Database,
    settings: Settings,
    encoders: Encoders,
    file: BinaryIO,
    name: str,
    actor: str,
) -> Version:
    manifest, model, record = archive.unpack(file, settings, encoders)
    facts = manifest.model_dump(include=FACTS)
    version = registry.stage_version(database, model, record=record, **facts)
    with database.write() as session:
        registry.add_version(session, version, model=name, actor=actor)
    return version
