"""`gvatlas fit bym` and `gvatlas simulate tracts`."""

import shlex
from typing import Annotated

from cyclopts import Parameter

from gvatlas.api.bym import fit_bym, simulate_tracts
from gvatlas.cli.runs import show
from gvatlas.models.bym.options import BymOptions, SimulateTractsOptions


def fit(options: Annotated[BymOptions, Parameter(name="*")]) -> None:
    """Fit a Besag–York–Mollié model, which smooths risks and relates them to covariates."""
    show(fit_bym(**vars(options)))


def simulate(options: Annotated[SimulateTractsOptions | None, Parameter(name="*")] = None) -> None:
    """Write a synthetic tracts dataset with known slopes and risks."""
    made = simulate_tracts(**vars(options or SimulateTractsOptions()))
    slopes = ", ".join(f"{name} {slope:g}" for name, slope in made.slopes.items())
    logs = " ".join(f"--log {name}" for name in made.slopes)
    print(f"Synthetic dataset {made.dataset}: {made.events:,} events in {made.tracts:,} tracts.")
    print(f"True slopes: {slopes}. The measure true_risk holds each tract's relative risk.")
    print(
        f"To fit it: gvatlas fit bym --tracts {shlex.quote(made.dataset)} --outcome events {logs}"
    )
