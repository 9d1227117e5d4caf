"""Reading a request's body within its limits: of size, of nesting and of time."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

import numpy as np
import orjson
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from app.errors import Invalid, TimedOut, overloaded
from app.settings import Settings

Schema = TypeVar("Schema", bound=BaseModel)
Result = TypeVar("Result")

SWEEPS_IN_A_TIMEOUT = 4
LARGEST_BODIES_AT_ONCE = 4
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


class Bodies:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._held_bytes = 0
        # One sweep serves every reader: a timer each would slow a prediction by a tenth.
        self._sweeps_waited: dict[asyncio.Task[Any], int] = {}

    async def receive(self, receive: Receive) -> Message:
        task = asyncio.current_task()
        assert task is not None
        self._sweeps_waited[task] = 0
        try:
            message = await receive()
        except asyncio.CancelledError:
            if self._sweeps_waited[task] <= SWEEPS_IN_A_TIMEOUT or task.uncancel():
                raise
            raise TimedOut(
                "request_timeout",
                f"No more of the body came for {self._settings.upload_timeout_seconds:g} seconds. "
                "Send it again.",
            ) from None
        finally:
            del self._sweeps_waited[task]
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        return message

    async def time_out_stalls(self) -> None:
        while True:
            await asyncio.sleep(self._settings.upload_timeout_seconds / SWEEPS_IN_A_TIMEOUT)
            for task in self._sweeps_waited:
                self._sweeps_waited[task] += 1
                if self._sweeps_waited[task] == SWEEPS_IN_A_TIMEOUT + 1:
                    task.cancel()

    async def read(self, receive: Receive, announced_size: int) -> bytes:
        """The whole body. It counts against the worker's memory until it is `release`d."""
        limit, parts, size = self._settings.max_body_bytes, [], 0
        try:
            while max(size, announced_size) <= limit:
                message = await self.receive(receive)
                parts.append(message["body"])
                size += len(parts[-1])
                self._held_bytes += len(parts[-1])
                if not message["more_body"]:
                    break
                if self._held_bytes > LARGEST_BODIES_AT_ONCE * limit:
                    raise overloaded("other large requests")
            if size > limit or announced_size > limit:
                self._settings.check("body_bytes", max(size, announced_size), "The request")
        except BaseException:
            self._held_bytes -= size
            raise
        return b"".join(parts)

    def release(self, body: bytes) -> None:
        self._held_bytes -= len(body)


async def hung_up(receive: Receive) -> None:
    """Returns when the caller has gone. For a request whose body is read, or of no use."""
    while (await receive())["type"] != "http.disconnect":
        pass


async def unless_hung_up(work: Awaitable[Result], receive: Receive) -> Result:
    """A caller that timed out will try again, and must not queue behind its own first attempt."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(hung_up(receive))
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


def parse_json(body: bytes, max_depth: int) -> Any:
    """Strict JSON: no NaN, no number past a float's range, and no half of a surrogate pair."""
    if body.count(b"[") + body.count(b"{") > max_depth and _depth(body) > max_depth:
        raise Invalid(
            "too_deep",
            f"The JSON is nested more than {max_depth} levels deep. Flatten it, or raise "
            "SORTAL_MAX_JSON_DEPTH.",
        )
    try:
        return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise Invalid(
            "invalid_json",
            f"The body is not valid JSON: {error}. Send it in UTF-8, with null for a missing "
            "value: NaN and infinity are not JSON numbers.",
        ) from None


def parse_request(schema: type[Schema], body: bytes, settings: Settings) -> Schema:
    """What FastAPI would make of a body, for a route that does without it."""
    try:
        parsed = parse_json(body, settings.max_json_depth)
        return schema.__pydantic_validator__.validate_python(parsed)  # type: ignore[no-any-return]
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False)) from None


def _depth(body: bytes) -> int:
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # Pairs of quotes go first, or a large table would be split into a million pieces.
    marks = unescaped.translate(_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    steps = np.frombuffer(b"".join(marks.split(b'"')[::2]), np.int8)
    return int(steps.cumsum(dtype=np.int32).max(initial=0))
