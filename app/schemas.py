"""Shapes that every feature's API shares."""

from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

Item = TypeVar("Item")

Name = Annotated[
    str,
    Field(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$",
        max_length=100,
        description="Letters, digits, dots, hyphens and underscores.",
    ),
]
VersionNumber = Annotated[int, Field(ge=1, lt=2**31)]


# In a path or a query, where everything is a string.
VersionName = Annotated[Name, Field(description="A number or an alias.")]


class RequestBody(BaseModel):
    """A misspelt field is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Reply(BaseModel):
    """Filled from a database row."""

    model_config = ConfigDict(from_attributes=True)


class Paging:
    def __init__(
        self,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
        offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    ) -> None:
        self.limit = limit
        self.offset = offset

    def page(self, session: Session, query: Select[Any]) -> dict[str, Any]:
        """The fields of a `Page`."""
        total = session.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
        items = session.scalars(query.limit(self.limit).offset(self.offset)).all()
        return self.wrap(items, total or 0)

    def wrap(self, items: Sequence[Any], total: int) -> dict[str, Any]:
        return {"items": items, "total": total, "limit": self.limit, "offset": self.offset}


PagingQuery = Annotated[Paging, Depends()]


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    limit: int
    offset: int
