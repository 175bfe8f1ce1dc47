"""`gvatlas compare`."""

from typing import Annotated

from cyclopts import Parameter

from gvatlas.api.compare import compare as compare_datasets
from gvatlas.cli.runs import show
from gvatlas.models.comparison.options import CompareOptions


def compare(options: Annotated[CompareOptions, Parameter(name="*")]) -> None:
    """Set datasets of events side by side, by place, month, weekday and hour."""
    show(compare_datasets(**vars(options)))
