"""From a selection of events to the study that is fitted."""

from dataclasses import replace

import shapely

from gvatlas.errors import InputError
from gvatlas.models.hawkes.background import STABLE_RADII
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.study import Study
from gvatlas.models.points.area import Area, hull
from gvatlas.models.points.catalog import DAY, HOUR, MINUTE
from gvatlas.models.points.cleaning import Cleaned, observed_events
from gvatlas.models.points.precision import Precision, place_steps
from gvatlas.models.points.selection import Selection

MIN_EVENTS = 100
MIN_DAYS = 14


def prepare(selection: Selection, options: HawkesOptions) -> tuple[Cleaned, Study]:
    """Clean the events, and find their precision and their area."""
    cleaned = observed_events(selection, options, least=MIN_EVENTS)
    if (days := cleaned.period.observed.sum() * HOUR / DAY) < MIN_DAYS:
        raise InputError(f"The events span {days:.0f} observed days; a fit needs {MIN_DAYS}.")
    precision = _precision(cleaned, options)
    rounded = replace(cleaned.events, t=cleaned.events.t // precision.tick * precision.tick)
    cleaned = replace(cleaned, events=rounded).merged(options)

    events, area = cleaned.events, Area.unbounded(cleaned.events)
    if options.preset != "paper":
        covered = hull(events, precision.step / 2)
        if selection.outline is not None:
            covered = shapely.intersection(covered, cleaned.project(selection.outline))
        area = Area.around(events, covered, max(*STABLE_RADII, 3 * options.max_sigma_m))
    caps = options.max_sigma_m, options.max_timescale_minutes * MINUTE
    return cleaned, Study(events, cleaned.period, area, precision, *caps)


def _precision(cleaned: Cleaned, options: HawkesOptions) -> Precision:
    """Return the coarsest units in which the events were recorded, if they are fine enough."""
    rows, ticks = cleaned.rows, cleaned.ticks
    if len(coarse := rows.filter(ticks >= HOUR)["local"].dt.date()):
        raise InputError(
            f"{len(coarse):,} of the {len(rows):,} events ({coarse[0]} to {coarse[-1]}) have times "
            f"known only to the {'day' if (ticks >= DAY).any() else 'hour'}, which cannot show "
            "contagion that lasts minutes. `gvatlas fit interaction` works on such data."
        )
    given, places = options.precision_m, (rows["lon"].to_numpy(), rows["lat"].to_numpy())
    steps = (given, given) if given else place_steps(*places, cleaned.events)
    if max(steps) > options.max_sigma_m:
        raise InputError(
            f"The places are rounded to about {max(steps):,.0f} m, too coarse to show "
            f"contagion within {options.max_sigma_m:,.0f} m (--max-sigma-m)."
        )
    return Precision(int(ticks.to_numpy().max()), *steps)
