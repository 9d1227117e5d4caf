"""Corpora, their versions and their rows."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _corpus_id() -> sa.Column[int]:
    owner = sa.ForeignKey("corpora.id", ondelete="CASCADE")
    return sa.Column("corpus_id", sa.Integer, owner, nullable=False)


def upgrade() -> None:
    op.create_table(
        "corpora",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("next_row", sa.BigInteger, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.UniqueConstraint("name", name="uq_corpora_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "corpus_versions",
        sa.Column("id", sa.Integer, primary_key=True),
        _corpus_id(),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("base", sa.Integer, nullable=False),
        sa.Column("change", sa.String, nullable=False),
        sa.Column("rows", sa.Integer, nullable=False),
        sa.Column("unlabelled_rows", sa.Integer, nullable=False),
        sa.Column("label_column", sa.String, nullable=False),
        sa.Column("id_column", sa.String),
        sa.Column("classes", sa.JSON, nullable=False),
        sa.Column("columns", sa.JSON, nullable=False),
        sa.Column("reading", sa.JSON, nullable=False),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.UniqueConstraint("corpus_id", "number", name="uq_corpus_versions_corpus_id_number"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "corpus_parts",
        sa.Column("id", sa.Integer, primary_key=True),
        _corpus_id(),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("amends", sa.Boolean, nullable=False),
        sa.Column("blob_id", sa.String, sa.ForeignKey("blobs.id"), nullable=False),
        sa.Column("first_row", sa.BigInteger, nullable=False),
        sa.Column("last_row", sa.BigInteger, nullable=False),
    )
    op.create_index("ix_corpus_parts_corpus_id", "corpus_parts", ["corpus_id"])
    op.create_index("ix_corpus_parts_blob_id", "corpus_parts", ["blob_id"])
