"""The Hawkes model's tables."""

import sqlalchemy as sa
from alembic import op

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
