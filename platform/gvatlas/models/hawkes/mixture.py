"""The weights of a sum of fixed intensities, by maximum likelihood."""

import numpy as np
from scipy.optimize import minimize

from gvatlas.models.diagnostics import Floats

_LEAST_SHARE = 1e-9


def fit_shares(
    densities: Floats, weights: Floats | None = None, start: Floats | None = None
) -> tuple[Floats, float]:
    """Return each term's share of the events, and the mean log density that those shares reach.

    Parameters
    ----------
    densities
        A row for each term, which integrates to one, and a column for each event.
    weights
        How much each event counts.
    """
    terms, n = densities.shape
    counts = np.full(n, 1 / n) if weights is None else weights / weights.sum()

    # The Poisson form, whose optimum sums to one with no constraint but the bounds.
    def loss(shares: Floats) -> tuple[float, Floats]:
        mixed = shares @ densities
        return shares.sum() - counts @ np.log(mixed), 1 - densities @ (counts / mixed)

    best = minimize(
        loss,
        np.full(terms, 1 / terms) if start is None else np.maximum(start, 1e-3),
        jac=True,
        method="L-BFGS-B",
        bounds=[(_LEAST_SHARE, None)] * terms,
        options={"ftol": 1e-10, "maxcor": 20},
    )
    return best.x / best.x.sum(), 1 - float(best.fun)
