"""Who is calling, decided from a worker's own copy of the keys."""

import time
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated, NamedTuple, cast

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from app.access import cookies, passes
from app.access.service import KEY_PREFIX, active_keys, digest
from app.changes import Watcher
from app.db import now
from app.errors import Unauthorized, Unavailable
from app.settings import Settings

INCLUDED = {"write": {"read"}, "admin": {"predict", "read", "write"}}


class Caller(NamedTuple):
    name: str  # as it appears in records of who did what
    scopes: frozenset[str]
    key_id: str
    key_sha256: str


class Keyring:
    def __init__(self, settings: Settings) -> None:
        self._grace_seconds = settings.key_check_grace_seconds
        self._stored: dict[str, Caller] = {}
        self._configured: dict[str, Caller] = {}
        self._sessions: dict[str, datetime] = {}
        if settings.api_key is not None:
            hashed = digest(settings.api_key.get_secret_value().strip().encode())
            self._configured[hashed] = _caller(
                "SORTAL_API_KEY", ["admin"], passes.CONFIGURED, hashed
            )

    def read(self, session: Session) -> None:
        keys = session.scalars(active_keys())
        self._stored = {
            key.sha256: _caller(f"{key.name} ({key.id})", key.scopes, key.id, key.sha256)
            for key in keys
        }
        self._sessions = passes.sessions(session)

    def is_fresh(self, watcher: Watcher) -> bool:
        return time.monotonic() - watcher.checked_at < self._grace_seconds

    async def identify(
        self, method: str, headers: Mapping[bytes, bytes], watcher: Watcher
    ) -> Caller:
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        secret = secret.strip()
        if scheme.lower() == b"bearer" and secret:
            return await self.holder(secret, watcher)
        if (token := cookies.token_in(headers)) is None:
            raise Unauthorized("missing_key", "Send a key, as 'Authorization: Bearer KEY'.")
        cookies.refuse_other_sites(method, headers)
        if caller := await self.in_session(token, watcher):
            return caller
        raise Unauthorized("session_ended", "This session has ended. Sign in again.")

    async def holder(self, secret: bytes, watcher: Watcher) -> Caller:
        # Looking up hashes takes a time that says nothing about the keys.
        hashed = digest(secret)
        if caller := self._configured.get(hashed):
            return caller
        if hashed not in self._stored and secret.startswith(KEY_PREFIX.encode()):
            await watcher.catch_up()  # another replica may have made it a moment ago
        if not self.is_fresh(watcher):
            raise cannot_check_keys()
        if caller := self._stored.get(hashed):
            return caller
        raise Unauthorized("invalid_key", "This key is unknown or revoked. Ask an admin for one.")

    async def in_session(self, token: bytes, watcher: Watcher) -> Caller | None:
        def look() -> Caller | None:
            caller = self.named_in(token)
            ends = caller and self._sessions.get(passes.stamp(token, caller.key_sha256))
            return caller if ends and ends > now() else None

        if watcher.behind or look() is None:
            await watcher.catch_up()  # it may have begun or ended a moment ago, elsewhere
        if not self.is_fresh(watcher):
            raise cannot_check_keys()
        return look()

    def named_in(self, token: bytes) -> Caller | None:
        """Whose pass a token claims to be."""
        key_id = passes.key_id_in(token)
        callers = (*self._configured.values(), *self._stored.values())
        return next((caller for caller in callers if caller.key_id == key_id), None)


def cannot_check_keys() -> Unavailable:
    return Unavailable(
        "keys_unchecked",
        "The database has been away for longer than SORTAL_KEY_CHECK_GRACE_SECONDS, so this "
        "server cannot tell which keys are revoked. Try again when it is back.",
    )


def _caller(name: str, scopes: Iterable[str], key_id: str, key_sha256: str) -> Caller:
    granted = frozenset(scopes).union(*(INCLUDED.get(scope, ()) for scope in scopes))
    return Caller(name, granted, key_id, key_sha256)


async def _actor(request: Request) -> str:
    return cast(Caller, request.scope["user"]).name


Actor = Annotated[str, Depends(_actor)]
