"""The `results` schema: the run registry, and the tables that every model writes."""

from typing import Any

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Integer,
    SmallInteger,
    Table,
    Text,
    false,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from gvatlas.tables.base import metadata, optional, required

run = Table(
    "run",
    metadata,
    required("run_id", Integer, "The run's key.", Identity(), primary_key=True),
    required("model", Text, "The model that was fitted, such as hawkes."),
    required("name", Text, "The name given with --name, or else that of the input."),
    required("status", Text, "running, succeeded or failed."),
    required("datasets", ARRAY(Text), "The datasets that it read."),
    required("synthetic", Boolean, "Whether any of them is simulated.", server_default=false()),
    required("options", JSONB, "Every option of the command, defaults included."),
    required("seed", Integer, "The random seed."),
    optional("input_fingerprint", Text, "SHA-256 of the values that the model read."),
    required("versions", JSONB, "The versions of gvatlas and of what it ran on."),
    optional("diagnostics", JSONB, "The checks of the fit."),
    optional("finding", Text, "The result in plain words."),
    optional("error", Text, "Why it failed."),
    required("started_at", DateTime(timezone=True), "When it began.", server_default=func.now()),
    optional("finished_at", DateTime(timezone=True), "When it ended."),
    optional(
        "parent_run_id",
        Integer,
        "The main run, if this is a further model that the same command fitted.",
        ForeignKey("results.run.run_id", ondelete="CASCADE"),
    ),
    CheckConstraint("status IN ('running', 'succeeded', 'failed')", name="status"),
    schema="results",
    comment="One fit of one model. Only a run that succeeded has rows in the other tables.",
)


def run_key() -> Column[Any]:
    """Declare the first key column of a table of results."""
    reference = ForeignKey(run.c.run_id, ondelete="CASCADE")
    return required("run_id", Integer, "The run.", reference, primary_key=True)


parameter = Table(
    "parameter",
    metadata,
    run_key(),
    required("name", Text, "The parameter, with its unit as a suffix.", primary_key=True),
    required("mean", Double, "The posterior mean."),
    required("sd", Double, "The posterior standard deviation."),
    required("q025", Double, "The lower end of the central 95% interval."),
    required("q500", Double, "The posterior median."),
    required("q975", Double, "The upper end of the central 95% interval."),
    optional("mcse_mean", Double, "The Monte Carlo standard error of the mean."),
    optional("r_hat", Double, "Rank-normalised split R-hat; under 1.01 when the chains agree."),
    optional("ess_bulk", Double, "The effective sample size for the centre of the posterior."),
    optional("ess_tail", Double, "The effective sample size for its 5% and 95% quantiles."),
    schema="results",
    comment="The posterior summary of one parameter.",
)

draw = Table(
    "draw",
    metadata,
    run_key(),
    required("name", Text, "The parameter.", primary_key=True),
    required("chain", SmallInteger, "The chain, from 1.", primary_key=True),
    required("draw", Integer, "The draw within its chain, from 1.", primary_key=True),
    required("value", Double, "The parameter's value."),
    schema="results",
    comment="One posterior draw of one parameter.",
)

metric = Table(
    "metric",
    metadata,
    run_key(),
    required("name", Text, "The quantity, with its unit as a suffix.", primary_key=True),
    optional("value", Double, "Its value."),
    schema="results",
    comment="One number that describes a run.",
)
