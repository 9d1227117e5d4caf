"""What each route asks of the gate. A route that says nothing is still guarded."""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from fastapi import FastAPI, Response, params
from fastapi.routing import iter_route_contexts
from starlette.datastructures import State

from app.access.schemas import Scope

Endpoint = TypeVar("Endpoint")
Shortcut = Callable[[State, dict[str, str], bytes, Mapping[bytes, bytes]], Awaitable[Response]]


@dataclass(frozen=True, slots=True)
class Policy:
    scope: Scope | Literal["open"]
    upload: bool = False
    needs_disk: bool = False
    shortcut: Shortcut | None = None


def policy(
    scope: Scope | Literal["open"],
    *,
    upload: bool = False,
    needs_disk: bool = False,
    shortcut: Shortcut | None = None,
) -> Callable[[Endpoint], Endpoint]:
    """Declare what an endpoint or a mounted app needs. Otherwise GET needs read, the rest write.

    An `upload` streams its own body and limits it. Like a route that `needs_disk`, it is refused
    when the disk is nearly full. A `shortcut` is called in FastAPI's place, with the app's state,
    the path's parameters, the body and the headers.
    """

    def declare(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["policy"] = Policy(scope, upload, needs_disk, shortcut)
        return endpoint

    return declare


@dataclass(frozen=True, slots=True)
class Rule:
    method: str
    path: str  # with {placeholders}, so it can label metrics
    pattern: re.Pattern[str]
    policy: Policy
    takes_json: bool


def rules_of(app: FastAPI) -> Iterator[Rule]:
    for route in iter_route_contexts(app.routes):
        body = getattr(route, "body_field", None)
        takes_json = body is not None and not isinstance(body.field_info, params.Form)
        declared = getattr(route.endpoint or route.app, "policy", None)
        for method in sorted((route.methods or {"GET"}) - {"HEAD"}):
            chosen = declared or _default(app, route, method)
            yield Rule(method, str(route.path_format), route.path_regex, chosen, takes_json)


def _default(app: FastAPI, route: Any, method: str) -> Policy:
    if route.path == app.openapi_url:
        return Policy("open")
    if method == "GET":
        return Policy("read")
    described = (getattr(route, "openapi_extra", None) or {}).get("requestBody", {})
    return Policy("write", upload="multipart/form-data" in described.get("content", ()))
