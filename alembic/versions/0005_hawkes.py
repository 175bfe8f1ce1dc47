"""The Hawkes model's tables."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """Apply the revision."""
    op.create_table(
        "cleaning_step",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "position",
            sa.SmallInteger(),
            nullable=False,
            comment="The step's place in the order, from 1.",
        ),
        sa.Column("step", sa.Text(), nullable=False, comment="The step's name."),
        sa.Column("events_left", sa.Integer(), nullable=False, comment="The events left after it."),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("cleaning_step_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "position", name=op.f("cleaning_step_pkey")),
        schema="results",
        comment="One step between a dataset's stored events and those that a run fitted.",
    )
    op.create_table(
        "event_trigger",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "event_id",
            sa.Integer(),
            nullable=False,
            comment="The event's key in its table in core.",
        ),
        sa.Column("source_key", sa.Text(), nullable=False, comment="The event's source_key."),
        sa.Column(
            "merged_count",
            sa.Integer(),
            nullable=False,
            comment="The stored events that it stands for, itself included.",
        ),
        sa.Column(
            "local_time",
            sa.DateTime(),
            nullable=False,
            comment="When it happened, by the local clock.",
        ),
        sa.Column(
            "geom",
            Geometry(geometry_type="POINT", srid=4326, spatial_index=False, nullable=False),
            nullable=False,
            comment="Where it happened.",
        ),
        sa.Column(
            "triggered_probability",
            sa.Double(),
            nullable=False,
            comment="The probability that an earlier event caused it.",
        ),
        sa.Column(
            "parent_event_id",
            sa.Integer(),
            nullable=True,
            comment="Its likeliest parent; null if no event is near enough.",
        ),
        sa.Column(
            "parent_source_key", sa.Text(), nullable=True, comment="That parent's source_key."
        ),
        sa.Column(
            "parent_probability",
            sa.Double(),
            nullable=True,
            comment="The probability that this parent caused it.",
        ),
        sa.Column(
            "cascade_id",
            sa.Integer(),
            nullable=False,
            comment="The event_id that began its chain of likeliest causes.",
        ),
        sa.Column(
            "generation",
            sa.Integer(),
            nullable=False,
            comment="The steps back to that event; 0 if it is likely background.",
        ),
        sa.Column(
            "rescaled_gap",
            sa.Double(),
            nullable=False,
            comment="The events expected since the last one; exponential, mean 1.",
        ),
        sa.Column(
            "occurred_at", sa.DateTime(timezone=True), nullable=False, comment="When it happened."
        ),
        sa.Column(
            "link",
            Geometry(geometry_type="LINESTRING", srid=4326, spatial_index=False),
            nullable=True,
            comment="From its parent in its chain, if that is elsewhere.",
        ),
        sa.Column(
            "feature_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="Its key in its gis layer.",
        ),
        sa.UniqueConstraint("feature_id", name=op.f("event_trigger_feature_id_key")),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("event_trigger_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "event_id", name=op.f("event_trigger_pkey")),
        schema="results",
        comment="One fitted event of a Hawkes run, with posterior mean probabilities.",
    )
    op.create_index(
        op.f("event_trigger_run_id_occurred_at_idx"),
        "event_trigger",
        ["run_id", "occurred_at"],
        schema="results",
    )
    op.create_index(
        op.f("event_trigger_link_idx"),
        "event_trigger",
        ["link"],
        schema="results",
        postgresql_using="gist",
        postgresql_where="link IS NOT NULL",
    )
    op.create_table(
        "coverage_gap",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("area", sa.Text(), nullable=False, comment="The sensor area or city, or all."),
        sa.Column("first_date", sa.Date(), nullable=False, comment="The gap's first local date."),
        sa.Column("last_date", sa.Date(), nullable=False, comment="Its last local date, included."),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("coverage_gap_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "area", "first_date", name=op.f("coverage_gap_pkey")),
        schema="results",
        comment="A run of empty days, too long for chance, that counted as unobserved.",
    )
    op.create_table(
        "hawkes_day",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("day", sa.Date(), nullable=False, comment="The local date."),
        sa.Column(
            "selected",
            sa.Integer(),
            nullable=False,
            comment="The selected events that have a place, before any cleaning.",
        ),
        sa.Column("events", sa.Integer(), nullable=False, comment="The fitted events."),
        sa.Column(
            "background",
            sa.Double(),
            nullable=False,
            comment="The smoothed count without contagion; 0 if unobserved.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("hawkes_day_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "day", name=op.f("hawkes_day_pkey")),
        schema="results",
        comment="One day of a Hawkes run's period, as recorded, as cleaned and as smoothed.",
    )
    op.create_table(
        "placebo",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("placebo", sa.SmallInteger(), nullable=False, comment="Its number, from 1."),
        sa.Column(
            "theta", sa.Double(), nullable=False, comment="The contagion found where there is none."
        ),
        sa.Column("sigma_m", sa.Double(), nullable=False, comment="Its distance scale."),
        sa.Column("timescale_minutes", sa.Double(), nullable=False, comment="Its time scale."),
        sa.ForeignKeyConstraint(
            ["run_id"], ["results.run.run_id"], name=op.f("placebo_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "placebo", name=op.f("placebo_pkey")),
        schema="results",
        comment="A maximum-likelihood fit of a run's model to its events with their days shuffled.",
    )
    op.create_table(
        "residual_cell",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "east",
            sa.Integer(),
            nullable=False,
            comment="The cell's column, from the events' centre.",
        ),
        sa.Column("north", sa.Integer(), nullable=False, comment="The cell's row."),
        sa.Column("observed", sa.Integer(), nullable=False, comment="The fitted events in it."),
        sa.Column(
            "expected",
            sa.Double(),
            nullable=False,
            comment="The integral of the fitted intensity over it.",
        ),
        sa.Column(
            "residual",
            sa.Double(),
            nullable=False,
            comment="Their difference on a square-root scale, in standard deviations.",
        ),
        sa.Column(
            "geom",
            Geometry(geometry_type="POLYGON", srid=4326, spatial_index=False, nullable=False),
            nullable=False,
            comment="The cell.",
        ),
        sa.Column(
            "feature_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="Its key in its gis layer.",
        ),
        sa.UniqueConstraint("feature_id", name=op.f("residual_cell_feature_id_key")),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("residual_cell_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "east", "north", name=op.f("residual_cell_pkey")),
        schema="results",
        comment="One 500 m square of a Hawkes run's residual map.",
    )
    op.create_index(
        op.f("residual_cell_geom_idx"),
        "residual_cell",
        ["geom"],
        schema="results",
        postgresql_using="gist",
    )
    op.create_table(
        "background_cell",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "east",
            sa.Integer(),
            nullable=False,
            comment="The cell's column, from the events' centre.",
        ),
        sa.Column("north", sa.Integer(), nullable=False, comment="The cell's row."),
        sa.Column(
            "expected",
            sa.Double(),
            nullable=False,
            comment="The background events expected in it over the whole period.",
        ),
        sa.Column(
            "events_per_km2_year",
            sa.Double(),
            nullable=False,
            comment="Their rate, over the time that it was observed.",
        ),
        sa.Column(
            "zones",
            postgresql.ARRAY(sa.SmallInteger()),
            nullable=False,
            comment="The zones whose backgrounds reach it.",
        ),
        sa.Column(
            "zone_events_per_km2",
            postgresql.ARRAY(sa.Double()),
            nullable=False,
            comment="What each of them expects over the period.",
        ),
        sa.Column(
            "geom",
            Geometry(geometry_type="POLYGON", srid=4326, spatial_index=False, nullable=False),
            nullable=False,
            comment="The cell.",
        ),
        sa.Column(
            "feature_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="Its key in its gis layer.",
        ),
        sa.UniqueConstraint("feature_id", name=op.f("background_cell_feature_id_key")),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("background_cell_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "east", "north", name=op.f("background_cell_pkey")),
        schema="results",
        comment="One 250 m square of a Hawkes run's background: the events with no contagion.",
    )
    op.create_index(
        op.f("background_cell_geom_idx"),
        "background_cell",
        ["geom"],
        schema="results",
        postgresql_using="gist",
    )
    op.create_table(
        "background_zone",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("zone", sa.SmallInteger(), nullable=False, comment="The zone, from 1."),
        sa.Column(
            "starts_at",
            sa.DateTime(timezone=True),
            nullable=False,
            comment="The start of the period's first hour.",
        ),
        sa.Column(
            "hourly",
            postgresql.ARRAY(sa.REAL()),
            nullable=False,
            comment="Each hour's share of its background; 0 if unobserved.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("background_zone_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "zone", name=op.f("background_zone_pkey")),
        schema="results",
        comment="The background by hour in a city, or in a part observed at the same times.",
    )
