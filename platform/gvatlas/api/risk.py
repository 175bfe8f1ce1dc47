"""The crime-gun risk model."""

from typing import TYPE_CHECKING

from gvatlas.api import takes
from gvatlas.models.risk.options import RiskOptions, ScoreOptions
from gvatlas.runs import Run

if TYPE_CHECKING:
    from gvatlas.models.risk.scoring import Scored


@takes(RiskOptions)
def fit_risk(options: RiskOptions) -> Run:
    """Fit the forests, test them, and store them with a score for every sale."""
    from gvatlas.models.registry import execute
    from gvatlas.models.risk.runner import RiskRunner

    return execute(RiskRunner(options))


@takes(ScoreOptions)
def score(options: ScoreOptions) -> "Scored":
    """Score the sales that a run has not scored yet, and store their reasons."""
    from gvatlas.models.risk.scoring import score_new_sales

    return score_new_sales(options)
