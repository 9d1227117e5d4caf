"""Models, jobs, keys, and the records of requests."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

MOMENT = sa.DateTime(timezone=True)


def required(name: str, kind: Any, *more: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=False, **options)


def upgrade() -> None:
    _registry()
    _jobs()
    _access()


def _registry() -> None:
    changes = op.create_table(
        "revision", required("id", sa.Integer, primary_key=True), required("token", sa.String)
    )
    op.bulk_insert(changes, [{"id": 1, "token": "first"}])
    op.create_table(
        "models", required("name", sa.String, primary_key=True), required("last_number", sa.Integer)
    )
    op.create_table(
        "versions",
        required("model", sa.String, sa.ForeignKey("models.name"), primary_key=True),
        required("number", sa.Integer, primary_key=True),
        required("algorithm", sa.String),
        sa.Column("corpus", sa.String),
        sa.Column("corpus_version", sa.Integer),
        sa.Column("corpus_version_id", sa.Integer, index=True),
        sa.Column("job_id", sa.String),
        required("seed", sa.BigInteger),
        required("scores", sa.JSON),
        required("warnings", sa.JSON),
        required("file_id", sa.String, sa.ForeignKey("blobs.id"), index=True),
        sa.Column("record_id", sa.String, sa.ForeignKey("blobs.id"), nullable=False, index=True),
        required("format", sa.Integer),
        required("size_bytes", sa.BigInteger),
        required("memory_bytes", sa.BigInteger),
        required("created_at", MOMENT),
        required("created_by", sa.String),
        required("columns", sa.JSON),
        required("classes", sa.JSON),
        required("spec", sa.JSON),
        required("settings", sa.JSON),
        required("metrics", sa.JSON),
    )
    op.create_table(
        "aliases",
        required("model", sa.String, primary_key=True),
        required("name", sa.String, primary_key=True),
        required("number", sa.Integer),
        sa.ForeignKeyConstraint(["model", "number"], ["versions.model", "versions.number"]),
    )
    op.create_table(
        "alias_moves",
        required("id", sa.Integer, primary_key=True),
        required("model", sa.String, sa.ForeignKey("models.name"), index=True),
        required("alias", sa.String),
        required("action", sa.String),
        sa.Column("version", sa.Integer),
        sa.Column("previous_version", sa.Integer),
        required("at", MOMENT),
        required("actor", sa.String),
    )


def _jobs() -> None:
    op.create_table(
        "jobs",
        required("id", sa.String, primary_key=True),
        required("kind", sa.String),
        required("status", sa.String),
        required("progress", sa.Double),
        required("stage", sa.String),
        required("model", sa.String),
        sa.Column("version", sa.Integer),
        sa.Column("corpus", sa.String),
        sa.Column("corpus_version", sa.Integer),
        sa.Column("corpus_version_id", sa.Integer),
        sa.Column("error", sa.String),
        sa.Column("error_code", sa.String),
        required("attempts", sa.Integer),
        sa.Column("holder", sa.String),
        sa.Column("lease_ends_at", MOMENT),
        required("created_at", MOMENT, index=True),
        required("created_by", sa.String),
        sa.Column("started_at", MOMENT),
        sa.Column("finished_at", MOMENT, index=True),
        required("warnings", sa.JSON),
        required("files", sa.JSON),
        required("spec", sa.JSON),
        required("result", sa.JSON),
        sa.Index("ix_jobs_status_created_at", "status", "created_at"),
    )
    op.create_table(
        "runners", required("id", sa.String, primary_key=True), required("expires_at", MOMENT)
    )


def _access() -> None:
    op.create_table(
        "api_keys",
        required("id", sa.String, primary_key=True),
        required("name", sa.String),
        required("sha256", sa.String),
        required("scopes", sa.JSON),
        required("created_at", MOMENT),
        required("created_by", sa.String),
        sa.Column("revoked_at", MOMENT),
        sa.Column("revoked_by", sa.String),
        sa.UniqueConstraint("sha256", name="uq_api_keys_sha256"),
    )
    op.create_table(
        "audit_records",
        required("id", sa.Integer, primary_key=True),
        required("at", MOMENT),
        required("actor", sa.String),
        required("method", sa.String),
        required("path", sa.String),
        required("request_id", sa.String),
    )
    op.create_table(
        "stored_replies",
        required("key", sa.String, primary_key=True),
        required("created_at", MOMENT, index=True),
        required("fingerprint", sa.String),
        sa.Column("status", sa.Integer),
        sa.Column("location", sa.String),
        sa.Column("body", sa.LargeBinary),
    )
