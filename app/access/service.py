"""Creating and revoking keys."""

import hashlib
import secrets
from collections.abc import Iterable

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app import changes
from app.access.tables import ApiKey
from app.db import now
from app.errors import NotFound

KEY_PREFIX = "sortal_"


def new_secret() -> str:
    return KEY_PREFIX + secrets.token_urlsafe(32)


def digest(secret: bytes) -> str:
    """A fast hash is enough: a key has 256 random bits, so there is nothing to guess."""
    return hashlib.sha256(secret).hexdigest()


def active_keys() -> Select[ApiKey]:
    return select(ApiKey).filter_by(revoked_at=None)


def add_key(
    session: Session, *, secret: str, name: str, scopes: Iterable[str], actor: str
) -> ApiKey:
    changes.announce(session)
    key = ApiKey(
        id=secrets.token_hex(6),
        name=name,
        sha256=digest(secret.encode()),
        scopes=sorted(set(scopes)),
        created_by=actor,
    )
    session.add(key)
    session.flush()
    return key


def revoke_key(session: Session, *, key_id: str, actor: str) -> None:
    changes.announce(session)
    key = session.get(ApiKey, key_id)
    if key is None:
        raise NotFound("key_not_found", f"No key has the id {key_id!r}. GET /v1/keys lists them.")
    if key.revoked_at is None:
        key.revoked_at, key.revoked_by = now(), actor
