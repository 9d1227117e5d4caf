"""Traffic over time, what drift is measured against, and feedback."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("versions", sa.Column("reference", sa.JSON, nullable=False, server_default="{}"))
    op.create_table(
        "traffic",
        sa.Column("model", sa.String, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("seconds", sa.Integer, primary_key=True),
        sa.Column("start", MOMENT, primary_key=True),
        sa.Column("predictions", sa.BigInteger, nullable=False),
        sa.Column("abstentions", sa.BigInteger, nullable=False),
        sa.Column("warned", sa.BigInteger, nullable=False),
        sa.Column("sums", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["model", "version"], ["versions.model", "versions.number"], ondelete="CASCADE"
        ),
    )
    op.create_index("ix_traffic_seconds_start", "traffic", ["seconds", "start"])
    op.create_table(
        "feedback",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("model", sa.String, sa.ForeignKey("models.name"), nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("is_right", sa.Boolean, nullable=False),
        sa.Column("log_loss", sa.Double, nullable=False),
        sa.Column("confidence", sa.Double, nullable=False),
        sa.Column("label", sa.String, nullable=False),
        sa.Column("predicted", sa.String, nullable=False),
        sa.Column("corpus", sa.String),
        sa.Column("input", sa.JSON),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_feedback_model_created_at", "feedback", ["model", "created_at"])
