"""Who is calling, decided from a worker's own copy of the keys."""

import time
from collections.abc import Iterable, Mapping
from typing import Annotated, NamedTuple, cast

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from app.access.service import KEY_PREFIX, active_keys, digest
from app.changes import Watcher
from app.errors import Unauthorized, Unavailable
from app.settings import Settings

INCLUDED = {"write": {"read"}, "admin": {"predict", "read", "write"}}


class Caller(NamedTuple):
    name: str  # as it appears in records of who did what
    scopes: frozenset[str]


class Keyring:
    def __init__(self, settings: Settings) -> None:
        self._grace_seconds = settings.key_check_grace_seconds
        self._stored: dict[str, Caller] = {}
        self._configured: dict[str, Caller] = {}
        if settings.api_key is not None:
            secret = settings.api_key.get_secret_value().strip().encode()
            self._configured[digest(secret)] = _caller("SORTAL_API_KEY", ["admin"])

    def read(self, session: Session) -> None:
        keys = session.scalars(active_keys())
        self._stored = {key.sha256: _caller(f"{key.name} ({key.id})", key.scopes) for key in keys}

    def is_fresh(self, watcher: Watcher) -> bool:
        return time.monotonic() - watcher.checked_at < self._grace_seconds

    async def identify(self, headers: Mapping[bytes, bytes], watcher: Watcher) -> Caller:
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        secret = secret.strip()
        if scheme.lower() != b"bearer" or not secret:
            raise Unauthorized("missing_key", "Send a key, as 'Authorization: Bearer KEY'.")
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


def cannot_check_keys() -> Unavailable:
    return Unavailable(
        "keys_unchecked",
        "The database has been away for longer than SORTAL_KEY_CHECK_GRACE_SECONDS, so this "
        "server cannot tell which keys are revoked. Try again when it is back.",
    )


def _caller(name: str, scopes: Iterable[str]) -> Caller:
    return Caller(name, frozenset(scopes).union(*(INCLUDED.get(scope, ()) for scope in scopes)))


async def _actor(request: Request) -> str:
    return cast(Caller, request.scope["user"]).name


Actor = Annotated[str, Depends(_actor)]
