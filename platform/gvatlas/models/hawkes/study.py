"""Everything that a fit knows about its events: where and when they were, and could have been."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gvatlas.models.diagnostics import Floats
from gvatlas.models.points.area import Area
from gvatlas.models.points.catalog import Catalog
from gvatlas.models.points.period import Period
from gvatlas.models.points.precision import Precision

NEGLIGIBLE = 40
"""After this many time scales, the kernel has fallen below a double's precision."""


@dataclass(frozen=True)
class Study:
    """The cleaned events, their period, area and precision, and the caps on the kernel's scales."""

    events: Catalog
    period: Period
    area: Area
    precision: Precision
    max_sigma: float
    max_timescale: float

    def edges(self, horizon: float) -> tuple[Floats, Floats]:
        """Return each lag, up to a horizon, from events to a later change in observation.

        Its weight counts the events for which observation then stops, less those for which it
        starts again. An event is taken to lie in the middle of its tick.
        """
        t = self.events.t
        lags, signs = [np.empty(0)], [np.empty(0)]
        for edge, sign in zip(*self.period.edges(), strict=True):
            before = t[np.searchsorted(t, edge - horizon) : np.searchsorted(t, edge)]
            lags.append(edge - before - self.precision.tick / 2)
            signs.append(np.full(len(before), float(sign)))
        return np.concatenate(lags), np.concatenate(signs)

    @cached_property
    def ring_loss(self) -> Floats:
        """The area's `loss`, averaged over the events."""
        return np.asarray(self.area.loss.mean(axis=0))

    def offspring_seen(self, sigma: float, timescale: float) -> float:
        """Return the integral of all events' kernels over the observed time and area."""
        lag, sign = self.edges(NEGLIGIBLE * timescale)
        in_time = len(self.events) - sign @ np.exp(-lag / timescale)
        return float(
            in_time * (1 - self.ring_loss @ np.exp(-0.5 * (self.area.radius / sigma) ** 2))
        )
