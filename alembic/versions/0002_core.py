"""Public inputs, and the record of how they were loaded."""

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
        sa.Column(
            "adjacency",
            sa.Text(),
            nullable=True,
            comment="How its tracts' neighbours were found, or 'supplied'.",
        ),
        sa.Column(
            "adjacency_distance_m",
            sa.Double(),
            nullable=True,
            comment="The reach of a distance-based adjacency.",
        ),
        sa.PrimaryKeyConstraint("dataset", name=op.f("dataset_pkey")),
        schema="core",
        comment="A named set of rows of one kind.",
    )
    op.create_table(
        "load",
        sa.Column(
            "load_id", sa.Integer(), sa.Identity(), nullable=False, comment="The load's key."
        ),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset."),
        sa.Column("kind", sa.Text(), nullable=False, comment="The kind of input."),
        sa.Column(
            "files",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="The files, sheets and layers that were read.",
        ),
        sa.Column(
            "options",
            postgresql.JSONB(),
            nullable=False,
            comment="Every option of the command, defaults included.",
        ),
        sa.Column(
            "rows_read",
            sa.Integer(),
            nullable=False,
            comment="The rows of data; the next four columns sum to it.",
        ),
        sa.Column(
            "rows_loaded",
            sa.Integer(),
            nullable=False,
            comment="The rows that were new or had changed.",
        ),
        sa.Column(
            "rows_unchanged",
            sa.Integer(),
            nullable=False,
            comment="The rows that were already stored as they are.",
        ),
        sa.Column(
            "rows_duplicate",
            sa.Integer(),
            nullable=False,
            comment="The rows folded into another row of this load.",
        ),
        sa.Column(
            "rows_rejected",
            sa.Integer(),
            nullable=False,
            comment="The rows left out, each with a reason in rejected_row.",
        ),
        sa.Column(
            "rows_updated",
            sa.Integer(),
            nullable=False,
            comment="Of rows_loaded, those that changed a stored row.",
        ),
        sa.Column(
            "rows_deleted",
            sa.Integer(),
            nullable=False,
            comment="The stored rows that a replacing load removed.",
        ),
        sa.Column(
            "notes",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="How the files were understood, and what to look at.",
        ),
        sa.Column(
            "loaded_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it began.",
        ),
        sa.CheckConstraint(
            "rows_read = rows_loaded + rows_unchanged + rows_duplicate + rows_rejected",
            name=op.f("load_rows_check"),
        ),
        sa.ForeignKeyConstraint(
            ["dataset"],
            ["core.dataset.dataset"],
            name=op.f("load_dataset_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("load_id", name=op.f("load_pkey")),
        schema="core",
        comment="One load of files into a dataset. A load that fails leaves no row.",
    )
    op.create_table(
        "rejected_row",
        sa.Column("load_id", sa.Integer(), nullable=False, comment="The load."),
        sa.Column("file", sa.Text(), nullable=False, comment="The file, with its sheet or layer."),
        sa.Column(
            "row_number",
            sa.Integer(),
            nullable=False,
            comment="The row as a spreadsheet numbers it, or the feature from 1.",
        ),
        sa.Column("reason", sa.Text(), nullable=False, comment="Why it was left out."),
        sa.Column(
            "content",
            postgresql.JSONB(),
            nullable=False,
            comment="The row as it was read, by header.",
        ),
        sa.ForeignKeyConstraint(
            ["load_id"],
            ["core.load.load_id"],
            name=op.f("rejected_row_load_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("load_id", "file", "row_number", name=op.f("rejected_row_pkey")),
        schema="core",
        comment="A row that a load left out.",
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
        sa.Column(
            "time_flag",
            sa.Text(),
            nullable=True,
            comment="ambiguous or nonexistent, if the clocks changed that hour.",
        ),
        sa.Column("type", sa.Text(), nullable=True, comment="The publisher's type of event."),
        sa.Column(
            "victim_count",
            sa.Integer(),
            nullable=True,
            comment="Its victims; null if the file says nothing of victims.",
        ),
        sa.Column(
            "fatal",
            sa.Boolean(),
            nullable=True,
            comment="Whether any victim died; null if the file does not say.",
        ),
        sa.Column(
            "address",
            sa.Text(),
            nullable=True,
            comment="Its address on one line, as the file gave it.",
        ),
        sa.Column(
            "match_type",
            sa.Text(),
            nullable=True,
            comment="How the address was geocoded; null if it was not.",
        ),
        sa.Column(
            "match_score",
            sa.Double(),
            nullable=True,
            comment="How well the address matched the reference.",
        ),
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
            comment="Its place; null if it has only an unmatched address.",
        ),
        sa.PrimaryKeyConstraint("shot_id", "dataset", name=op.f("shot_pkey")),
        sa.UniqueConstraint("source_key", "dataset", name=op.f("shot_source_key_dataset_key")),
        schema="core",
        comment="A gunshot detection, a call about gunfire or a shooting.",
        postgresql_partition_by="LIST (dataset)",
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
        "crime",
        sa.Column(
            "crime_id",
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
        sa.Column(
            "time_flag",
            sa.Text(),
            nullable=True,
            comment="ambiguous or nonexistent, if the clocks changed that hour.",
        ),
        sa.Column("type", sa.Text(), nullable=True, comment="The publisher's type of event."),
        sa.Column(
            "offense",
            sa.Text(),
            nullable=True,
            comment="The publisher's name or code for the offence.",
        ),
        sa.Column(
            "class",
            sa.Text(),
            nullable=True,
            comment="violent, drug or other; null if no code table knows the offence.",
        ),
        sa.Column(
            "firearm",
            sa.Boolean(),
            nullable=True,
            comment="Whether a firearm was used; null if the file does not say.",
        ),
        sa.Column("premise", sa.Text(), nullable=True, comment="The publisher's kind of place."),
        sa.Column(
            "offense_count",
            sa.Integer(),
            server_default="1",
            nullable=False,
            comment="The offences that it stands for.",
        ),
        sa.Column(
            "victim_count",
            sa.Integer(),
            nullable=True,
            comment="Its victims; null if the file says nothing of victims.",
        ),
        sa.Column(
            "fatal",
            sa.Boolean(),
            nullable=True,
            comment="Whether any victim died; null if the file does not say.",
        ),
        sa.Column(
            "address",
            sa.Text(),
            nullable=True,
            comment="Its address on one line, as the file gave it.",
        ),
        sa.Column(
            "match_type",
            sa.Text(),
            nullable=True,
            comment="How the address was geocoded; null if it was not.",
        ),
        sa.Column(
            "match_score",
            sa.Double(),
            nullable=True,
            comment="How well the address matched the reference.",
        ),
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
            comment="Its place; null if it has only an unmatched address.",
        ),
        sa.PrimaryKeyConstraint("crime_id", "dataset", name=op.f("crime_pkey")),
        sa.UniqueConstraint("source_key", "dataset", name=op.f("crime_source_key_dataset_key")),
        schema="core",
        comment="An offence that was reported, or an arrest.",
        postgresql_partition_by="LIST (dataset)",
    )
    op.create_index(
        op.f("crime_geom_idx"),
        "crime",
        ["geom"],
        unique=False,
        schema="core",
        postgresql_using="gist",
    )
    op.create_table(
        "outlet",
        sa.Column(
            "outlet_id",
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
            comment="The licence number, or a key made from the row's content.",
        ),
        sa.Column(
            "premises_key",
            sa.Text(),
            nullable=False,
            comment="Shared by one business's licences: count its distinct values.",
        ),
        sa.Column("name", sa.Text(), nullable=True, comment="The trade name."),
        sa.Column("type", sa.Text(), nullable=True, comment="The publisher's licence type."),
        sa.Column(
            "class",
            sa.Text(),
            nullable=True,
            comment="on-premise, off-premise, both or not retail; null if unknown.",
        ),
        sa.Column("status", sa.Text(), nullable=True, comment="The publisher's licence status."),
        sa.Column(
            "active",
            sa.Boolean(),
            nullable=True,
            comment="Whether it traded between its dates. Count only where true.",
        ),
        sa.Column(
            "ended",
            sa.Boolean(),
            nullable=True,
            comment="Whether it had ended when its list was made.",
        ),
        sa.Column(
            "active_from", sa.Date(), nullable=True, comment="Its first day; null sets no limit."
        ),
        sa.Column(
            "active_until",
            sa.Date(),
            nullable=True,
            comment="Its last day, included; null sets no limit.",
        ),
        sa.Column(
            "as_of",
            sa.Date(),
            nullable=True,
            comment="The date of the list that holds it. Each list has its own rows.",
        ),
        sa.Column(
            "address",
            sa.Text(),
            nullable=True,
            comment="Its address on one line, as the file gave it.",
        ),
        sa.Column(
            "match_type",
            sa.Text(),
            nullable=True,
            comment="How the address was geocoded; null if it was not.",
        ),
        sa.Column(
            "match_score",
            sa.Double(),
            nullable=True,
            comment="How well the address matched the reference.",
        ),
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
            comment="Its place; null if it has only an unmatched address.",
        ),
        sa.ForeignKeyConstraint(
            ["dataset"], ["core.dataset.dataset"], name=op.f("outlet_dataset_fkey")
        ),
        sa.PrimaryKeyConstraint("outlet_id", name=op.f("outlet_pkey")),
        sa.UniqueConstraint(
            "dataset",
            "source_key",
            "as_of",
            name=op.f("outlet_dataset_source_key_as_of_key"),
            postgresql_nulls_not_distinct=True,
        ),
        schema="core",
        comment="An alcohol licence. core.active_premises gives one row a premises, for counting.",
    )
    op.create_index(
        op.f("outlet_dataset_premises_key_idx"),
        "outlet",
        ["dataset", "premises_key"],
        schema="core",
    )
    op.create_index(
        op.f("outlet_geom_idx"),
        "outlet",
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
        sa.Column(
            "geom",
            Geometry(geometry_type="LINESTRING", srid=4326, spatial_index=False),
            nullable=True,
            comment="A line between the two, in one of the pair's rows.",
        ),
        sa.Column(
            "feature_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="Its key in its gis layer.",
        ),
        sa.UniqueConstraint("feature_id", name=op.f("tract_neighbor_feature_id_key")),
        sa.PrimaryKeyConstraint(
            "dataset", "geoid", "neighbor_geoid", name=op.f("tract_neighbor_pkey")
        ),
        schema="core",
        comment="A pair of neighbouring tracts, stored in both directions.",
    )
    op.create_index(
        op.f("tract_neighbor_geom_idx"),
        "tract_neighbor",
        ["geom"],
        schema="core",
        postgresql_using="gist",
        postgresql_where="geom IS NOT NULL",
    )
    op.create_table(
        "measure",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The tracts dataset's name."),
        sa.Column("measure", sa.Text(), nullable=False, comment="The measure's name."),
        sa.Column("origin", sa.Text(), nullable=False, comment="loaded, aggregated or derived."),
        sa.Column("label", sa.Text(), nullable=True, comment="What it measures, in words."),
        sa.Column(
            "source",
            sa.Text(),
            nullable=True,
            comment="The file, dataset or expression that it came from.",
        ),
        sa.Column(
            "definition", postgresql.JSONB(), nullable=False, comment="The options that made it."
        ),
        sa.Column(
            "source_datasets",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="The other datasets that it was made from.",
        ),
        sa.Column(
            "source_measures",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="The measures of this dataset that it was made from.",
        ),
        sa.Column(
            "synthetic",
            sa.Boolean(),
            server_default=sa.text("false"),
            nullable=False,
            comment="Whether it rests on simulated data.",
        ),
        sa.Column(
            "made_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it was made.",
        ),
        sa.CheckConstraint(
            "origin IN ('loaded', 'aggregated', 'derived')", name=op.f("measure_origin_check")
        ),
        sa.PrimaryKeyConstraint("dataset", "measure", name=op.f("measure_pkey")),
        schema="core",
        comment="What one measure of tract_measure is, and how it was made.",
    )
    op.create_table(
        "tract_measure",
        sa.Column("dataset", sa.Text(), nullable=False, comment="The tracts dataset's name."),
        sa.Column("measure", sa.Text(), nullable=False, comment="The measure's name."),
        sa.Column("geoid", sa.Text(), nullable=False, comment="The tract."),
        sa.Column(
            "value", sa.Double(), nullable=True, comment="The value; null where it is unknown."
        ),
        sa.Column(
            "feature_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="Its key in its gis layer.",
        ),
        sa.UniqueConstraint("feature_id", name=op.f("tract_measure_feature_id_key")),
        sa.PrimaryKeyConstraint("dataset", "measure", "geoid", name=op.f("tract_measure_pkey")),
        schema="core",
        comment="One number about one tract.",
    )
    op.execute("CREATE SCHEMA core_partitions")
    op.execute("COMMENT ON SCHEMA core_partitions IS 'The partitions of core''s tables of events.'")
