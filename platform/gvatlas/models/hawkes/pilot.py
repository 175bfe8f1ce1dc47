"""The pilot fit, by maximum likelihood: it fixes the background, and starts the sampler."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize

from gvatlas.models.diagnostics import Floats
from gvatlas.models.hawkes.background import Terms
from gvatlas.models.hawkes.kernel import Kernel
from gvatlas.models.hawkes.mixture import fit_shares
from gvatlas.models.hawkes.smoothing import add_by_target
from gvatlas.models.hawkes.study import Study
from gvatlas.models.points.neighbors import earlier

_LEAST_SCALES = (10.0, 10.0)  # metres and seconds


@dataclass(frozen=True)
class Pilot:
    """The best weights of the background's terms and of contagion, for one kernel."""

    sigma: float
    timescale: float
    theta: float
    log_likelihood: float
    shares: Floats
    """Each term's share of the events, with contagion last."""
    background: Floats
    """The background intensity at each event, scaled so that it integrates to their number."""
    background_probability: Floats


def survey(study: Study, terms: Terms) -> list[Pilot]:
    """Return the fits on a coarse grid of scales, best first.

    The likelihood can have several modes, and with no contagion it is nearly flat.
    """
    sigmas = np.geomspace(40, 0.6 * study.max_sigma, 3)
    timescales = np.geomspace(60, 0.6 * study.max_timescale, 5)
    fits: list[Pilot] = []
    for sigma, timescale in itertools.product(sigmas, timescales):
        fits.append(at_scales(study, terms, sigma, timescale, fits[-1].shares if fits else None))
    return sorted(fits, key=lambda fit: -fit.log_likelihood)


def is_plausible(fit: Pilot, best: Pilot) -> bool:
    """Return whether the posterior could reach a fit, given the best one on the same terms."""
    return fit.log_likelihood > best.log_likelihood - 8


def climb(study: Study, terms: Terms, start: Pilot) -> Pilot:
    """Return the fit at the mode nearest to a start."""
    fits = [start]

    def loss(log_scales: Floats) -> float:
        sigma, timescale = np.exp(log_scales)
        fits.append(at_scales(study, terms, sigma, timescale, fits[-1].shares))
        return -fits[-1].log_likelihood

    low, high = np.log(_LEAST_SCALES), np.log([study.max_sigma, study.max_timescale])
    first = np.log([start.sigma, start.timescale])
    minimize(
        loss,
        first,
        method="COBYQA",
        bounds=Bounds(low, high),
        options={"initial_tr_radius": 0.5, "final_tr_radius": 0.03, "maxfev": 40},
    )
    return max(fits, key=lambda fit: fit.log_likelihood)


def at_scales(
    study: Study, terms: Terms, sigma: float, timescale: float, start: Floats | None = None
) -> Pilot:
    """Return the best weights for a kernel with these scales."""
    events, precision = study.events, study.precision
    kernel = Kernel(sigma, timescale, precision)
    excitation = np.zeros(len(events))
    # The pilot needs only the bulk of the kernel. `pruning` makes the cut that is checked.
    reach = 4.5 * np.sqrt(sigma**2 + max(precision.variance))
    for pairs in earlier(events, reach, 10 * timescale + precision.tick):
        add_by_target(excitation, pairs, kernel.density(pairs))
    seen = study.offspring_seen(sigma, timescale)
    densities = np.stack([*terms.densities.values(), excitation / seen])
    shares, mean_log_density = fit_shares(densities, start=start)
    background = shares[:-1] @ densities[:-1]
    return Pilot(
        sigma,
        timescale,
        theta=shares[-1] * len(events) / seen,
        log_likelihood=mean_log_density * len(events),
        shares=shares,
        background=background * len(events) / shares[:-1].sum(),
        background_probability=background / (shares @ densities),
    )
