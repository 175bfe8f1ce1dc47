"""How the events depart from the fitted intensity, in time and in space."""

import numpy as np
import polars as pl
from numpy.random import Generator

from gvatlas.models.diagnostics import Floats
from gvatlas.models.hawkes import surface
from gvatlas.models.hawkes.pruning import Sample
from gvatlas.models.hawkes.start import Start
from gvatlas.models.hawkes.study import Study
from gvatlas.models.points.catalog import HOUR

CELL_M = 2 * surface.CELL_M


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


def by_cell(
    study: Study, background: pl.DataFrame, sample: Sample, random: Generator
) -> pl.DataFrame:
    """Return the observed and expected events in square cells, numbered `east` and `north`.

    `background` has the finer cells of `surface.by_cell`. The offspring are integrated as it was.
    """
    _, theta, sigma, timescale = sample.means
    events, n = study.events, len(study.events)

    def tally(points: Floats, observed: int, expected: float) -> pl.DataFrame:
        count = pl.col("points")
        return surface.count_in_cells(points, CELL_M).select(
            "east", "north", observed=count * observed, expected=count * float(expected)
        )

    # Rounding moves a point within its step, so observed and expected points are blurred alike.
    steps = np.array([[study.precision.step_x], [study.precision.step_y]])
    coarser = pl.col("east", "north") // (CELL_M // surface.CELL_M)
    parts = [
        tally((np.array([events.x, events.y]) + steps * random.uniform(-0.5, 0.5, (2, n))), 1, 0),
        background.select(coarser, observed=pl.lit(0, pl.Int64), expected="expected"),
    ]
    parents = random.integers(n, size=round(theta * n / surface.point_weight(study)))
    offspring = random.normal([events.x[parents], events.y[parents]], sigma)
    inside = study.area.holds(*offspring)
    seen = theta * study.offspring_seen(sigma, timescale)
    parts.append(tally(offspring[:, inside], 0, seen / max(inside.sum(), 1)))
    cells = pl.concat(parts).group_by("east", "north").sum().sort("east", "north")
    return cells.with_columns(
        residual=2 * ((pl.col("observed") + 0.375).sqrt() - (pl.col("expected") + 0.375).sqrt())
    )
