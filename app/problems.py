"""The one place where errors become RFC 9457 problem documents."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from app.errors import SortalError
from app.failures import diagnose
from app.protocol_errors import in_protocol
from models.errors import LearningError, describe_invalid

MEDIA_TYPE = "application/problem+json"
HUNG_UP = 499  # nginx's status for a caller that left before the reply


class Problem(BaseModel):
    type: str
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The cause and the way out, for people.")
    choices: list[str] | None = Field(None, description="Where a name is wanted, those that fit.")


def problem(
    path: str,
    status: int,
    code: str,
    detail: str,
    headers: Mapping[str, str] | None = None,
    choices: Sequence[str] = (),
) -> Response:
    status, members = in_protocol(path, status, detail)
    document = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
        **members,
    } | ({"choices": choices} if choices else {})
    # ASCII escapes keep the reply valid when the detail quotes a lone surrogate.
    return Response(json.dumps(document), status, headers, MEDIA_TYPE)


def reply_to(error: Exception, scope: Scope) -> Response:
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    match error:
        case ClientDisconnect():
            return Response(status_code=HUNG_UP)
        case RequestValidationError():
            return problem(path, 422, "invalid_request", describe_invalid(error.errors()))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return problem(path, error.status_code, code, error.detail, error.headers)
    known = diagnose(error)
    return problem(path, known.status, known.code, known.detail, known.headers, known.choices)


def install(app: FastAPI) -> None:
    async def answer(request: Request, error: Exception) -> Response:
        return reply_to(error, request.scope)

    expected = (SortalError, LearningError, RequestValidationError, HTTPException, ClientDisconnect)
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, answer)
