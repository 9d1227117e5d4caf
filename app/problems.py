"""The one place where errors become RFC 9457 problem documents."""

import json
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from app.errors import SortalError
from app.failures import explain
from models.errors import LearningError, describe_invalid

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The cause and the way out, for people.")


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
    }
    # ASCII escapes keep the reply valid when the detail quotes a lone surrogate.
    return Response(json.dumps(document), status, headers, MEDIA_TYPE)


def reply_to(error: Exception) -> Response:
    match error:
        case RequestValidationError():
            return problem(422, "invalid_request", describe_invalid(error.errors()))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return problem(error.status_code, code, error.detail, error.headers)
    known = explain(error)
    return problem(known.status, known.code, known.detail, known.headers)


def install(app: FastAPI) -> None:
    async def answer(request: Request, error: Exception) -> Response:
        return reply_to(error)

    for kind in (SortalError, LearningError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, answer)
