"""The background: where and when events would happen with no contagion.

A term is a density at each event, per square metre and second, that integrates to one over the
observed time and area.
"""

from dataclasses import dataclass

import numpy as np

from gvatlas.models.diagnostics import Floats
from gvatlas.models.hawkes import smoothing
from gvatlas.models.hawkes.mixture import fit_shares
from gvatlas.models.hawkes.study import Study
from gvatlas.models.points.catalog import DAY, HOUR, Ints, totals
from gvatlas.models.points.neighbors import near

STABLE_RADII = (37.5, 75, 150, 300, 600, 1200, 2400)
_STABLE_DAYS = (7, 14, 28, 56, 112)
_DRIFT_RADII = (200, 450, 1000)
_DRIFT_DAYS = (7, 14, 56)
_LEAVE_OUT_HOURS = 24


@dataclass(frozen=True)
class Terms:
    """The background's terms by name, and the choices made in building them."""

    densities: dict[str, Floats]
    choices: dict[str, float]


def paper_terms(study: Study, radius: float, days: float) -> Terms:
    """Return the paper's one term: a spatial smooth of all events times a temporal one."""
    events, observed = study.events, study.period.observed.astype(float)
    ones = np.ones(len(events))
    places = smoothing.in_space(events, ones, radius, None) / len(events)
    counts = totals(events.hour, ones, len(observed))
    rate = _level(counts, observed, smoothing.window(24 * days), prior_hours=1e-6) * observed
    choices = {"bandwidth_m": radius, "bandwidth_days": days}
    return Terms({"stable": places * _per_second(rate, events.hour)}, choices)


def default_terms(study: Study, weights: Floats) -> Terms:
    """Return the stable, citywide and drift terms.

    `weights` are the events' probabilities of being background, which shape the stable term.
    """
    hour, period = study.events.hour, study.period
    counts = totals(hour, weights, len(period.observed))
    exposure = period.observed.astype(float)
    for group in (period.hour_of_day, period.weekday):
        exposure = exposure * _factor(group, counts, exposure)[group]
    exposure *= period.observed.sum() / exposure.sum()

    def held_out_rate(days: int) -> Floats:
        kernel = smoothing.window(24 * days, leave_out=_LEAVE_OUT_HOURS)
        return _per_second(_level(counts, exposure, kernel, prior_hours=12) * exposure, hour)

    days = max(_STABLE_DAYS, key=lambda days: weights @ np.log(held_out_rate(days)))
    places, choices = _stable_places(study, weights)
    every_event = totals(hour, np.ones(len(hour)), len(exposure))
    past_day = _level(every_event, exposure, smoothing.window(24, past=True), prior_hours=1)
    densities = {
        "stable": places * held_out_rate(days),
        "citywide": places * _per_second(past_day * exposure, hour),
    }
    for radius in _DRIFT_RADII:
        if radius > study.precision.step:
            densities |= _drift(study, exposure, radius)
    return Terms(densities, choices | {"bandwidth_days": days})


def _factor(group: Ints, counts: Floats, exposure: Floats) -> Floats:
    """Return each group's rate relative to the whole, shrunk towards one by two events."""
    groups = int(group.max()) + 1
    expected = totals(group, exposure, groups) * counts.sum() / exposure.sum()
    return np.asarray((totals(group, counts, groups) + 2) / (expected + 2))


def _level(counts: Floats, exposure: Floats, kernel: Floats, *, prior_hours: float) -> Floats:
    """Return the events per unit of exposure around each hour, shrunk towards the overall rate.

    Dividing by the smoothed exposure corrects for the period's ends and for unobserved time.
    """
    overall = float(counts.sum() / exposure.sum())
    smooth = smoothing.in_time(counts, kernel) + prior_hours * overall
    return smooth / (smoothing.in_time(exposure, kernel) + prior_hours)


def _per_second(hourly_rate: Floats, hour: Ints) -> Floats:
    return np.asarray(hourly_rate[hour] / (hourly_rate.sum() * HOUR))


def _stable_places(study: Study, weights: Floats) -> tuple[Floats, dict[str, float]]:
    """Return the mixture of smooths that best predicts each event's place from other days'."""
    events, leave_out = study.events, _LEAVE_OUT_HOURS * HOUR
    before = np.r_[0, weights.cumsum()]
    first = np.searchsorted(events.t, events.t - leave_out)
    last = np.searchsorted(events.t, events.t + leave_out, side="right")
    other_days = np.maximum(before[-1] - (before[last] - before[first]), 1)
    smooths = {"uniform": np.full(len(events), 1 / study.area.size)}
    for radius in STABLE_RADII:
        if radius > study.precision.step:
            inside = weights / study.area.epanechnikov_mass(radius)
            smooths[f"{radius:.0f}m"] = (
                smoothing.in_space(events, inside, radius, leave_out) / other_days
            )
    stacked = np.stack(list(smooths.values()))
    shares, _ = fit_shares(stacked, weights)
    names = (f"stable_weight_{name}" for name in smooths)
    return shares @ stacked, dict(zip(names, shares, strict=True))


def _drift(study: Study, exposure: Floats, radius: float) -> dict[str, Floats]:
    """Return a term for each length of memory: the local rate over the past days or weeks."""
    events, hour = study.events, study.events.hour
    inside = 1 / study.area.epanechnikov_mass(radius)
    longest = 24 * max(_DRIFT_DAYS)
    memories = {days: smoothing.window(24 * days, past=True) for days in _DRIFT_DAYS}
    by_lag = {days: np.pad(kernel[24 * days :], (0, longest)) for days, kernel in memories.items()}
    sums = {days: np.zeros(len(events)) for days in memories}
    for pairs in near(events, events, radius, (0, max(_DRIFT_DAYS) * DAY)):
        nearness = smoothing.disc(pairs, radius) * inside[pairs.source]
        lag = hour[pairs.target] - hour[pairs.source]
        for days, total in sums.items():
            smoothing.add_by_target(total, pairs, nearness * by_lag[days][lag])
    counts = totals(hour, np.ones(len(hour)), len(exposure))
    terms = {}
    for days, kernel in memories.items():
        # Where little of the past was observed, a few events would stand for too much.
        scale = exposure / np.maximum(smoothing.in_time(exposure, kernel), kernel.sum() / 4)
        if (integral := smoothing.in_time(counts, kernel) @ scale * HOUR) > 1:
            terms[f"drift_{radius}m_{days}d"] = sums[days] * scale[hour] / integral
    return terms
