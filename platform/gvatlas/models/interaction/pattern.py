"""Events with true distances between them, and their near pairs sorted into bands."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

from gvatlas.models.diagnostics import Floats
from gvatlas.models.points.catalog import Catalog, Ints
from gvatlas.models.points.neighbors import near

# Coordinates are printed to about a centimetre, so a pair that is meant to lie at a band's end
# can miss it by that much.
SLACK_M = 0.01


class Bands(NamedTuple):
    """The rising upper ends of the bands. Each holds its end, and the first holds zero."""

    metres: Floats
    seconds: Ints


class BandedPairs(NamedTuple):
    """Pairs of row numbers, with the number of their distance band."""

    target: Ints
    source: Ints
    band: Ints


@dataclass(frozen=True)
class Pattern:
    """Events in a conformal plane, and the metres on the ground to one of the plane at each.

    A squared distance in the plane, times both ends' scales, is the squared distance on the
    ground. That holds across a continent, where the plane alone is off by some percent.
    """

    events: Catalog
    scale: Floats

    def __len__(self) -> int:
        return len(self.events)

    def __getitem__(self, rows: Ints) -> "Pattern":
        return Pattern(self.events[rows], self.scale[rows])

    def timeless(self) -> "Pattern":
        """Return the same places, all at time zero."""
        return Pattern(self.events.timeless(), self.scale)

    def pairs(self, metres: Floats, seconds: int = 0) -> Iterator[BandedPairs]:
        """Yield, in batches, each pair within the last band and the lag once."""
        ends = metres + SLACK_M
        for found in near(self.events, self.events, ends[-1] / self.scale.min(), (0, seconds)):
            yield BandedPairs(*_band(*found, self.scale, ends**2))


@numba.njit(cache=True)
def _band(
    target: Ints, source: Ints, dx2: Floats, dy2: Floats, lag: Ints, scale: Floats, ends2: Floats
) -> tuple[Ints, Ints, Ints]:
    first, second, bands = np.empty((3, len(target)), np.int64)
    n = 0
    for k in range(len(target)):
        i, j = target[k], source[k]
        if lag[k] > 0 or j < i:
            distance2 = (dx2[k] + dy2[k]) * (scale[i] * scale[j])
            band = 0
            for end2 in ends2:
                band += distance2 > end2
            first[n], second[n], bands[n] = i, j, band
            n += band < len(ends2)
    return first[:n], second[:n], bands[:n]
