"""Firearm sales and the records that go with them."""

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    """Apply the revision."""
    pass
