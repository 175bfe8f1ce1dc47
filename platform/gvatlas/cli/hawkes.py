"""`gvatlas fit hawkes` and `gvatlas simulate shots`."""

from typing import Annotated

from cyclopts import Parameter

from gvatlas.api.hawkes import fit_hawkes, simulate_shots
from gvatlas.cli.runs import show
from gvatlas.models.hawkes.options import HawkesOptions, ShotsOptions


def fit(options: Annotated[HawkesOptions, Parameter(name="*")]) -> None:
    """Fit a Hawkes process, which measures how contagious a dataset's events are."""
    show(fit_hawkes(**vars(options)))


def simulate(options: Annotated[ShotsOptions, Parameter(name="*")]) -> None:
    """Simulate a synthetic city's gunshots, with a known amount of contagion."""
    shots = simulate_shots(**vars(options))
    places = " and ".join(str(place) for place in (options.out, options.dataset) if place)
    print(
        f"{len(shots):,} synthetic shots are in {places}. The truth: theta {options.theta:g}, "
        f"sigma {options.sigma_m:g} m, time scale {options.timescale_minutes:g} minutes."
    )
