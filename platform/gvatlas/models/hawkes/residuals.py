"""How the events depart from the fitted intensity, in time and in space."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import shapely
from numpy.random import Generator

from gvatlas.models.diagnostics import Floats
from gvatlas.models.hawkes.pruning import Sample
from gvatlas.models.hawkes.start import Start
from gvatlas.models.hawkes.study import Study, Zone
from gvatlas.models.points.catalog import HOUR, Ints

CELL_M = 500
_POINTS = 400_000  # at least; and ten for each event


def rescaled_gaps(study: Study, start: Start, sample: Sample, random: Generator) -> Floats:
    """Return the expected number of events, anywhere, between each event and the one before.

    Under the model these are independent, and exponential with a mean of one.
    """
    m0, theta, sigma, timescale = sample.means
    n = len(study.events)
    t = np.sort(study.events.t + random.random(n) * study.precision.tick)
    hourly = np.r_[0, (start.shares @ start.terms.hourly).cumsum()]
    background = n * np.interp(t, np.arange(len(hourly)) * HOUR, hourly)
    # The sum over events so far of exp(-lag / timescale), which is the offspring still to come.
    pending = np.exp(np.logaddexp.accumulate(t / timescale) - t / timescale)
    offspring = (np.arange(1, n + 1) - pending) * study.offspring_seen(sigma, timescale) / n
    return np.diff(m0 * background + theta * offspring, prepend=0)


def by_cell(study: Study, start: Start, sample: Sample, random: Generator) -> pl.DataFrame:
    """Return the observed and expected events in square cells, numbered `east` and `north`.

    The expected counts are Monte Carlo integrals, with points drawn from the fitted intensity.
    """
    m0, theta, sigma, timescale = sample.means
    events, n = study.events, len(study.events)
    weight = min(n / _POINTS, 0.1)

    def tally(points: Floats, observed: int, expected: float) -> pl.DataFrame:
        cells = pl.DataFrame(points // CELL_M, ["east", "north"], orient="col").cast(pl.Int32)
        return cells.group_by("east", "north").agg(
            observed=pl.len().cast(pl.Int64) * observed, expected=pl.len() * float(expected)
        )

    # Rounding moves a point within its step, so observed and expected points are blurred alike.
    steps = np.array([[study.precision.step_x], [study.precision.step_y]])
    parts = [
        tally((np.array([events.x, events.y]) + steps * random.uniform(-0.5, 0.5, (2, n))), 1, 0)
    ]
    for zone, radii in zip(study.zones, start.terms.radii, strict=True):
        for radius, sources in _kernels(start, zone, radii):
            if count := round(m0 * n * sources.sum() / weight):
                parts.append(tally(_scatter(zone, radius, sources, count, random), 0, weight))
    parents = random.integers(n, size=round(theta * n / weight))
    offspring = random.normal([events.x[parents], events.y[parents]], sigma)
    inside = study.area.holds(*offspring)
    seen = theta * study.offspring_seen(sigma, timescale)
    parts.append(tally(offspring[:, inside], 0, seen / max(inside.sum(), 1)))
    cells = pl.concat(parts).group_by("east", "north").sum().sort("east", "north")
    return cells.with_columns(
        residual=2 * ((pl.col("observed") + 0.375).sqrt() - (pl.col("expected") + 0.375).sqrt())
    )


def _kernels(
    start: Start, zone: Zone, radii: list[dict[float, float]]
) -> Iterator[tuple[float, Floats]]:
    """Yield each radius with the background's mass in that kernel around each event of a zone."""
    sources = start.shares[:, None] * start.terms.sources[:, zone.rows]
    for radius in sorted({radius for term in radii for radius in term}):
        yield radius, np.array([term.get(radius, 0) for term in radii]) @ sources


def _scatter(zone: Zone, radius: float, sources: Floats, count: int, random: Generator) -> Floats:
    """Return points from Epanechnikov kernels around a zone's events, each cut to its area."""
    west, south, east, north = shapely.bounds(zone.area.outline)
    centres: Ints = random.choice(len(sources), count, p=sources / sources.sum())
    points, pending = np.empty((2, count)), np.arange(count)
    for _ in range(50):
        if np.isinf(radius):
            drawn = random.uniform([[west], [south]], [[east], [north]], (2, len(pending)))
        else:
            distance = radius * np.sqrt(1 - np.sqrt(random.random(len(pending))))
            angle, own = random.uniform(0, 2 * np.pi, len(pending)), zone.events[centres[pending]]
            drawn = np.array([own.x + distance * np.cos(angle), own.y + distance * np.sin(angle)])
        points[:, pending] = drawn
        pending = pending[~zone.area.holds(*drawn)]
    return np.delete(points, pending, axis=1)
