"""A request that is sent again with the same Idempotency-Key happens once.

The key's row is inserted in the transaction that makes the change. So a request that died before
that can simply run again, and of two that race, the database lets one commit.
"""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import insert, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from app.db import Database, after_commit
from app.errors import Conflict, Invalid
from app.gate.tables import StoredReply

PATIENCE_SECONDS = 3


class Fingerprint:
    """A hash of a request, but for its multipart boundary, which clients draw anew each time."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        named = re.search(r'boundary="?([^";]+)', Headers(scope=scope).get("content-type", ""))
        self._boundary = named[1].encode("latin-1") if named else b""
        self._hash = hashlib.sha256(scope["raw_path"] + b"?" + scope["query_string"] + b"\n")
        self._tail = b""  # held back, as it may be the start of a boundary
        self._receive = receive
        self.size, self.is_whole = 0, False

    async def receive(self) -> Message:
        message = await self._receive()
        data = message.get("body", b"")
        self.size += len(data)
        self.is_whole = not message.get("more_body")
        data = (self._tail + data).replace(self._boundary, b"")
        settled = max(len(data) - len(self._boundary), 0)
        self._hash.update(data[:settled])
        self._tail = data[settled:]
        return message

    def __str__(self) -> str:
        return hashlib.sha256(self._hash.digest() + self._tail).hexdigest()


class Once:
    def __init__(self, database: Database, scope: Scope, receive: Receive, key: bytes) -> None:
        self._database, self._scope = database, scope
        self._key = hashlib.sha256(f"{scope['user'].name}\n".encode() + key).hexdigest()
        self._request = Fingerprint(scope, receive)
        self._is_first = False

    def claim(self, session: Session) -> None:
        try:
            session.execute(
                insert(StoredReply).values(key=self._key, fingerprint=str(self._request))
            )
        except IntegrityError:
            raise _reply_lost() from None
        after_commit(session, lambda: setattr(self, "_is_first", True))

    async def run(
        self, route: Callable[[Scope, Receive, Send], Awaitable[None]], send: Send, max_bytes: int
    ) -> None:
        if await run_in_threadpool(self._find) is None:
            messages: list[Message] = []

            async def hold(message: Message) -> None:
                messages.append(message)

            await route(self._scope, self._request.receive, hold)
            if self._is_first:
                await run_in_threadpool(self._keep, *messages)
            if self._is_first or await run_in_threadpool(self._find) is None:
                for message in messages:
                    await send(message)
                return
        while not self._request.is_whole and self._request.size <= max_bytes:
            await self._request.receive()
        await (await self._replay())(self._scope, self._request.receive, send)

    async def _replay(self) -> Response:
        for _ in range(10 * PATIENCE_SECONDS):
            stored = await run_in_threadpool(self._find)
            if stored and stored.fingerprint != str(self._request):
                raise Invalid(
                    "idempotency_key_reused",
                    "This Idempotency-Key was used for a different request. Send a new one.",
                )
            if stored and stored.status:
                headers = {"Idempotent-Replayed": "true"}
                headers |= {"Location": stored.location} if stored.location else {}
                return Response(stored.body, stored.status, headers, "application/json")
            await asyncio.sleep(0.1)
        raise _reply_lost()

    def _find(self) -> StoredReply | None:
        with self._database.read() as session:
            return session.get(StoredReply, self._key)

    def _keep(self, start: Message, *parts: Message) -> None:
        with self._database.write(staging=True) as session:
            session.execute(
                update(StoredReply)
                .filter_by(key=self._key)
                .values(
                    status=start["status"],
                    location=Headers(raw=start["headers"]).get("location"),
                    body=b"".join(part.get("body", b"") for part in parts),
                )
            )


def _reply_lost() -> Conflict:
    return Conflict(
        "already_done",
        "The first request with this Idempotency-Key took effect, but its reply was lost. "
        "Read the corpus, job or model to see the result.",
    )
