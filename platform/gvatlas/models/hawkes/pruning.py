"""Choosing the pairs of events that can matter, and bounding the error of leaving out the rest.

Leaving pairs out lowers the log-likelihood by at most the sum, over those pairs, of
theta * kernel / (m0 * background at the later event), since log(1 + x) <= x. The pairs are
tallied in cells of distance and lag. The kernel is highest at a cell's near corner, so a sum over
cells bounds the error at any draw without another look at the pairs.
"""

import math
from dataclasses import astuple, dataclass

import numpy as np

from gvatlas.errors import FitError
from gvatlas.models.diagnostics import Floats
from gvatlas.models.hawkes.kernel import Kernel
from gvatlas.models.hawkes.study import Study
from gvatlas.models.points.catalog import Flags, Ints, totals
from gvatlas.models.points.neighbors import Pairs, earlier

MAX_PAIRS = 5_000_000
_CELLS = 128


@dataclass(frozen=True)
class Sample:
    """Draws of the four parameters, each a flat array."""

    m0: Floats
    theta: Floats
    sigma: Floats
    timescale: Floats

    @property
    def means(self) -> list[float]:
        """The four means."""
        return [float(draws.mean()) for draws in vars(self).values()]

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(*np.hstack([astuple(self), astuple(other)]))

    def kernel(self, study: Study) -> Kernel:
        """Return the kernel, with a row for each draw."""
        return Kernel(self.sigma[:, None], self.timescale[:, None], study.precision)


@dataclass(frozen=True)
class Grid:
    """Cells of distance and lag. The last row and column hold all that lies beyond the others."""

    radius: float
    lag_ticks: int
    tick: int

    @property
    def distances(self) -> Floats:
        """The least distance in each row."""
        return np.linspace(0, self.radius, _CELLS + 1)

    @property
    def lags(self) -> Ints:
        """The least lag in each column. The columns widen, so that short kernels are resolved."""
        return (
            np.ceil(np.linspace(0, 1, _CELLS + 1) ** 2 * self.lag_ticks).astype(np.int64)
            * self.tick
        )

    def cell(self, pairs: Pairs) -> Ints:
        """Return the number of each pair's cell, counting along the rows."""
        row = (np.sqrt(pairs.distance2) * (_CELLS / self.radius)).astype(np.int64)
        column = (np.sqrt(pairs.lag / (self.lag_ticks * self.tick)) * _CELLS).astype(np.int64)
        return row * (_CELLS + 1) + column


@dataclass(frozen=True)
class Cut:
    """The kept pairs, and the sum of 1 / background over the dropped pairs of each cell."""

    pairs: Pairs
    grid: Grid
    dropped: Floats

    def error_bound(self, study: Study, sample: Sample) -> Floats:
        """Return, for each draw, the most by which pruning lowers its log-likelihood."""
        by_distance, by_lag = _corners(study, self.grid, sample)
        return np.asarray(((by_distance @ self.dropped) * by_lag).sum(axis=1))


def prune(study: Study, background: Floats, sample: Sample, error: float) -> Cut:
    """Drop as many pairs as keeps the error bound, averaged over the draws, within `error`."""
    events, shape = study.events, (_CELLS + 1, _CELLS + 1)
    # No event has more earlier events than its row number, wherever and whenever they lie.
    every_pair = float(np.arange(len(events)) @ (1 / background))
    grid = _grid(study, sample, error / 10 / every_pair)
    weight, count = np.zeros((2, shape[0] * shape[1]))
    for pairs in earlier(events, grid.radius, grid.lags[-1]):
        cell = grid.cell(pairs)
        weight += totals(cell, 1 / background[pairs.target], weight.size)
        count += np.bincount(cell, minlength=count.size)
    weight, count = weight.reshape(shape), count.reshape(shape)
    weight[-1, 0] = weight[0, -1] = every_pair

    by_distance, by_lag = _corners(study, grid, sample)
    cost = weight * (by_distance.T @ by_lag) / len(by_lag)
    keep = _worth_keeping(cost, count, error)
    if (kept := int(count[keep].sum())) > MAX_PAIRS:
        raise FitError(
            f"{kept:,} pairs of events are near enough to matter, over the limit of {MAX_PAIRS:,}. "
            "Fit a shorter period, exclude bursts, or lower --max-timescale-minutes."
        )
    rows, columns = np.nonzero(keep)
    radius = grid.distances[rows.max(initial=0) + 1] * (1 + 1e-9)
    batches = earlier(events, radius, grid.lags[columns.max(initial=0) + 1])
    pairs = Pairs.join([batch.take(keep.ravel()[grid.cell(batch)]) for batch in batches])
    return Cut(pairs, grid, np.where(keep, 0, weight))


def _grid(study: Study, sample: Sample, negligible: float) -> Grid:
    """Return a grid beyond which every draw's term is negligible."""
    kernel, tick = sample.kernel(study), study.precision.tick
    peak = (kernel.in_space(0, 0) * kernel.in_time(np.zeros(1, np.int64)))[:, 0]
    folds = np.log(np.maximum(sample.theta / sample.m0 * peak / negligible, math.e))
    radius = np.sqrt(2 * folds * (sample.sigma**2 + max(study.precision.variance))).max()
    return Grid(float(radius), int((folds * sample.timescale).max() / tick) + 2, tick)


def _corners(study: Study, grid: Grid, sample: Sample) -> tuple[Floats, Floats]:
    """Return the two factors of theta / m0 * kernel at the cells' near corners, by draw."""
    kernel = sample.kernel(study)
    strength = (sample.theta / sample.m0)[:, None]
    return strength * kernel.in_space_at_most(grid.distances), kernel.in_time(grid.lags)


def _worth_keeping(cost: Floats, count: Floats, error: float) -> Flags:
    """Drop the cells that cost least for each pair, until the error is spent."""
    price = cost / np.maximum(count, 1)
    price[-1, :] = price[:, -1] = -1
    order = np.argsort(price, axis=None, kind="stable")
    keep = np.empty(cost.size, bool)
    keep[order] = cost.ravel()[order].cumsum() > error
    return keep.reshape(cost.shape)
