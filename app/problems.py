"""The one place where errors become RFC 9457 problem documents."""

import json
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app.errors import SortalError
from models.errors import LearningError, describe_invalid


def problem(status: int, code: str, detail: str) -> Response:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
    }
    # ASCII escapes keep the reply valid when the detail quotes a lone surrogate.
    return Response(json.dumps(document), status, media_type="application/problem+json")


async def answer_error(request: Request, error: Exception) -> Response:
    match error:
        case SortalError():
            return problem(error.status, error.code, error.detail)
        case LearningError():
            return problem(422, error.code, error.detail)
        case RequestValidationError():
            return problem(422, "invalid_request", describe_invalid(error.errors()))
        case HTTPException():
            return problem(
                error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail
            )
    return problem(500, "internal_error", "The server failed; its log has the cause.")


def install(app: FastAPI) -> None:
    for kind in (SortalError, LearningError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, answer_error)
