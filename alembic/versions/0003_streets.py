"""Add the streets that addresses are matched to."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    """Apply the revision."""
    op.create_table(
        "street",
        sa.Column(
            "street_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="A key that reloads keep.",
        ),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset's name."),
        sa.Column(
            "source_key", sa.Text(), nullable=False, comment="A key made from the row's content."
        ),
        sa.Column(
            "name",
            sa.Text(),
            nullable=False,
            comment="The street's whole name, with its type and directions.",
        ),
        sa.Column("number", sa.Text(), nullable=True, comment="An address point's house number."),
        sa.Column(
            "left_from",
            sa.Text(),
            nullable=True,
            comment="The house number on the left at the line's start.",
        ),
        sa.Column(
            "left_to",
            sa.Text(),
            nullable=True,
            comment="The house number on the left at the line's end.",
        ),
        sa.Column(
            "right_from",
            sa.Text(),
            nullable=True,
            comment="The house number on the right at the line's start.",
        ),
        sa.Column(
            "right_to",
            sa.Text(),
            nullable=True,
            comment="The house number on the right at the line's end.",
        ),
        sa.Column(
            "left_city",
            sa.Text(),
            nullable=True,
            comment="The city on the left, or an address point's city.",
        ),
        sa.Column("right_city", sa.Text(), nullable=True, comment="The city on the right."),
        sa.Column(
            "left_zip",
            sa.Text(),
            nullable=True,
            comment="The ZIP code on the left, or an address point's ZIP code.",
        ),
        sa.Column("right_zip", sa.Text(), nullable=True, comment="The ZIP code on the right."),
        sa.Column("state", sa.Text(), nullable=True, comment="The state."),
        sa.Column(
            "geom",
            Geometry(srid=4326, spatial_index=False, nullable=False),
            nullable=False,
            comment="The centre line, or the address point.",
        ),
        sa.ForeignKeyConstraint(
            ["dataset"], ["core.dataset.dataset"], name=op.f("street_dataset_fkey")
        ),
        sa.PrimaryKeyConstraint("street_id", name=op.f("street_pkey")),
        sa.UniqueConstraint("dataset", "source_key", name=op.f("street_dataset_source_key_key")),
        schema="core",
        comment="A street segment with its house numbers, or an address point.",
    )
    op.create_index(
        op.f("street_geom_idx"),
        "street",
        ["geom"],
        unique=False,
        schema="core",
        postgresql_using="gist",
    )
