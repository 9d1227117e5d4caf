"""The way into FastAPI, for a request that has been admitted."""

from functools import partial

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from app import db, logs
from app.access.tables import AuditRecord
from app.errors import overloaded
from app.gate.bodies import Bodies, parse_json
from app.gate.idempotency import Once
from app.gate.policy import Rule
from app.runtime.resources import require_disk
from app.settings import Settings

# What `curl -d` sends unless it is told otherwise, and no type at all.
UNDECLARED = (b"application/x-www-form-urlencoded", b"")
STRANGERS_BYTES = 1 << 16


class Routed:
    def __init__(self, app: FastAPI) -> None:
        self._app = app
        self._settings: Settings = app.state.settings
        self._database: db.Database = app.state.database
        self._bodies: Bodies = app.state.bodies
        self._open_uploads = 0

    async def __call__(
        self, rule: Rule, scope: Scope, headers: dict[bytes, bytes], receive: Receive, send: Send
    ) -> None:
        size = int(headers.get(b"content-length", 0))
        if rule.policy.upload or rule.policy.needs_disk:
            # One that is too large is for its route to refuse, and to say so.
            require_disk(self._settings, size if size <= self._settings.max_upload_bytes else 0)
        if rule.policy.upload:
            await self._upload(rule, scope, headers, receive, send)
            return
        # Nobody without a key gets to fill the memory.
        is_read = rule.policy.scope != "open" or 0 < size <= STRANGERS_BYTES
        body = await self._bodies.read(receive, size) if is_read else b""
        try:
            if rule.takes_json and body:
                parse_json(body, self._settings.max_json_depth)
                if headers.get(b"content-type", b"") in UNDECLARED:
                    MutableHeaders(scope=scope)["content-type"] = "application/json"
            await self._call(rule, scope, headers, _again(body, receive), send)
        finally:
            self._bodies.release(body)

    async def _upload(
        self, rule: Rule, scope: Scope, headers: dict[bytes, bytes], receive: Receive, send: Send
    ) -> None:
        if self._open_uploads >= self._settings.max_open_uploads:
            raise overloaded("as many uploads as SORTAL_MAX_OPEN_UPLOADS allows")
        self._open_uploads += 1
        try:
            await self._call(rule, scope, headers, partial(self._bodies.receive, receive), send)
        finally:
            self._open_uploads -= 1

    async def _call(
        self, rule: Rule, scope: Scope, headers: dict[bytes, bytes], receive: Receive, send: Send
    ) -> None:
        if rule.method == "GET" or rule.policy.scope == "open":
            db.before_commit.set(None)  # a request can inherit its connection's last context
            await self._app(scope, receive, send)
            return
        key = headers.get(b"idempotency-key") if is_repeatable(rule) else None
        once = Once(self._database, scope, receive, key) if key else None
        is_recorded = False

        def recorded() -> None:
            nonlocal is_recorded
            is_recorded = True

        def record(session: Session) -> None:
            if not is_recorded:
                who, request_id = scope["user"].name, logs.request_id.get()
                path = scope["path"].removeprefix(scope["root_path"])
                session.add(
                    AuditRecord(actor=who, method=rule.method, path=path, request_id=request_id)
                )
                if once:
                    once.claim(session)
                db.after_commit(session, recorded)

        async def send_when_tidy(message: Message) -> None:
            if rule.method == "DELETE" and message.get("status") == 204:
                await run_in_threadpool(self._database.return_space)
            await send(message)

        db.before_commit.set(record)
        if once:
            await once.run(self._app, send, self._settings.max_upload_bytes)
        else:
            await self._app(scope, receive, send_when_tidy)


def is_repeatable(rule: Rule) -> bool:
    """Whether Idempotency-Key applies. Not to a new key, whose secret must not be stored."""
    return rule.method in ("POST", "PUT", "PATCH") and rule.policy.scope == "write"


def _again(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body, "more_body": False}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again
