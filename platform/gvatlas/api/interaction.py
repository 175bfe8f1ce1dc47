"""The classical tests of space-time interaction."""

from gvatlas.api import takes
from gvatlas.models.interaction.options import InteractionOptions
from gvatlas.runs import Run


@takes(InteractionOptions)
def fit_interaction(options: InteractionOptions) -> Run:
    """Run the Knox, Mantel and space-time K tests on a dataset of events, and store the results."""
    from gvatlas.models.interaction.runner import InteractionRunner
    from gvatlas.models.registry import execute

    return execute(InteractionRunner(options))
