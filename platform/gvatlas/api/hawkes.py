"""The Hawkes model, and synthetic gunshots."""

from typing import TYPE_CHECKING

from gvatlas.api import takes
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.runs import Run

if TYPE_CHECKING:
    pass


@takes(HawkesOptions)
def fit_hawkes(options: HawkesOptions) -> Run:
    """Fit a Hawkes process to a dataset of events, and store the results."""
    from gvatlas.models.hawkes.runner import HawkesRunner
    from gvatlas.models.registry import execute

    return execute(HawkesRunner(options))
