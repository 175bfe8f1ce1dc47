"""Synthetic counts on a map, drawn from the model with a known truth."""

import numpy as np
import polars as pl

from gvatlas.errors import InputError
from gvatlas.models.bym.cholesky import Field
from gvatlas.models.bym.graph import Graph
from gvatlas.models.bym.options import SimulateTractsOptions
from gvatlas.models.diagnostics import Floats

# Each covariate's median, and the standard deviation of its logarithm.
COVARIATES = {
    "outlet_density": (0.2, 0.8),
    "drug_density": (0.5, 1.0),
    "young_male_share": (7, 0.3),
}
_MOST_EVENTS = 1e9


def true_slopes(options: SimulateTractsOptions) -> dict[str, float]:
    """Return each covariate's slope."""
    slopes = options.outlet_slope, options.drug_slope, options.young_male_slope
    return dict(zip(COVARIATES, slopes, strict=True))


def simulate(graph: Graph, population: Floats, options: SimulateTractsOptions) -> pl.DataFrame:
    """Return each tract's population, covariates, count of events and true relative risk.

    A population is made up where none at all is known. The covariates are log-normal and partly
    spatial. The true risk is relative to the overall simulated rate, as a fit's is.
    """
    random = np.random.default_rng(options.seed)
    if np.isnan(population).all():
        population = np.round(4000 * random.lognormal(0, 0.4, graph.size))
    peopled = population > 0
    if peopled.sum() < 4:
        raise InputError("The map needs at least four tracts with a population.")
    smooth = Field(graph.scaled_structure, graph.groups).draw(len(COVARIATES) + 1, random)
    rough = random.standard_normal(smooth.shape)
    values = (smooth + rough)[:, 1:]
    values = (values - values[peopled].mean(axis=0)) / values[peopled].std(axis=0, ddof=1)
    effect = np.sqrt(options.rho) * smooth[:, 0] + np.sqrt(1 - options.rho) * rough[:, 0]
    risk = np.exp(values @ list(true_slopes(options).values()) + options.sigma * effect)
    share = np.where(peopled, population, 0) / population[peopled].sum()
    mean = options.events * peopled.sum() * share * risk / (share @ risk)
    if not mean.max() < _MOST_EVENTS:
        raise InputError("These slopes and --events give a tract more than a billion events.")
    events = random.poisson(mean)
    if not events.any():
        raise InputError("No event was drawn. Raise --events.")
    columns = zip(COVARIATES.items(), values.T, strict=True)
    return pl.DataFrame(
        {
            "population": population,
            "events": events,
            **{name: median * np.exp(sd * z) for (name, (median, sd)), z in columns},
            "true_risk": risk / (share @ risk) * mean.sum() / events.sum(),
        }
    ).fill_nan(None)
