"""Add the history of jobs, their memory of each step, and when a dataset last changed."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0010"
down_revision = "0009"

_INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    """Apply the revision."""
    changed = "When a load or a deletion last changed it."
    op.add_column(
        "dataset",
        _required("changed_at", _INSTANT, changed, server_default=sa.func.now()),
        schema="core",
    )
    op.create_table(
        "job",
        _required("job_id", sa.Integer(), "The job's key.", sa.Identity()),
        _required("project", sa.Text(), "The project's name."),
        _required("status", sa.Text(), "running, succeeded or failed."),
        sa.Column("error", sa.Text(), comment="Why it failed."),
        *_times(),
        sa.CheckConstraint(
            "status IN ('running', 'succeeded', 'failed')", name=op.f("job_status_check")
        ),
        sa.PrimaryKeyConstraint("job_id", name=op.f("job_pkey")),
        schema="results",
        comment="One `gvatlas run` of a project file.",
    )
    op.create_table(
        "job_step",
        _required("job_id", sa.Integer(), "The job."),
        _required("step", sa.Text(), "The step's label."),
        _required("status", sa.Text(), "running, succeeded, failed or skipped."),
        sa.Column("reason", sa.Text(), comment="Why it was stale, or why it was skipped."),
        sa.Column("message", sa.Text(), comment="What it did, or why it failed."),
        sa.Column("dataset", sa.Text(), comment="The dataset that it loads."),
        sa.Column("run_id", sa.Integer(), comment="The run that it made."),
        *_times(),
        sa.CheckConstraint(
            "status IN ('running', 'succeeded', 'failed', 'skipped')",
            name=op.f("job_step_status_check"),
        ),
        sa.ForeignKeyConstraint(
            ["job_id"], ["results.job.job_id"], op.f("job_step_job_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["results.run.run_id"], op.f("job_step_run_id_fkey"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("job_id", "step", name=op.f("job_step_pkey")),
        schema="results",
        comment="A step that a job did or skipped. A step that was fresh has no row.",
    )
    op.create_table(
        "step_memory",
        _required("project", sa.Text(), "The project's name."),
        _required("step", sa.Text(), "The step's label."),
        _required(
            "options", JSONB(), "The options that it ran with, without those left at default."
        ),
        _required("inputs", JSONB(), "The version of each thing that it read."),
        _required("outputs", JSONB(), "The version of each thing that it made."),
        sa.Column(
            "source",
            JSONB(),
            comment="Of a load: its files' digests, their columns and its rejections.",
        ),
        _required("made_at", _INSTANT, "When its job began."),
        sa.PrimaryKeyConstraint("project", "step", name=op.f("step_memory_pkey")),
        schema="restricted",
        comment="The last success of a project's step, by which a job tells whether it is stale.",
    )


def _required(name: str, type_: Any, comment: str, *args: Any, **keywords: Any) -> sa.Column[Any]:
    return sa.Column(name, type_, *args, nullable=False, comment=comment, **keywords)


def _times() -> list[sa.Column[Any]]:
    return [
        _required("started_at", _INSTANT, "When it began.", server_default=sa.func.now()),
        sa.Column("finished_at", _INSTANT, comment="When it ended; null if it was killed."),
    ]
