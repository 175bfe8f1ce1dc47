"""Sampling hawkes.stan on a pruned set of pairs, widened until its error bound holds."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from gvatlas.errors import FitError
from gvatlas.models import stan
from gvatlas.models.diagnostics import Draws, Floats
from gvatlas.models.hawkes.catalog import MINUTE
from gvatlas.models.hawkes.pilot import Pilot
from gvatlas.models.hawkes.pruning import Cut, Sample, prune
from gvatlas.models.hawkes.study import Study
from gvatlas.progress import log, waiting

PROGRAM = Path(__file__).with_name("hawkes.stan")

_THETA_KNEE = 0.003
_ATTEMPTS = 4
_MARGIN = 4  # a cut aims this far below the tolerance


@dataclass(frozen=True)
class Fit:
    """The posterior, with the cut on which it was sampled and that cut's error bound by draw."""

    posterior: stan.Posterior
    sample: Sample
    cut: Cut
    error_bound: Floats


def tolerance(n_events: int) -> float:
    """Return the most by which pruning may lower the log-likelihood, averaged over the draws.

    That average also bounds, to first order, how far pruning moves any posterior probability.
    """
    return min(1e-6 * n_events, 0.01)


def sample_posterior(
    study: Study, pilot: Pilot, *, paper_prior: bool, draws: int, seed: int
) -> Fit:
    """Find the mode near the pilot fit, and run NUTS from there."""
    allowed = tolerance(len(study.events))

    def cut_for(sample: Sample) -> Cut:
        return prune(study, pilot.background, sample, allowed / _MARGIN)

    def data(cut: Cut, center: Floats, spread: Floats) -> dict[str, Any]:
        guess = {"center": center, "spread": spread, "paper_prior": paper_prior}
        return stan_data(study, pilot.background, cut) | guess

    sample, center = _around(pilot), _unconstrained(study, pilot)
    for _ in range(_ATTEMPTS):
        cut = cut_for(sample)
        normal = stan.laplace(
            PROGRAM, data(cut, center, np.eye(4)), seed=seed, inits={"z": np.zeros(4)}
        )
        sample, center = _flatten(normal), normal["unconstrained"].mean(axis=0)
        # The mode needs far less accuracy than the posterior.
        if np.median(cut.error_bound(study, sample)) < 1:
            break
    spread = np.linalg.cholesky(np.cov(normal["unconstrained"].T))

    for attempt in range(_ATTEMPTS):
        cut = prune(study, pilot.background, sample, allowed / _MARGIN ** (attempt + 1))
        with waiting(f"Sampling the posterior, on {len(cut.pairs.lag):,} pairs of events"):
            posterior = stan.sample(
                PROGRAM,
                data(cut, center, spread),
                report=_reported,
                seed=seed,
                warmup=150,
                draws=draws,
                min_ess=min(400, draws),
                inits=2,
                metric="dense_e",
            )
        sample = _flatten(posterior.variables)
        bound = cut.error_bound(study, sample)
        if bound.mean() <= allowed:
            return Fit(posterior, sample, cut, bound)
        log.info("The pruning error may reach %.2g, over %.2g; widening", bound.mean(), allowed)
    raise FitError(f"The pruning error may reach {bound.mean():.2g}, over {allowed:.2g}.")


def stan_data(study: Study, background: Floats, cut: Cut) -> dict[str, Any]:
    """Return the data of hawkes.stan, but for the prior and the pilot's guess."""
    pairs = cut.pairs
    children, first_pair = np.unique(pairs.target, return_index=True)
    edge_lag, edge_sign = study.edges(cut.grid.lags[-1])
    return {
        "n_events": len(study.events),
        "n_children": len(children),
        "n_pairs": len(pairs.lag),
        "first_pair": np.r_[first_pair, len(pairs.lag)] + 1,
        "background": background[children],
        "dx2": pairs.dx2,
        "dy2": pairs.dy2,
        "lag": pairs.lag,
        "tick": study.precision.tick,
        "rounding_variance": list(study.precision.variance),
        "n_edges": len(edge_lag),
        "edge_lag": edge_lag,
        "edge_sign": edge_sign,
        "n_rings": len(study.ring_loss),
        "ring_radius": study.area.radius,
        "ring_loss": study.ring_loss,
        "max_sigma": study.max_sigma,
        "max_timescale": study.max_timescale,
        "theta_knee": _THETA_KNEE,
    }


def _around(pilot: Pilot) -> Sample:
    """Return the pilot's values with a margin, as the one draw for a first cut."""
    values = 1, max(pilot.theta, _THETA_KNEE), 1.3 * pilot.sigma, 1.5 * pilot.timescale
    return Sample(*np.array(values)[:, None])


def _unconstrained(study: Study, pilot: Pilot) -> Floats:
    knees = max(pilot.theta / _THETA_KNEE, 0.1)
    scales = np.minimum([pilot.sigma / study.max_sigma, pilot.timescale / study.max_timescale], 0.9)
    m0 = max(pilot.shares[:-1].sum(), 0.01)
    return np.r_[np.log(m0), knees + np.log(-np.expm1(-knees)), logit(scales)]


def _flatten(variables: stan.Variables) -> Sample:
    return Sample(*(variables[field.name].ravel() for field in fields(Sample)))


def _reported(variables: stan.Variables) -> Draws:
    return {
        "theta": variables["theta"],
        "m0": variables["m0"],
        "sigma_m": variables["sigma"],
        "timescale_minutes": variables["timescale"] / MINUTE,
    }
