"""`gvatlas fit hawkes` and `gvatlas simulate shots`."""

from typing import Annotated

from cyclopts import Parameter

from gvatlas.api.hawkes import fit_hawkes
from gvatlas.cli.runs import show
from gvatlas.models.hawkes.options import HawkesOptions


def fit(options: Annotated[HawkesOptions, Parameter(name="*")]) -> None:
    """Fit a Hawkes process, which measures how contagious a dataset's events are."""
    show(fit_hawkes(**vars(options)))
