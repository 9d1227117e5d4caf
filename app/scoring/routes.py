"""The scoring API. Modules that need Polars are imported on first use."""

from typing import Annotated, Any

from anyio import to_thread
from anyio.from_thread import run as run_on_loop
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from app.access.keyring import Actor
from app.corpora import uploads
from app.dependencies import AppDatabase, AppSettings
from app.downloads import attachment
from app.errors import Conflict, NotFound
from app.gate.bodies import parse_request
from app.insight.subject import Subject, find_subject
from app.jobs import queue
from app.jobs.schemas import JobReply
from app.jobs.submission import Submit
from app.jobs.tables import Job
from app.prediction.dependencies import AppCache
from app.schemas import Name
from app.scoring.schemas import NOT_FOR_SCORING, CorpusScoring, FileScoring, ResultFormat

router = APIRouter(prefix="/v1", tags=["scoring"])

MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
}


def _describe_body() -> dict[str, Any]:
    # With no example, Swagger UI would fill each field with a made-up value, and send it.
    fields = {
        name: shape | {"example": ""}
        for name, shape in FileScoring.model_json_schema()["properties"].items()
        if name not in NOT_FOR_SCORING
    }
    file = {"file": {"type": "string", "format": "binary"}}
    form = {"type": "object", "required": ["file"], "properties": file | fields}
    content = {
        "application/json": {"schema": CorpusScoring.model_json_schema()},
        "multipart/form-data": {"schema": form},
    }
    return {"requestBody": {"required": True, "content": content}}


@router.post(
    "/models/{model}/score",
    status_code=202,
    response_model=JobReply,
    openapi_extra=_describe_body(),
)
async def score(
    model: Name,
    request: Request,
    submit: Submit,
    database: AppDatabase,
    settings: AppSettings,
    cache: AppCache,
    actor: Actor,
) -> Any:
    """Score a file, or a corpus's unlabelled rows, in the background.

    The job's `result` has the corrected class shares, and GET /v1/jobs/{id}/result the rows.
    """

    def subject(reference: int | str) -> Subject:
        served = run_on_loop(cache.named, model, reference)
        return find_subject(database, model, served.entry.number, served.model)

    def take_in(upload: uploads.Upload) -> Job:
        from app.scoring import intake

        if upload.is_form:
            options = upload.options(FileScoring)
            job = intake.from_file(subject(options.version), upload, options, actor=actor)
        else:
            settings.check("body_bytes", upload.file.tell(), "The request")
            upload.file.seek(0)
            asked = parse_request(CorpusScoring, upload.file.read(), settings)
            job = intake.from_corpus(subject(asked.version), asked, actor=actor)
        return submit(job)

    async with uploads.receive(request, settings) as upload:
        return await to_thread.run_sync(take_in, upload, limiter=uploads.READERS)


@router.get(
    "/jobs/{job_id}/result",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def download_result(
    job_id: Name,
    database: AppDatabase,
    form: Annotated[ResultFormat, Query(alias="format")] = "csv",
    columns: Annotated[list[str] | None, Query(description="Of result.columns; or all.")] = None,
) -> Response:
    """A scoring job's rows, in the input's order. One that could not be scored has an `error`."""
    from app.scoring import results

    with database.read() as session:
        job = queue.find_job(session, job_id)
    if job.kind != "score":
        raise NotFound("no_result_file", "Only a scoring job has a file. See this job's `result`.")
    if job.status != "succeeded":
        raise Conflict(
            "job_not_succeeded",
            f"The job's status is {job.status}, and a result comes only when it has succeeded. "
            f"GET /v1/jobs/{job_id}?wait=30 waits for it, or says why it failed.",
        )
    headers = attachment(f"{job.model}-{job.version}-scores.{form}")
    return StreamingResponse(
        results.stream(database, job, form, columns), 200, headers, MEDIA_TYPES[form]
    )
