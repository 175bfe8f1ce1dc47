"""Mantel's test: the correlation, over all pairs, of nearness in space with nearness in time."""

from dataclasses import dataclass

import numba
import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from numpy.typing import NDArray

from gvatlas.models.diagnostics import Floats
from gvatlas.models.interaction.pattern import Pattern
from gvatlas.models.interaction.permutation import shuffles, upper_p
from gvatlas.models.points.catalog import Ints

_BLOCK = 125  # shuffles that share one pass over the distances, and fit the processor's cache

Places = tuple[Floats, Floats, Floats]
Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Mantel:
    """The correlation and its one-sided p-value; NaN if all distances or all lags are equal."""

    correlation: float
    p_value: float
    events: int


def mantel(
    pattern: Pattern, metres: float, seconds: float, permutations: int, random: Generator
) -> Mantel:
    """Correlate 1 / (distance + metres) with 1 / (lag + seconds). No matrix of pairs is kept."""
    events, t = pattern.events, pattern.events.t
    places = events.x, events.y, pattern.scale
    pairs = len(t) * (len(t) - 1) / 2
    a, b, aa, bb, ab = _sums(places, t, metres, seconds) / pairs
    if aa - a * a <= 1e-12 * aa or bb - b * b <= 1e-12 * bb:
        return Mantel(np.nan, np.nan, len(t))
    correlation = (ab - a * b) / np.sqrt((aa - a * a) * (bb - b * b))
    # Shuffling moves only the cross product. The observed one goes through the same single
    # precision arithmetic, so that a shuffle which changes nothing ties with it. In this unit, a
    # product of four lags neither overflows nor vanishes.
    unit = np.sqrt(seconds * (seconds + t.max()))
    blocks = (
        (np.r_[t[None], rows] / unit).astype(np.float32)
        for rows in shuffles(t, permutations, random, block=_BLOCK)
    )
    products = Parallel(n_jobs=-1, prefer="threads")(
        delayed(_cross_products)(places, metres, a, times, np.float32(seconds / unit))
        for times in blocks
    )
    null = np.concatenate([block[1:] for block in products])
    return Mantel(float(correlation), float(upper_p(products[0][0], null)), len(t))


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _fill_nearness(row: Floats | Singles, places: Places, i: int, metres: float) -> None:
    """Write event i's nearness in space to each event before it."""
    x, y, scale = places
    east, north, own = x[i], y[i], scale[i]
    for j in range(i):
        distance2 = ((east - x[j]) ** 2 + (north - y[j]) ** 2) * own * scale[j]
        row[j] = 1 / (np.sqrt(distance2) + metres)


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _sums(places: Places, t: Ints, metres: float, seconds: float) -> Floats:
    sums, times, row = np.zeros(5), t.astype(np.float64), np.empty(len(t))
    for i in range(len(t)):
        _fill_nearness(row, places, i, metres)
        a = b = aa = bb = ab = 0.0
        for j in range(i):
            space, time = row[j], 1 / (abs(times[i] - times[j]) + seconds)
            a, b = a + space, b + time
            aa, bb, ab = aa + space * space, bb + time * time, ab + space * time
        sums += np.array((a, b, aa, bb, ab))
    return sums


@numba.njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
def _cross_products(
    places: Places, metres: float, mean: float, times: Singles, offset: np.float32
) -> Floats:
    """Return, for each row of times, Σ (nearness in space − its mean) × nearness in time."""
    products, n = np.zeros(len(times)), times.shape[1]
    space = np.empty((4, n), np.float32)
    # Division is the slow step, so four events' fractions go over one denominator.
    for last in range(n - 1, 0, -4):
        four = np.maximum(last - np.arange(4), 0)
        for k, i in enumerate(four):
            _fill_nearness(space[k], places, i, metres)
            space[k, :i] -= np.float32(mean)
            space[k, i:last] = 0
        s0, s1, s2, s3 = space[0], space[1], space[2], space[3]
        for p in range(len(times)):
            t, total = times[p], np.float32(0)
            t0, t1, t2, t3 = t[four[0]], t[four[1]], t[four[2]], t[four[3]]
            for j in range(last):
                d0, d1 = abs(t0 - t[j]) + offset, abs(t1 - t[j]) + offset
                d2, d3 = abs(t2 - t[j]) + offset, abs(t3 - t[j]) + offset
                first, second = s0[j] * d1 + s1[j] * d0, s2[j] * d3 + s3[j] * d2
                total += (first * (d2 * d3) + second * (d0 * d1)) / ((d0 * d1) * (d2 * d3))
            products[p] += total
    return products
