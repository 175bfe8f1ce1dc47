"""The tables of the interaction tests and of source comparisons."""

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    """Apply the revision."""
    pass
