"""The risk model's tables."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    """Apply the revision."""
    pass
