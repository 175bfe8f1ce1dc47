"""Checks of a fit against data that it should not explain: placebos, and held-out weeks."""

from dataclasses import replace

import numpy as np
import polars as pl

from gvatlas.executor import spread
from gvatlas.models.diagnostics import Floats
from gvatlas.models.hawkes.mixture import fit_shares
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.pilot import Likelihood
from gvatlas.models.hawkes.start import Start, first_pass
from gvatlas.models.hawkes.study import Study
from gvatlas.models.hawkes.terms import Backgrounds
from gvatlas.models.points.catalog import DAY, HOUR, MINUTE, totals

_WEEK_HOURS = 7 * 24


def placebos(study: Study, options: HawkesOptions) -> pl.DataFrame:
    """Return the rows of `results.placebo`: maximum-likelihood fits with the days shuffled."""

    def fit(number: int) -> tuple[int, float, float, float]:
        shuffled = shuffle_days(study, np.random.default_rng([options.seed, number]))
        pilot = first_pass(shuffled, Backgrounds(shuffled), options).pilot
        return number, pilot.theta, pilot.sigma, pilot.timescale / MINUTE

    count = options.placebo_count(len(study.events))
    columns = ["placebo", "theta", "sigma_m", "timescale_minutes"]
    return pl.DataFrame(spread(fit, range(1, count + 1), sales=False), columns, orient="row")


def shuffle_days(study: Study, random: np.random.Generator) -> Study:
    """Shuffle the dates among each zone's events, which keep place, weekday and clock time.

    A place that is busy on Saturday nights stays so, and the placebo shows what that alone gives.
    """
    t = study.events.t.copy()
    for zone in study.zones:
        local, own = zone.period.local.dt.epoch("s").to_numpy(), zone.events
        day, clock = np.divmod(local[own.hour], DAY)
        for weekday in np.arange(7)[:, None] == day % 7:
            day[weekday] = random.permutation(day[weekday])
        # A clock time that a day skips becomes the next hour.
        hour = np.searchsorted(local, day * DAY + clock)
        t[zone.rows] = np.minimum(hour, len(local) - 1) * HOUR + own.t % HOUR
    order = np.argsort(t, kind="stable")
    events, place = replace(study.events, t=t)[order], np.argsort(order)
    zones = []
    for zone in study.zones:
        rows, loss = np.sort(place[zone.rows]), zone.area.loss[np.argsort(place[zone.rows])]
        zones.append(
            replace(zone, rows=rows, events=events[rows], area=replace(zone.area, loss=loss))
        )
    return replace(study, events=events, zones=zones)


def held_out_gain(study: Study, start: Start) -> dict[str, float]:
    """Return how much better the model predicts every third week than the background alone.

    Both are fitted again on the other weeks. The standard error treats days as independent.
    """
    held = np.arange(study.hours) // _WEEK_HOURS % 3 == 1
    train, test = (Likelihood(study, start.unweighted, hours) for hours in (~held, held))
    if min(len(train.rows), len(test.rows)) < 20:
        return {}
    model = train.thinned().climb(start.pilot.sigma, start.pilot.timescale)
    masses = np.maximum(train.masses[:-1], 1e-9)
    alone = fit_shares(start.unweighted.densities[:, train.rows] / masses[:, None])[0] / masses
    densities = test.densities(model.sigma, model.timescale)

    def log_density(shares: Floats) -> Floats:
        return np.log(shares @ densities / (shares @ test.masses))

    gain = log_density(model.shares) - log_density(np.append(alone, 0))
    day = np.unique(study.events.t[test.rows] // DAY, return_inverse=True)[1].astype(np.int64)
    daily = totals(day, gain, int(day.max()) + 1)
    return {
        "held_out_events": len(gain),
        "held_out_gain": gain.sum(),
        "held_out_gain_se": daily.std() * np.sqrt(len(daily)),
    }
