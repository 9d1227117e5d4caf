"""A pass stands in for a key in a browser: as a session's cookie, or as a link that starts one.

Its token is the key's id and a random part. What is stored is the hash of the token together with
the key's hash, so a pass dies with its key, and the database cannot be used to guess at either.
"""

import secrets
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app import changes
from app.access.service import digest
from app.access.tables import Pass
from app.db import now

Purpose = Literal["session", "link"]

CONFIGURED = "configured"  # the id of SORTAL_API_KEY, which has no row
LIFETIMES: dict[Purpose, timedelta] = {"session": timedelta(days=7), "link": timedelta(minutes=15)}


def key_id_in(token: bytes) -> str:
    return token.partition(b".")[0].decode("latin-1")


def stamp(token: bytes, key_sha256: str) -> str:
    return digest(token + key_sha256.encode())


def issue(session: Session, purpose: Purpose, *, key_id: str, key_sha256: str) -> str:
    changes.announce(session)
    session.execute(delete(Pass).where(Pass.expires_at < now()))
    token = f"{key_id}.{secrets.token_urlsafe(32)}"
    sha256, expires_at = stamp(token.encode(), key_sha256), now() + LIFETIMES[purpose]
    session.add(Pass(sha256=sha256, purpose=purpose, expires_at=expires_at))
    return token


def spend(session: Session, purpose: Purpose, *, token: bytes, key_sha256: str) -> bool:
    """End a pass, and say whether it was still good."""
    changes.announce(session)
    ended = delete(Pass).filter_by(sha256=stamp(token, key_sha256), purpose=purpose)
    expires_at = session.scalar(ended.returning(Pass.expires_at))
    return expires_at is not None and expires_at > now()


def sessions(session: Session) -> dict[str, datetime]:
    """When each ends, by its stamp."""
    found = session.scalars(select(Pass).filter_by(purpose="session"))
    return {each.sha256: each.expires_at for each in found}
