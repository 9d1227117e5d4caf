"""The vectors of corpora's texts."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    owner = sa.ForeignKey("corpora.id", ondelete="CASCADE")
    op.create_table(
        "embeddings",
        sa.Column("corpus_id", sa.Integer, owner, primary_key=True),
        sa.Column("text_sha256", sa.LargeBinary, primary_key=True),
        sa.Column("encoder_checksum", sa.String, primary_key=True),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
