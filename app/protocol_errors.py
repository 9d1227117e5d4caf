"""What each protocol's clients look for in an error, added to the problem document."""

import re

OPEN_INFERENCE = re.compile(r"/v2(/|$)")
MLFLOW = re.compile(r"/v1/models/[^/]+(/versions/[^/]+)?/invocations$")
MLFLOW_CODES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "RESOURCE_DOES_NOT_EXIST",
    500: "INTERNAL_ERROR",
    503: "TEMPORARILY_UNAVAILABLE",
}


def in_protocol(path: str, status: int, detail: str) -> tuple[int, dict[str, str]]:
    """The status, and any further members. Both protocols answer bad input with 400."""
    own_status = 400 if status == 422 else status
    if OPEN_INFERENCE.match(path):
        return own_status, {"error": detail}
    if MLFLOW.match(path):
        code = MLFLOW_CODES.get(status, "BAD_REQUEST")
        return own_status, {"error_code": code, "message": detail}
    return status, {}
