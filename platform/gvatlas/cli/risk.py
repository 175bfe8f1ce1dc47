"""`gvatlas fit risk` and `gvatlas score`."""

import sys
from typing import Annotated

from cyclopts import Parameter

from gvatlas.api import risk
from gvatlas.cli.runs import show
from gvatlas.database import query
from gvatlas.models.risk.options import RiskOptions, ScoreOptions


def fit(options: Annotated[RiskOptions, Parameter(name="*")]) -> None:
    """Fit forests that rank sales by the risk of recovery in a crime within a year."""
    run = risk.fit_risk(**vars(options))
    show(run)
    print()
    comparison = f"""
        SELECT outcome, model, auc::numeric(4, 3), auc_q025::numeric(4, 3), auc_q975::numeric(4, 3),
               average_precision::numeric(4, 3)
        FROM results.risk_comparison WHERE run_id = {run.run_id} ORDER BY outcome, model
    """
    query.write(comparison, sys.stdout, role="analyst", format="table")


def score(options: Annotated[ScoreOptions, Parameter(name="*")]) -> None:
    """Score the sales that a run has not scored yet, and store their reasons."""
    print(risk.score(**vars(options)))
