"""A consistent copy of a SQLite database, made while the service runs."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from app.db import database_url
from app.errors import Conflict, Invalid, NotFound, SortalError
from app.settings import Settings


def back_up(settings: Settings, target: Path) -> None:
    url = database_url(settings)
    if url.get_backend_name() != "sqlite":
        raise Invalid("not_sqlite", "This command is for SQLite. For PostgreSQL, use pg_dump.")
    source = Path(str(url.database))
    if not source.is_file():
        raise NotFound("no_database", f"There is no database at {source}. Set SORTAL_DATA_DIR.")
    if target.exists():
        raise Conflict("file_exists", f"{target} exists. Name a new file.")
    try:
        # Renamed only when whole, so that a copy cut short never passes for a backup.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".sortal-backup-") as folder:
            partial = Path(folder, "copy")
            partial.touch(mode=0o600)
            with closing(sqlite3.connect(source)) as database:
                database.execute("VACUUM INTO ?", [str(partial)])
            with partial.open("rb") as written:
                os.fsync(written.fileno())
            partial.rename(target)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise SortalError("backup_failed", f"{target} cannot be written: {cause}.") from error
