"""The admin key that the first start makes, when SORTAL_API_KEY gives none."""

import os
from pathlib import Path

from sqlalchemy import select

from app import changes
from app.access import passes, service
from app.access.tables import ApiKey
from app.db import Database
from app.errors import SortalError
from app.settings import Settings


def key_file(settings: Settings) -> Path:
    return settings.data_dir.resolve() / "api-key"


def ensure_admin_key(database: Database, settings: Settings) -> str:
    """See that somebody can get in, and return a line that says how."""
    if settings.api_key is not None:
        return "The admin key is the value of SORTAL_API_KEY."
    path = key_file(settings)
    with database.write() as session:
        changes.announce(session)  # replicas that start together make one key between them
        secret = path.read_text().strip() if path.exists() else ""
        stored = session.scalar(select(ApiKey).filter_by(sha256=service.digest(secret.encode())))
        if not secret or (stored and stored.revoked_at):
            if any("admin" in key.scopes for key in session.scalars(service.active_keys())):
                return "The keys in the database apply. If they are lost, set SORTAL_API_KEY."
            secret, stored = service.new_secret(), None
            _keep(secret, path)
        if stored is None:
            service.add_key(session, secret=secret, name="first", scopes=["admin"], actor="sortal")
    return f"The admin key is in {path}"


def sign_in_link(database: Database, settings: Settings, url: str) -> str | None:
    """A link that signs a browser in once, if this machine holds an admin key.

    Its token is in the fragment, which browsers do not send, so no proxy can log it.
    """
    with database.write() as session:
        if settings.api_key is not None:
            secret = settings.api_key.get_secret_value().strip().encode()
            key_id, hashed = passes.CONFIGURED, service.digest(secret)
        else:
            path = key_file(settings)
            hashed = service.digest(path.read_bytes().strip() if path.exists() else b"")
            if not (key := session.scalar(service.active_keys().filter_by(sha256=hashed))):
                return None
            key_id = key.id
        token = passes.issue(session, "link", key_id=key_id, key_sha256=hashed)
    return f"{url}{settings.root_path.rstrip('/')}/#sign-in={token}"


def _keep(secret: str, path: Path) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.touch(mode=0o600, exist_ok=False)
        with path.open("w") as file:
            print(secret, file=file, flush=True)
            os.fsync(file.fileno())
    except OSError as error:
        raise SortalError(
            "cannot_keep_key",
            f"The first key cannot be written to {path}: {error.strerror}. "
            "Set SORTAL_API_KEY, or point SORTAL_DATA_DIR at a writable folder.",
        ) from error
