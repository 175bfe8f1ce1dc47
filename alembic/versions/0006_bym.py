"""The BYM model's tables."""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    """Apply the revision."""
    pass
