"""Events as the mathematics sees them: points in a plane and on a line."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gvatlas.models.diagnostics import Floats

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

MINUTE, HOUR, DAY = 60, 3600, 86_400


@dataclass(frozen=True)
class Catalog:
    """Events in order of time: metres east and north, and whole seconds since the period began."""

    x: Floats
    y: Floats
    t: Ints

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rows: Ints | Flags) -> "Catalog":
        return Catalog(self.x[rows], self.y[rows], self.t[rows])

    @property
    def hour(self) -> Ints:
        """Each event's hour of the period."""
        return self.t // HOUR

    def timeless(self) -> "Catalog":
        """Return the same places, all at time zero."""
        return Catalog(self.x, self.y, np.zeros_like(self.t))


def totals(index: Ints, weights: Floats, length: int) -> Floats:
    """Return the sum of the weights at each index below `length`."""
    return np.bincount(index, weights, minlength=length).astype(np.float64, copy=False)
