"""The run registry and the tables that every model writes."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    """Apply the revision."""
    op.create_table(
        "run",
        sa.Column("run_id", sa.Integer(), sa.Identity(), nullable=False, comment="The run's key."),
        sa.Column(
            "model", sa.Text(), nullable=False, comment="The model that was fitted, such as hawkes."
        ),
        sa.Column(
            "name",
            sa.Text(),
            nullable=False,
            comment="The name given with --name, or else that of the input.",
        ),
        sa.Column("status", sa.Text(), nullable=False, comment="running, succeeded or failed."),
        sa.Column(
            "datasets",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="The datasets that it read.",
        ),
        sa.Column(
            "synthetic",
            sa.Boolean(),
            server_default=sa.text("false"),
            nullable=False,
            comment="Whether any of them is simulated.",
        ),
        sa.Column(
            "options",
            postgresql.JSONB(),
            nullable=False,
            comment="Every option of the command, defaults included.",
        ),
        sa.Column("seed", sa.Integer(), nullable=False, comment="The random seed."),
        sa.Column(
            "input_fingerprint",
            sa.Text(),
            nullable=True,
            comment="SHA-256 of the values that the model read.",
        ),
        sa.Column(
            "versions",
            postgresql.JSONB(),
            nullable=False,
            comment="The versions of gvatlas and of what it ran on.",
        ),
        sa.Column(
            "diagnostics", postgresql.JSONB(), nullable=True, comment="The checks of the fit."
        ),
        sa.Column("finding", sa.Text(), nullable=True, comment="The result in plain words."),
        sa.Column("error", sa.Text(), nullable=True, comment="Why it failed."),
        sa.Column(
            "started_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it began.",
        ),
        sa.Column(
            "finished_at", sa.DateTime(timezone=True), nullable=True, comment="When it ended."
        ),
        sa.Column(
            "parent_run_id",
            sa.Integer(),
            nullable=True,
            comment="The main run, if this is a further model that the same command fitted.",
        ),
        sa.CheckConstraint(
            "status IN ('running', 'succeeded', 'failed')", name=op.f("run_status_check")
        ),
        sa.ForeignKeyConstraint(
            ["parent_run_id"],
            ["results.run.run_id"],
            name=op.f("run_parent_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("run_pkey")),
        schema="results",
        comment="One fit of one model. Only a run that succeeded has rows in the other tables.",
    )
    op.create_table(
        "parameter",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "name", sa.Text(), nullable=False, comment="The parameter, with its unit as a suffix."
        ),
        sa.Column("mean", sa.Double(), nullable=False, comment="The posterior mean."),
        sa.Column("sd", sa.Double(), nullable=False, comment="The posterior standard deviation."),
        sa.Column(
            "q025",
            sa.Double(),
            nullable=False,
            comment="The lower end of the central 95% interval.",
        ),
        sa.Column("q500", sa.Double(), nullable=False, comment="The posterior median."),
        sa.Column(
            "q975",
            sa.Double(),
            nullable=False,
            comment="The upper end of the central 95% interval.",
        ),
        sa.Column(
            "mcse_mean",
            sa.Double(),
            nullable=True,
            comment="The Monte Carlo standard error of the mean.",
        ),
        sa.Column(
            "r_hat",
            sa.Double(),
            nullable=True,
            comment="Rank-normalised split R-hat; under 1.01 when the chains agree.",
        ),
        sa.Column(
            "ess_bulk",
            sa.Double(),
            nullable=True,
            comment="The effective sample size for the centre of the posterior.",
        ),
        sa.Column(
            "ess_tail",
            sa.Double(),
            nullable=True,
            comment="The effective sample size for its 5% and 95% quantiles.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("parameter_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "name", name=op.f("parameter_pkey")),
        schema="results",
        comment="The posterior summary of one parameter.",
    )
    op.create_table(
        "draw",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("name", sa.Text(), nullable=False, comment="The parameter."),
        sa.Column("chain", sa.SmallInteger(), nullable=False, comment="The chain, from 1."),
        sa.Column(
            "draw", sa.Integer(), nullable=False, comment="The draw within its chain, from 1."
        ),
        sa.Column("value", sa.Double(), nullable=False, comment="The parameter's value."),
        sa.ForeignKeyConstraint(
            ["run_id"], ["results.run.run_id"], name=op.f("draw_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "name", "chain", "draw", name=op.f("draw_pkey")),
        schema="results",
        comment="One posterior draw of one parameter.",
    )
    op.create_table(
        "metric",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "name", sa.Text(), nullable=False, comment="The quantity, with its unit as a suffix."
        ),
        sa.Column("value", sa.Double(), nullable=True, comment="Its value."),
        sa.ForeignKeyConstraint(
            ["run_id"], ["results.run.run_id"], name=op.f("metric_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "name", name=op.f("metric_pkey")),
        schema="results",
        comment="One number that describes a run.",
    )
