"""The four schemas."""

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Apply the revision."""
    for schema, comment in {
        "core": "Public inputs, and the record of how they were loaded.",
        "results": "Runs of the models, and what they found.",
        "restricted": "Everything about a single sale, purchaser or dealer.",
        "gis": "Views for GIS clients.",
    }.items():
        op.execute(f"CREATE SCHEMA {schema}")
        op.execute(f"COMMENT ON SCHEMA {schema} IS '{comment}'")
