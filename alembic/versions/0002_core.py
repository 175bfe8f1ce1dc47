"""The public inputs."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """Apply the revision."""
    op.create_table(
        "dataset",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The name given with --name."),
        sa.Column(
            "kind", sa.Text(), nullable=False, comment="What its rows are, such as shots or tracts."
        ),
        sa.Column(
            "timezone",
            sa.Text(),
            nullable=True,
            comment="The IANA time zone of its events' local times.",
        ),
        sa.Column(
            "synthetic",
            sa.Boolean(),
            server_default=sa.text("false"),
            nullable=False,
            comment="Whether gvatlas simulated it.",
        ),
        sa.PrimaryKeyConstraint("dataset", name=op.f("dataset_pkey")),
        schema="core",
        comment="A named set of rows of one kind.",
    )
    op.create_table(
        "shot",
        sa.Column(
            "shot_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="A key that reloads keep.",
        ),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset's name."),
        sa.Column(
            "source_key",
            sa.Text(),
            nullable=False,
            comment="The publisher's key, or one made from the row's content.",
        ),
        sa.Column(
            "occurred_at", sa.DateTime(timezone=True), nullable=False, comment="When it happened."
        ),
        sa.Column(
            "local_time",
            sa.DateTime(),
            nullable=False,
            comment="When it happened, by the local clock.",
        ),
        sa.Column(
            "time_precision_seconds",
            sa.Integer(),
            nullable=False,
            comment="The unit in which its time was recorded.",
        ),
        sa.Column("type", sa.Text(), nullable=True, comment="The publisher's type of event."),
        sa.Column(
            "kept",
            postgresql.JSONB(),
            nullable=True,
            comment="The columns kept with --keep, by header.",
        ),
        sa.Column(
            "geom",
            Geometry(geometry_type="POINT", srid=4326, spatial_index=False),
            nullable=True,
            comment="Where it happened.",
        ),
        sa.ForeignKeyConstraint(
            ["dataset"], ["core.dataset.dataset"], name=op.f("shot_dataset_fkey")
        ),
        sa.PrimaryKeyConstraint("shot_id", name=op.f("shot_pkey")),
        sa.UniqueConstraint("dataset", "source_key", name=op.f("shot_dataset_source_key_key")),
        schema="core",
        comment="A gunshot detection, a call about gunfire or a shooting.",
    )
    op.create_index(
        op.f("shot_geom_idx"),
        "shot",
        ["geom"],
        unique=False,
        schema="core",
        postgresql_using="gist",
    )
    op.create_table(
        "tract",
        sa.Column(
            "tract_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="A key that reloads keep.",
        ),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset's name."),
        sa.Column(
            "geoid", sa.Text(), nullable=False, comment="The census GEOID, or any other area's key."
        ),
        sa.Column("population", sa.Double(), nullable=True, comment="Residents."),
        sa.Column(
            "geom",
            Geometry(geometry_type="MULTIPOLYGON", srid=4326, spatial_index=False),
            nullable=True,
            comment="The boundary.",
        ),
        sa.ForeignKeyConstraint(
            ["dataset"], ["core.dataset.dataset"], name=op.f("tract_dataset_fkey")
        ),
        sa.PrimaryKeyConstraint("tract_id", name=op.f("tract_pkey")),
        sa.UniqueConstraint("dataset", "geoid", name=op.f("tract_dataset_geoid_key")),
        schema="core",
        comment="A census tract or another area.",
    )
    op.create_index(
        op.f("tract_geom_idx"),
        "tract",
        ["geom"],
        unique=False,
        schema="core",
        postgresql_using="gist",
    )
    op.create_table(
        "tract_neighbor",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The tracts dataset's name."),
        sa.Column("geoid", sa.Text(), nullable=False, comment="A tract."),
        sa.Column("neighbor_geoid", sa.Text(), nullable=False, comment="Its neighbour."),
        sa.Column("weight", sa.Double(), nullable=False, comment="The pair's adjacency weight."),
        sa.PrimaryKeyConstraint(
            "dataset", "geoid", "neighbor_geoid", name=op.f("tract_neighbor_pkey")
        ),
        schema="core",
        comment="A pair of neighbouring tracts, stored in both directions.",
    )
    op.create_table(
        "tract_measure",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The tracts dataset's name."),
        sa.Column("measure", sa.Text(), nullable=False, comment="The measure's name."),
        sa.Column("geoid", sa.Text(), nullable=False, comment="The tract."),
        sa.Column(
            "value", sa.Double(), nullable=True, comment="The value; null where it is unknown."
        ),
        sa.PrimaryKeyConstraint("dataset", "measure", "geoid", name=op.f("tract_measure_pkey")),
        schema="core",
        comment="One number about one tract.",
    )
