"""How alike two sources' counts are."""

import numpy as np
from numpy.random import Generator

from gvatlas.models.diagnostics import Floats
from gvatlas.models.points.catalog import Ints

_RELABELLINGS = 20
_BOOTSTRAPS = 1000
_HARMONICS = 3  # detail finer than eight hours is mostly noise, or a heap at midnight
_STEPS = 10  # to an hour, in the search for the lag


def correlation(first: Floats | Ints, second: Floats | Ints) -> float:
    """Return Pearson's correlation; NaN with under three values, or if either side is flat."""
    if len(first) < 3 or not np.ptp(first) or not np.ptp(second):
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def overlap(first: Ints, second: Ints) -> float:
    """Return the share of either's events that need not move for the two maps to agree."""
    return float(np.minimum(first / first.sum(), second / second.sum()).sum())


def overlap_by_chance(first: Ints, second: Ints, random: Generator) -> float:
    """Return the mean overlap when the same events are dealt at random between the sources.

    Two samples of one map overlap less the fewer their events, so this is the fair ceiling.
    """
    both = first + second
    deals = random.multivariate_hypergeometric(both, first.sum(), _RELABELLINGS)
    return float(np.mean([overlap(deal, both - deal) for deal in deals]))


def lag(first: Ints, second: Ints, random: Generator) -> tuple[float, float, float]:
    """Return how many hours the second daily profile runs behind the first, with a 95% interval.

    The lag is the turn of the clock that best aligns the profiles. It is NaN if either is flat.
    """
    if not np.ptp(first) or not np.ptp(second):
        return np.nan, np.nan, np.nan
    best = float(_best_turn(first, second))
    resampled = (random.multinomial(n.sum(), n / n.sum(), _BOOTSTRAPS) for n in (first, second))
    low, high = np.quantile(_wrapped(_best_turn(*resampled) - best), [0.025, 0.975])
    return round(best, 1), round(best + float(low), 1), round(best + float(high), 1)


def _best_turn(first: Ints, second: Ints) -> Floats:
    # Padding the spectrum interpolates the circular cross-correlation between whole hours.
    spectrum = np.fft.rfft(first).conj() * np.fft.rfft(second)
    agreement = np.fft.irfft(spectrum[..., : _HARMONICS + 1], 24 * _STEPS)
    return _wrapped(agreement.argmax(axis=-1) / _STEPS)


def _wrapped(hours: Floats) -> Floats:
    return np.asarray(12 - (12 - hours) % 24)
