"""Epanechnikov smoothing of events in space, and of hourly counts in time."""

from collections.abc import Iterable

import numpy as np
from scipy.signal import oaconvolve

from gvatlas.models.diagnostics import Floats
from gvatlas.models.points.catalog import Catalog, totals
from gvatlas.models.points.neighbors import Pairs, near

_CELLS_PER_RADIUS = 8


def disc(pairs: Pairs, radius: float) -> Floats:
    """Return the kernel's density in the plane, for pairs within its radius."""
    return np.asarray(2 / (np.pi * radius**2) * np.maximum(1 - pairs.distance2 / radius**2, 0))


def in_space(events: Catalog, weights: Floats, radius: float, leave_out: int | None) -> Floats:
    """Return the weighted sum of all events' kernels at each event.

    Each kernel sits at the mean of the events in its small cell, so the work for one event is
    bounded however dense they are. Events within `leave_out` seconds do not count.
    """
    side = radius / _CELLS_PER_RADIUS
    _, cell = np.unique(events.x // side + 1j * (events.y // side), return_inverse=True)
    counts = np.bincount(cell)
    x, y = (totals(cell, axis, len(counts)) / counts for axis in (events.x, events.y))
    cells = Catalog(x, y, np.zeros(len(counts), np.int64))
    # Rounded events share few places, and each place is visited once.
    _, first, place = np.unique(events.x + 1j * events.y, return_index=True, return_inverse=True)
    pairs = near(events[first].timeless(), cells, radius)
    smooth = _sum(pairs, totals(cell, weights, len(cells)), radius, len(first))[place]
    if leave_out is not None:
        moved = Catalog(x[cell], y[cell], events.t)
        smooth -= _sum(
            near(events, moved, radius, (-leave_out, leave_out)), weights, radius, len(events)
        )
    return np.maximum(smooth, 0)


def window(hours: float, *, leave_out: int | None = None, past: bool = False) -> Floats:
    """Return the kernel at each whole lag from -hours to hours, with a peak of one.

    Lags of at most `leave_out` hours get no weight. With `past`, nor does any lag below one.
    """
    lag = np.arange(-int(hours), int(hours) + 1)
    kept = lag > 0 if past else np.abs(lag) > (-1 if leave_out is None else leave_out)
    return np.asarray((1 - (lag / hours) ** 2) * kept)


def in_time(hourly: Floats, kernel: Floats) -> Floats:
    """Return, for each hour, the sum of the hourly values weighted by a `window` around it."""
    return np.maximum(oaconvolve(hourly, kernel, mode="same"), 0)


def add_by_target(sums: Floats, pairs: Pairs, values: Floats) -> None:
    """Add a batch's values to their targets' sums."""
    if len(values):
        first, last = pairs.target[0], pairs.target[-1]
        sums[first : last + 1] += np.bincount(pairs.target - first, values)


def _sum(batches: Iterable[Pairs], weights: Floats, radius: float, length: int) -> Floats:
    sums = np.zeros(length)
    for pairs in batches:
        add_by_target(sums, pairs, weights[pairs.source] * disc(pairs, radius))
    return sums
