"""Bring the database's schema up to date."""

from alembic import command
from alembic.config import Config
from sqlalchemy import func, select

from app.db import Database

LOCK_ID = int.from_bytes(b"sortal")


def upgrade(database: Database) -> None:
    config = Config()
    config.set_main_option("script_location", "migrations:.")
    # Replicas may start together. On SQLite the write transaction is itself the lock.
    with database.write() as session:
        if not database.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(LOCK_ID)))
        config.attributes["connection"] = session.connection()
        command.upgrade(config, "head")
