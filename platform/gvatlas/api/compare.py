"""Datasets of events, side by side."""

from dataclasses import replace

from gvatlas.api import takes
from gvatlas.models.comparison.options import CompareOptions
from gvatlas.runs import Run


@takes(CompareOptions)
def compare(options: CompareOptions) -> Run:
    """Count datasets of events by place, month, weekday and hour, and store the tables."""
    from gvatlas.models.comparison.runner import ComparisonRunner
    from gvatlas.models.registry import execute

    return execute(ComparisonRunner(replace(options, name=options.run_name)))
