"""The tables of the interaction tests and of source comparisons."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    """Apply the revision."""
    op.create_table(
        "knox_cell",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "distance_min_m",
            sa.Double(),
            nullable=False,
            comment="The band's lower end; only the first band holds it.",
        ),
        sa.Column(
            "distance_max_m", sa.Double(), nullable=False, comment="Its upper end, included."
        ),
        sa.Column(
            "days_min",
            sa.Double(),
            nullable=False,
            comment="The time band's lower end; only the first band holds it.",
        ),
        sa.Column("days_max", sa.Double(), nullable=False, comment="Its upper end, included."),
        sa.Column(
            "observed",
            sa.BigInteger(),
            nullable=False,
            comment="The pairs of events in both bands.",
        ),
        sa.Column(
            "expected",
            sa.Double(),
            nullable=False,
            comment="Their exact mean over all shuffles of the times.",
        ),
        sa.Column(
            "ratio",
            sa.Double(),
            nullable=True,
            comment="observed / expected; null if no pair is expected.",
        ),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=False,
            comment="The chance of so many pairs or more, for this cell alone.",
        ),
        sa.Column(
            "adjusted_p_value",
            sa.Double(),
            nullable=False,
            comment="The chance of so high a z_score in any of the cells.",
        ),
        sa.Column(
            "z_score",
            sa.Double(),
            nullable=False,
            comment="The excess, in standard deviations over the shuffles.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("knox_cell_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "run_id", "distance_max_m", "days_max", name=op.f("knox_cell_pkey")
        ),
        schema="results",
        comment="One cell of the Knox near-repeat table. An excess is interaction of any cause.",
    )
    op.create_table(
        "k_function",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("distance_m", sa.Double(), nullable=False, comment="The distance s, included."),
        sa.Column("days", sa.Double(), nullable=False, comment="The lag t, included."),
        sa.Column(
            "k",
            sa.Double(),
            nullable=False,
            comment="K(s, t), corrected for edges, in square metres times days.",
        ),
        sa.Column("k_space_m2", sa.Double(), nullable=False, comment="K(s) of the places alone."),
        sa.Column("k_time_days", sa.Double(), nullable=False, comment="K(t) of the times alone."),
        sa.Column(
            "d",
            sa.Double(),
            nullable=False,
            comment="K(s, t) less K(s) K(t); zero without interaction.",
        ),
        sa.Column(
            "d_lower",
            sa.Double(),
            nullable=True,
            comment="The low end of d's 95% envelope; null under 39 permutations.",
        ),
        sa.Column(
            "d_upper",
            sa.Double(),
            nullable=True,
            comment="The high end of that envelope, which holds for one row alone.",
        ),
        sa.Column(
            "excess",
            sa.Double(),
            nullable=True,
            comment="d / (K(s) K(t)), Diggle's D0: 0.1 is a tenth more near pairs.",
        ),
        sa.Column(
            "z_score",
            sa.Double(),
            nullable=False,
            comment="d in standard deviations over the shuffles.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("k_function_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "distance_m", "days", name=op.f("k_function_pkey")),
        schema="results",
        comment="Diggle's space-time K function at one distance and lag.",
    )
    op.create_table(
        "interaction_test",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("test", sa.Text(), nullable=False, comment="knox, mantel or k_function."),
        sa.Column(
            "statistic",
            sa.Double(),
            nullable=True,
            comment="The largest z_score, the correlation, or the z_scores' sum.",
        ),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="The chance of so high a statistic; null if it is undefined.",
        ),
        sa.Column("events", sa.Integer(), nullable=False, comment="The events that it used."),
        sa.Column(
            "permutations", sa.Integer(), nullable=False, comment="The shuffles of the times."
        ),
        sa.Column(
            "method",
            sa.Text(),
            nullable=False,
            comment="permutation, or moments if the shuffles' counts were drawn.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("interaction_test_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "test", name=op.f("interaction_test_pkey")),
        schema="results",
        comment="One overall test of space-time interaction.",
    )
    op.create_table(
        "comparison_place",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset of events."),
        sa.Column(
            "place",
            sa.Text(),
            nullable=False,
            comment="A tract's GEOID, or a grid cell's column and row.",
        ),
        sa.Column(
            "geom",
            Geometry(geometry_type="MULTIPOLYGON", srid=4326, spatial_index=False, nullable=False),
            nullable=False,
            comment="The tract or the cell.",
        ),
        sa.Column(
            "events", sa.Integer(), nullable=False, comment="The dataset's events in this place."
        ),
        sa.Column(
            "share",
            sa.Double(),
            nullable=True,
            comment="Their share of the dataset's events in this table.",
        ),
        sa.Column(
            "feature_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="Its key in its gis layer.",
        ),
        sa.UniqueConstraint("feature_id", name=op.f("comparison_place_feature_id_key")),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("comparison_place_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "dataset", "place", name=op.f("comparison_place_pkey")),
        schema="results",
        comment="One dataset's events in one place, over the period that a comparison covers.",
    )
    op.create_index(
        op.f("comparison_place_geom_idx"),
        "comparison_place",
        ["geom"],
        schema="results",
        postgresql_using="gist",
    )
    op.create_table(
        "comparison_month",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset of events."),
        sa.Column("month", sa.Date(), nullable=False, comment="The month's first day."),
        sa.Column(
            "days",
            sa.Integer(),
            nullable=False,
            comment="How many of its days the shared period has.",
        ),
        sa.Column(
            "events", sa.Integer(), nullable=False, comment="The dataset's events in this month."
        ),
        sa.Column(
            "share",
            sa.Double(),
            nullable=True,
            comment="Their share of the dataset's events in this table.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("comparison_month_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "dataset", "month", name=op.f("comparison_month_pkey")),
        schema="results",
        comment="One dataset's events in one month, over the period that a comparison covers.",
    )
    op.create_table(
        "comparison_weekday",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset of events."),
        sa.Column(
            "weekday",
            sa.SmallInteger(),
            nullable=False,
            comment="The local date's day, from 1 on Monday.",
        ),
        sa.Column(
            "days",
            sa.Integer(),
            nullable=False,
            comment="How many such days the shared period has.",
        ),
        sa.Column(
            "events", sa.Integer(), nullable=False, comment="The dataset's events in this weekday."
        ),
        sa.Column(
            "share",
            sa.Double(),
            nullable=True,
            comment="Their share of the dataset's events in this table.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("comparison_weekday_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "run_id", "dataset", "weekday", name=op.f("comparison_weekday_pkey")
        ),
        schema="results",
        comment="One dataset's events in one weekday, over the period that a comparison covers.",
    )
    op.create_table(
        "comparison_hour",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset of events."),
        sa.Column(
            "hour", sa.SmallInteger(), nullable=False, comment="The local hour, from 0 to 23."
        ),
        sa.Column(
            "events", sa.Integer(), nullable=False, comment="The dataset's events in this hour."
        ),
        sa.Column(
            "share",
            sa.Double(),
            nullable=True,
            comment="Their share of the dataset's events in this table.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("comparison_hour_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "dataset", "hour", name=op.f("comparison_hour_pkey")),
        schema="results",
        comment="One dataset's events in one hour, over the period that a comparison covers.",
    )
    op.create_table(
        "comparison_pair",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The dataset of events."),
        sa.Column(
            "other_dataset",
            sa.Text(),
            nullable=False,
            comment="A dataset named after it in the command.",
        ),
        sa.Column(
            "place_overlap",
            sa.Double(),
            nullable=True,
            comment="The sum over places of the lesser share; 1 if alike.",
        ),
        sa.Column(
            "place_overlap_by_chance",
            sa.Double(),
            nullable=True,
            comment="Its mean if both were samples of one map.",
        ),
        sa.Column(
            "place_correlation",
            sa.Double(),
            nullable=True,
            comment="Pearson's correlation of the counts by place.",
        ),
        sa.Column(
            "month_correlation",
            sa.Double(),
            nullable=True,
            comment="That of the events a day, by month.",
        ),
        sa.Column(
            "weekday_correlation",
            sa.Double(),
            nullable=True,
            comment="That of the events a day, by weekday.",
        ),
        sa.Column(
            "hour_correlation",
            sa.Double(),
            nullable=True,
            comment="That of the counts by hour; null without hours.",
        ),
        sa.Column(
            "lag_hours",
            sa.Double(),
            nullable=True,
            comment="How much later in the day the other's profile runs, ±12.",
        ),
        sa.Column(
            "lag_q025_hours",
            sa.Double(),
            nullable=True,
            comment="The lower end of the lag's 95% bootstrap interval.",
        ),
        sa.Column("lag_q975_hours", sa.Double(), nullable=True, comment="Its upper end."),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("comparison_pair_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "run_id", "dataset", "other_dataset", name=op.f("comparison_pair_pkey")
        ),
        schema="results",
        comment="How alike two of a comparison's datasets are.",
    )
