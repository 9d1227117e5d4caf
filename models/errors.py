"""Errors in the settings or the data, worded for the person who sent them."""

from collections.abc import Mapping, Sequence
from typing import Any

SHOWN_PROBLEMS = 5


class LearningError(Exception):
    """`code` is stable, for programs; `detail` names the cause and the way out, for people."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


def describe_invalid(problems: Sequence[Mapping[str, Any]], within: str = "") -> str:
    """Pydantic's findings as one line. Values are left out: they may be huge, or private."""
    sentences = []
    for problem in problems[:SHOWN_PROBLEMS]:
        place = ".".join(
            str(part) for part in (within, *problem["loc"]) if part not in ("", "body")
        )
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        sentences.append(f"{place or 'body'}: {message}.")
    return " ".join(sentences)
