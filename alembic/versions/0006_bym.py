"""The BYM model's tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    """Apply the revision."""
    op.create_table(
        "bym_model",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("model", sa.Text(), nullable=False, comment="I, II, III or IV, as in the paper."),
        sa.Column(
            "effects",
            sa.Text(),
            nullable=False,
            comment="Its random effects: none, unstructured, spatial or both.",
        ),
        sa.Column(
            "prior",
            sa.Text(),
            nullable=True,
            comment="Their prior: BYM2, or Gamma(shape, rate) on each precision.",
        ),
        sa.Column("method", sa.Text(), nullable=False, comment="nuts or laplace."),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("bym_model_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("bym_model_pkey")),
        schema="results",
        comment="Which model a BYM run fitted.",
    )
    op.create_table(
        "coefficient",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("measure", sa.Text(), nullable=False, comment="The covariate."),
        sa.Column(
            "logged", sa.Boolean(), nullable=False, comment="Whether its logarithm was taken."
        ),
        sa.Column(
            "zeros",
            sa.Integer(),
            nullable=False,
            comment="The fitted tracts in which that logarithm met a zero.",
        ),
        sa.Column(
            "covariate_mean",
            sa.Double(),
            nullable=False,
            comment="Its mean over the fitted tracts, after any logarithm.",
        ),
        sa.Column(
            "covariate_sd", sa.Double(), nullable=False, comment="Its standard deviation there."
        ),
        sa.Column(
            "mean",
            sa.Double(),
            nullable=False,
            comment="The slope's posterior mean; per SD unless --no-standardize.",
        ),
        sa.Column(
            "sd", sa.Double(), nullable=False, comment="The slope's posterior standard deviation."
        ),
        sa.Column(
            "q025",
            sa.Double(),
            nullable=False,
            comment="The lower end of the slope's central 95% interval.",
        ),
        sa.Column("q500", sa.Double(), nullable=False, comment="The slope's posterior median."),
        sa.Column(
            "q975",
            sa.Double(),
            nullable=False,
            comment="The upper end of the slope's central 95% interval.",
        ),
        sa.Column(
            "mcse_mean",
            sa.Double(),
            nullable=False,
            comment="The Monte Carlo standard error of the mean.",
        ),
        sa.Column(
            "relative_risk",
            sa.Double(),
            nullable=False,
            comment="The median factor on risk of one SD more of the covariate.",
        ),
        sa.Column(
            "relative_risk_q025",
            sa.Double(),
            nullable=False,
            comment="The lower end of that factor's 95% interval.",
        ),
        sa.Column(
            "relative_risk_q975",
            sa.Double(),
            nullable=False,
            comment="The upper end of that factor's 95% interval.",
        ),
        sa.Column(
            "nonspatial_mean",
            sa.Double(),
            nullable=True,
            comment="The slope's posterior mean without the spatial effect.",
        ),
        sa.Column(
            "nonspatial_q025",
            sa.Double(),
            nullable=True,
            comment="The slope's 2.5% quantile without the spatial effect.",
        ),
        sa.Column(
            "nonspatial_q975",
            sa.Double(),
            nullable=True,
            comment="The slope's 97.5% quantile without the spatial effect.",
        ),
        sa.Column(
            "shifted_mean",
            sa.Double(),
            nullable=True,
            comment="The slope's posterior mean under the second rule for zeros.",
        ),
        sa.Column(
            "shifted_q025",
            sa.Double(),
            nullable=True,
            comment="The slope's 2.5% quantile under the second rule for zeros.",
        ),
        sa.Column(
            "shifted_q975",
            sa.Double(),
            nullable=True,
            comment="The slope's 97.5% quantile under the second rule for zeros.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("coefficient_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "measure", name=op.f("coefficient_pkey")),
        schema="results",
        comment="One covariate of a BYM run.",
    )
    op.create_table(
        "covariate_selection",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("group_name", sa.Text(), nullable=False, comment="The name given with --group."),
        sa.Column(
            "component",
            sa.SmallInteger(),
            nullable=False,
            comment="The principal component, from 1.",
        ),
        sa.Column("measure", sa.Text(), nullable=False, comment="A measure of the group."),
        sa.Column(
            "eigenvalue",
            sa.Double(),
            nullable=False,
            comment="The component's eigenvalue in the correlation matrix.",
        ),
        sa.Column(
            "loading",
            sa.Double(),
            nullable=False,
            comment="The measure's correlation with the component.",
        ),
        sa.Column(
            "selected",
            sa.Boolean(),
            nullable=False,
            comment="Whether this component put the measure into the model.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("covariate_selection_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "run_id", "group_name", "component", "measure", name=op.f("covariate_selection_pkey")
        ),
        schema="results",
        comment="One loading in the principal components of a group of covariates.",
    )
    op.create_table(
        "tract_risk",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("geoid", sa.Text(), nullable=False, comment="The tract."),
        sa.Column(
            "status",
            sa.Text(),
            nullable=False,
            comment="fitted, or why the tract is outside the likelihood.",
        ),
        sa.Column("island", sa.Boolean(), nullable=False, comment="Whether it has no neighbour."),
        sa.Column("observed", sa.Double(), nullable=True, comment="Its count."),
        sa.Column(
            "expected",
            sa.Double(),
            nullable=True,
            comment="The overall rate times its population, or the --expected value.",
        ),
        sa.Column(
            "sir",
            sa.Double(),
            nullable=True,
            comment="The standardised incidence ratio: observed over expected.",
        ),
        sa.Column(
            "relative_risk",
            sa.Double(),
            nullable=True,
            comment="The posterior mean; null if a covariate is unknown.",
        ),
        sa.Column(
            "sd",
            sa.Double(),
            nullable=True,
            comment="The relative risk's posterior standard deviation.",
        ),
        sa.Column(
            "q025", sa.Double(), nullable=True, comment="The lower end of its central 95% interval."
        ),
        sa.Column("q500", sa.Double(), nullable=True, comment="Its posterior median."),
        sa.Column(
            "q975", sa.Double(), nullable=True, comment="The upper end of its central 95% interval."
        ),
        sa.Column(
            "exceedance_probability",
            sa.Double(),
            nullable=True,
            comment="The probability that it is above --threshold.",
        ),
        sa.Column(
            "log_risk",
            sa.Double(),
            nullable=True,
            comment="The mean log relative risk: the intercept plus three effects.",
        ),
        sa.Column(
            "covariate_effect",
            sa.Double(),
            nullable=True,
            comment="The covariates' part; tract_effect has each one's.",
        ),
        sa.Column(
            "spatial_effect",
            sa.Double(),
            nullable=False,
            comment="The part that it shares with its neighbours.",
        ),
        sa.Column(
            "unstructured_effect", sa.Double(), nullable=True, comment="The part that is its own."
        ),
        sa.Column(
            "residual",
            sa.Double(),
            nullable=True,
            comment="Observed less expected times relative_risk, if it was fitted.",
        ),
        sa.Column(
            "reliable",
            sa.Boolean(),
            nullable=False,
            comment="Whether it was fitted and sd is under 30% of relative_risk.",
        ),
        sa.Column(
            "feature_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="Its key in its gis layer.",
        ),
        sa.UniqueConstraint("feature_id", name=op.f("tract_risk_feature_id_key")),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("tract_risk_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "geoid", name=op.f("tract_risk_pkey")),
        schema="results",
        comment="One tract's crude and smoothed risk in a BYM run.",
    )
    op.create_table(
        "tract_effect",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("geoid", sa.Text(), nullable=False, comment="The tract."),
        sa.Column("measure", sa.Text(), nullable=False, comment="The covariate."),
        sa.Column(
            "effect",
            sa.Double(),
            nullable=False,
            comment="The posterior mean of its value times its slope.",
        ),
        sa.Column(
            "feature_id",
            sa.Integer(),
            sa.Identity(),
            nullable=False,
            comment="Its key in its gis layer.",
        ),
        sa.UniqueConstraint("feature_id", name=op.f("tract_effect_feature_id_key")),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("tract_effect_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "geoid", "measure", name=op.f("tract_effect_pkey")),
        schema="results",
        comment="One covariate's part of one tract's log relative risk.",
    )
    op.create_table(
        "tract_draw",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("geoid", sa.Text(), nullable=False, comment="The tract."),
        sa.Column(
            "draws",
            postgresql.ARRAY(sa.REAL()),
            nullable=False,
            comment="Relative risks. One position is one draw of the whole map.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["results.run.run_id"],
            name=op.f("tract_draw_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "geoid", name=op.f("tract_draw_pkey")),
        schema="results",
        comment="Posterior draws of one tract's relative risk, which results.group_risk combines.",
    )
    # Random numbers do not compress, and trying to would take most of the time of writing them.
    op.execute("ALTER TABLE results.tract_draw ALTER draws SET STORAGE EXTERNAL")
