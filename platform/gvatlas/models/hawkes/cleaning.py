"""From a dataset's selected rows to the study that is fitted. The stored rows stay as they are."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import shapely
from pyproj import Proj

from gvatlas.errors import InputError
from gvatlas.models.hawkes import neighbors
from gvatlas.models.hawkes.area import Area, hull
from gvatlas.models.hawkes.background import STABLE_RADII
from gvatlas.models.hawkes.catalog import DAY, HOUR, MINUTE, Catalog, Ints
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.period import HOLIDAYS, Period
from gvatlas.models.hawkes.precision import Precision, clock_tick, place_steps
from gvatlas.models.hawkes.study import Study

MIN_EVENTS = 100
MIN_DAYS = 14


@dataclass(frozen=True)
class Cleaned:
    """The study, its events' rows with a `merged_count`, and the events left after each step."""

    study: Study
    rows: pl.DataFrame
    events_left: dict[str, int]


def clean(
    rows: pl.DataFrame, timezone: str, outline: shapely.Geometry | None, options: HawkesOptions
) -> Cleaned:
    """Drop events without a place or in unobserved time, and merge duplicates.

    Parameters
    ----------
    rows
        Events in order of time, with `lon`, `lat`, `epoch` (whole seconds since 1970 UTC) and
        `time_precision_seconds`.
    outline
        The covered area in EPSG:4326, if it is known.
    """
    left = {"selected": len(rows)}
    _require_enough(left)
    local = pl.from_epoch("epoch").dt.replace_time_zone("UTC").dt.convert_time_zone(timezone)
    rows = rows.with_columns(local=local.dt.replace_time_zone(None))
    period = Period.spanning(rows["local"][0].date(), rows["local"][-1].date(), timezone)
    rows = rows.drop_nulls("lon")
    left["with a place"] = len(rows)
    holidays = () if options.keep_holidays else HOLIDAYS
    for step, ranges in {"holidays": holidays, "excluded dates": options.exclude_dates}.items():
        period = period.without(ranges)
        rows = rows.filter(period.observed[(rows["epoch"].to_numpy() - period.origin) // HOUR])
        left[f"{step} removed"] = len(rows)
    _require_enough(left)
    if (days := period.observed.sum() * HOUR / DAY) < MIN_DAYS:
        raise InputError(f"The events span {days:.0f} observed days; a fit needs {MIN_DAYS}.")

    tick = _tick(rows)
    lon, lat = rows["lon"].to_numpy(), rows["lat"].to_numpy()
    plane = Proj(proj="stere", lon_0=np.median(lon), lat_0=np.median(lat), ellps="WGS84")
    events = Catalog(*plane(lon, lat), (rows["epoch"].to_numpy() - period.origin) // tick * tick)
    steps = (options.precision_m,) * 2 if options.precision_m else place_steps(lon, lat, events)
    precision = Precision(tick, *steps)
    if precision.step > options.max_sigma_m:
        raise InputError(
            f"The places are rounded to about {precision.step:,.0f} m, too coarse to show "
            f"contagion within {options.max_sigma_m:,.0f} m (--max-sigma-m)."
        )

    counts = np.ones(len(events), np.int64)
    if options.merge:
        counts = merge(events, options.merge_m, options.merge_seconds)
    rows, events = rows.with_columns(merged_count=counts).filter(counts > 0), events[counts > 0]
    left["duplicates merged"] = len(rows)
    _require_enough(left)

    caps = options.max_sigma_m, options.max_timescale_minutes * MINUTE
    study = Study(events, period, Area.unbounded(events), precision, *caps)
    if options.preset != "paper":
        covered = hull(events, precision.step / 2)
        if outline is not None:
            projected = shapely.transform(outline, lambda degrees: np.transpose(plane(*degrees.T)))
            covered = shapely.intersection(covered, shapely.make_valid(projected))
        reach = max(*STABLE_RADII, 3 * options.max_sigma_m)
        study = replace(study, area=Area.around(events, covered, reach))
    return Cleaned(study, rows, left)


def merge(events: Catalog, metres: float, seconds: int) -> Ints:
    """Return how many events each one stands for; zero if it repeats an earlier one.

    An event joins the first earlier event within both limits, even one that has itself joined
    another, so an unbroken string of detections is one incident.
    """
    joins = np.arange(len(events))
    for pairs in neighbors.earlier(events, metres, seconds):
        np.minimum.at(joins, pairs.target, pairs.source)
    while (joins != joins[joins]).any():
        joins = joins[joins]
    return np.bincount(joins, minlength=len(events))


def _tick(rows: pl.DataFrame) -> int:
    """Return the coarsest unit in which the times were recorded; finer ones are rounded to it."""
    found = clock_tick(rows["local"].dt.epoch("s").to_numpy())
    ticks = rows["time_precision_seconds"].clip(lower_bound=found)
    if len(coarse := rows.filter(ticks >= HOUR)["local"].dt.date()):
        raise InputError(
            f"{len(coarse):,} of the {len(rows):,} events ({coarse[0]} to {coarse[-1]}) have times "
            f"known only to the {'day' if (ticks >= DAY).any() else 'hour'}, which cannot show "
            "contagion that lasts minutes. Such data suits the space-time interaction tests "
            "(`fit interaction`), not this model."
        )
    return int(ticks.to_numpy().max())


def _require_enough(left: dict[str, int]) -> None:
    if min(left.values()) < MIN_EVENTS:
        steps = ", ".join(f"{step}: {count:,}" for step, count in left.items())
        raise InputError(f"A fit needs {MIN_EVENTS} events, and too few are left ({steps}).")
