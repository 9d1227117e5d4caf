"""Browsers that are signed in to the console."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "passes",
        sa.Column("sha256", sa.String, primary_key=True),
        sa.Column("purpose", sa.String, nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
