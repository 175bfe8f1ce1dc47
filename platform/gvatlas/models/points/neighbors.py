"""Pairs of events that are near in space and time. Every sum over pairs is built on this search."""

from collections.abc import Iterator
from typing import NamedTuple

import numba
import numpy as np

from gvatlas.models.diagnostics import Floats
from gvatlas.models.points.catalog import Catalog, Flags, Ints

_BATCH_PAIRS = 1 << 16  # small enough to stay in the processor's cache
_MAX_CELLS = 20_000  # along one side, so that a cell and a time fit in one 64-bit key


class Pairs(NamedTuple):
    """Pairs of row numbers, with their squared offsets and the target's time less the source's."""

    target: Ints
    source: Ints
    dx2: Floats
    dy2: Floats
    lag: Ints

    @property
    def distance2(self) -> Floats:
        """The squared distances."""
        return self.dx2 + self.dy2

    def take(self, rows: Ints | Flags) -> "Pairs":
        """Return some of the pairs."""
        return Pairs._make(column[rows] for column in self)

    @staticmethod
    def join(batches: list["Pairs"]) -> "Pairs":
        """Return the batches end to end."""
        return Pairs._make(map(np.concatenate, zip(*batches, strict=True)))


def earlier(events: Catalog, radius: float, lag: float) -> Iterator[Pairs]:
    """Yield each event with those before it in the catalog, within both limits, ends included."""
    for pairs in near(events, events, radius, (0, int(lag))):
        yield pairs.take(pairs.source < pairs.target)


def near(
    targets: Catalog, sources: Catalog, radius: float, lags: tuple[int, int] = (0, 0)
) -> Iterator[Pairs]:
    """Yield the pairs within a distance and a range of lags, ends included.

    They come in at least one batch, in order of target. A target's pairs share one batch.
    """
    x, y = np.r_[targets.x, sources.x], np.r_[targets.y, sources.y]
    side = max(radius, np.ptp(x) / _MAX_CELLS, np.ptp(y) / _MAX_CELLS, 1.0)
    row = ((y - y.min()) // side).astype(np.int64)
    column = ((x - x.min()) // side).astype(np.int64)
    # A key sorts by cell and then by time. The gaps keep a search from reaching another cell.
    period = int(max(targets.t.max(), sources.t.max()))
    lags = max(lags[0], -period), min(lags[1], period)
    row_step = 2 * period + 1
    column_step = row_step * (int(row.max()) + 2)
    cells = column * column_step + row * row_step
    target_keys = cells[: len(targets)] + targets.t
    source_keys = cells[len(targets) :] + sources.t
    order = np.argsort(source_keys, kind="stable").astype(np.int64)
    around = np.add.outer(np.r_[-1:2] * column_step, np.r_[-1:2] * row_step).ravel()
    index = source_keys[order], order, sources.x[order], sources.y[order]
    queries = target_keys, targets.x, targets.y
    done = 0
    while done < len(targets):
        done, found = _search(done, queries, index, around, float(radius) ** 2, lags)
        yield Pairs(*found)


@numba.njit(cache=True, nogil=True)
def _search(
    first: int,
    targets: tuple[Ints, Floats, Floats],
    sources: tuple[Ints, Ints, Floats, Floats],
    around: Ints,
    radius2: float,
    lags: tuple[int, int],
) -> tuple[int, tuple[Ints, Ints, Floats, Floats, Ints]]:
    target_keys, target_x, target_y = targets
    keys, rows, x, y = sources
    min_lag, max_lag = lags
    room = _BATCH_PAIRS + len(keys) + 1
    target, source, lag = np.empty((3, room), np.int64)
    dx2, dy2 = np.empty((2, room))
    j, n = first, 0
    while j < len(target_keys) and n < _BATCH_PAIRS:
        for offset in around:
            now = target_keys[j] + offset
            i = np.searchsorted(keys, now - max_lag)
            while i < len(keys) and keys[i] <= now - min_lag:
                target[n], source[n], lag[n] = j, rows[i], now - keys[i]
                dx2[n], dy2[n] = (target_x[j] - x[i]) ** 2, (target_y[j] - y[i]) ** 2
                n += dx2[n] + dy2[n] <= radius2
                i += 1
        j += 1
    return j, (target[:n], source[:n], dx2[:n], dy2[:n], lag[:n])
