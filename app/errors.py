"""Errors that a caller can act on. Services raise them; `app.problems` turns them into replies."""

from collections.abc import Iterable
from typing import ClassVar


class SortalError(Exception):
    """`code` is stable, for programs; `detail` names the cause and the way out, for people."""

    status: ClassVar[int] = 500
    headers: ClassVar[dict[str, str]] = {}

    def __init__(self, code: str, detail: str, *, choices: Iterable[str] = ()) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.choices = list(choices)  # the names that would do; `detail` may show only some

    def __str__(self) -> str:
        return self.detail


class Unauthorized(SortalError):
    status = 401
    headers: ClassVar = {"WWW-Authenticate": "Bearer"}


class Forbidden(SortalError):
    status = 403


class NotFound(SortalError):
    status = 404


class TimedOut(SortalError):
    status = 408
    headers: ClassVar = {"Connection": "close"}


class Conflict(SortalError):
    status = 409


class TooLarge(SortalError):
    status = 413


class Invalid(SortalError):
    status = 422


class TooMany(SortalError):
    status = 429
    headers: ClassVar = {"Retry-After": "5"}


class Unavailable(SortalError):
    status = 503
    headers: ClassVar = {"Retry-After": "2"}


class NoSpace(SortalError):
    status = 507


def database_away() -> Unavailable:
    return Unavailable(
        "database_unavailable", "The database cannot be reached or is busy. Try again shortly."
    )


def overloaded(what: str) -> Unavailable:
    return Unavailable("overloaded", f"This server is busy with {what}. Try again shortly.")
