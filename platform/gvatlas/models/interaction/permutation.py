"""Shuffling the times among the places, and ranking what was seen among the shuffles."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gvatlas.models.diagnostics import Floats
from gvatlas.models.points.catalog import Ints

Times = NDArray[np.signedinteger]


def shuffles(t: Ints, count: int, random: Generator, *, block: int) -> Iterator[Times]:
    """Yield shuffles of times that count from zero, a row each and at most `block` at once."""
    # Narrow integers double the speed of the loops, and hold 68 years of seconds.
    times = t.astype(np.int32) if t.max() <= np.iinfo(np.int32).max else t
    for done in range(0, count, block):
        rows = np.tile(times, (min(block, count - done), 1))
        yield random.permuted(rows, axis=1, out=rows)


def upper_p(observed: Floats | float, null: Floats) -> Floats:
    """Return the share of all arrangements, the observed one included, that reach its value."""
    return np.asarray((1 + (null >= observed).sum(axis=0)) / (1 + len(null)))


def standardized(values: Floats) -> Floats:
    """Return each row as z-scores among all rows; zero where they all agree.

    The observed arrangement is one of the rows, so that a test of the scores stays exact.
    """
    varies = np.ptp(values, axis=0) > 0
    deviations = values - values.mean(axis=0)
    return np.asarray(deviations / np.where(varies, values.std(axis=0), np.inf))
