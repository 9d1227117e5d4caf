"""Bring the database's schema up to date."""

import logging

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select

from app.db import Database

LOCK_ID = int.from_bytes(b"sortal")

log = logging.getLogger(__name__)


def upgrade(database: Database) -> None:
    config = Config()
    config.set_main_option("script_location", "migrations:.")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    # Replicas may start together. On SQLite the write transaction is itself the lock.
    with database.write() as session:
        if not database.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(LOCK_ID)))
        config.attributes["connection"] = connection = session.connection()
        current = MigrationContext.configure(connection).get_current_revision()
        if current is None or current in known:
            command.upgrade(config, "head")
        else:
            # A migration only adds to what the release before it uses, so that one can restart.
            log.warning("A newer release has migrated this database", extra={"revision": current})
