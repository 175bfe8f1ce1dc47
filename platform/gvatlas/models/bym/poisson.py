"""One tract's Poisson likelihood, integrated over a normal distribution of its log risk."""

import numpy as np
from numba import njit

from gvatlas.models.diagnostics import Floats

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum()) + _NODES**2 / 2


@njit(cache=True)
def integrate(count: Floats, expected: Floats, mean: Floats, variance: Floats) -> Floats:
    """Return three rows: the log integral, and the mean and variance of the normalised product.

    The integrand is N(x; mean, variance) · exp(count · x − expected · eˣ). Gauss–Hermite nodes
    are placed by its mode and curvature, so a count of any size is integrated equally well.
    """
    result = np.empty((3, len(count)))
    for i in range(len(count)):
        y, centre, precision = count[i], mean[i], 1 / variance[i]
        # Newton's method cannot overshoot from above the mode, which both of these bounds are.
        mode = min(centre + y / precision, max(centre, np.log((y + 0.5) / expected[i])))
        step = rate = np.inf
        while abs(step) > 1e-7:
            rate = expected[i] * np.exp(min(mode, 50.0))
            step = (y - rate - precision * (mode - centre)) / (rate + precision)
            mode += step
        rate = expected[i] * np.exp(mode)
        width, slope = (rate + precision) ** -0.5, y - precision * (mode - centre)
        total = first = second = 0.0
        for k in range(len(_NODES)):
            x = width * _NODES[k]
            mass = np.exp(
                _LOG_WEIGHTS[k] + slope * x - rate * (np.exp(x) - 1) - precision * x * x / 2
            )
            total, first, second = total + mass, first + mass * x, second + mass * x * x
        peak = y * mode - rate - precision * (mode - centre) ** 2 / 2
        result[0, i] = peak + np.log(total * width * precision**0.5)
        result[1, i] = mode + first / total
        result[2, i] = second / total - (first / total) ** 2
    return result
