"""`gvatlas fit risk` and `gvatlas score`."""

from typing import Annotated

from cyclopts import Parameter

from gvatlas.api import risk
from gvatlas.cli.runs import show
from gvatlas.models.risk.options import RiskOptions, ScoreOptions


def fit(options: Annotated[RiskOptions, Parameter(name="*")]) -> None:
    """Fit forests that rank sales by the risk of recovery in a crime within a year."""
    show(risk.fit_risk(**vars(options)))


def score(options: Annotated[ScoreOptions, Parameter(name="*")]) -> None:
    """Score the sales that a run has not scored yet, and store their reasons."""
    print(risk.score(**vars(options)))
