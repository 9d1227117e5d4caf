"""Errors that a caller can act on. Services raise them; `app.problems` turns them into replies."""

from typing import ClassVar


class SortalError(Exception):
    """`code` is stable, for programs; `detail` names the cause and the way out, for people."""

    status: ClassVar[int] = 500

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class NotFound(SortalError):
    status = 404


class Conflict(SortalError):
    status = 409


class TooLarge(SortalError):
    status = 413


class Invalid(SortalError):
    status = 422
