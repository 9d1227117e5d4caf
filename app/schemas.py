"""Shapes that every feature's API shares."""

from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict, Field

Item = TypeVar("Item")

Name = Annotated[
    str,
    Field(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$",
        max_length=100,
        description="Letters, digits, dots, hyphens and underscores.",
    ),
]


class RequestBody(BaseModel):
    """A misspelt field is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Paging:
    def __init__(
        self,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
        offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    ) -> None:
        self.limit = limit
        self.offset = offset


PagingQuery = Annotated[Paging, Depends()]


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    limit: int
    offset: int
