"""An operation is a generator: it yields the calls that it needs, and is sent their replies.

It does no network I/O itself, so one piece of code serves the blocking and the async client.
"""

import re
import uuid
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any, TypeVar

from sortal_client.errors import InvalidArgument
from sortal_client.replies import Page

Result = TypeVar("Result")

LARGEST_PAGE = 1000
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    query: Mapping[str, Any] = field(default_factory=dict)
    json: Any = None
    form: Mapping[str, Any] | None = None
    file: IO[bytes] | None = None
    download_to: IO[bytes] | None = None
    repeatable: bool = True  # false if it would take effect twice
    slow: bool = False  # the time to answer grows with the data, so it has no limit
    extra_seconds: float = 0
    idempotency_key: str = field(default_factory=lambda: uuid.uuid4().hex)


Steps = Generator[Call, Any, Result]


def path(*parts: str | int) -> str:
    """A name such as `..` or `a/versions/1` would reach another route, so it is refused."""
    return "/v1/" + "/".join(map(checked_name, parts))


def checked_name(name: str | int) -> str:
    if not _NAME.fullmatch(str(name)):
        raise InvalidArgument(
            f"{name!r} is not a valid name. Use letters, digits, dots, hyphens and underscores, "
            "starting with a letter or a digit."
        )
    return str(name)


def reference(version: int | str | None) -> int | str | None:
    """In a body, a string is an alias, and no alias starts with a digit."""
    return int(version) if isinstance(version, str) and version.isdecimal() else version


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def send(method: str, where: str, **details: Any) -> Steps[Any]:
    return (yield Call(method, where, **details))


def get(*parts: str | int, **query: Any) -> Steps[Any]:
    return send("GET", path(*parts), query=given(**query))


def delete(*parts: str | int) -> Steps[None]:
    yield Call("DELETE", path(*parts), repeatable=False)


def pages(*parts: str | int, limit: int | None, **query: Any) -> Steps[Page[Any]]:
    """As many pages as it takes, as one."""
    items: list[Any] = []
    while True:
        size = LARGEST_PAGE if limit is None else min(limit - len(items), LARGEST_PAGE)
        page = yield from get(*parts, limit=size, offset=len(items), **query)
        items += page["items"]
        if len(items) in (limit, page["total"]) or not page["items"]:
            return Page(items=items, total=page["total"], limit=limit or page["total"], offset=0)


def request(
    method: str, path: str, *, json: Any = None, query: Mapping[str, Any] | None = None
) -> Steps[Any]:
    """Call any route that answers in JSON, such as `/v1/models/tickets/versions/1/influence`."""
    if not path.startswith("/"):
        raise InvalidArgument(f"{path!r} is not a path. Give one such as /v1/models.")
    repeatable = method.upper() != "DELETE" and not path.startswith("/v1/keys")
    return send(method.upper(), path, json=json, query=query or {}, repeatable=repeatable)
