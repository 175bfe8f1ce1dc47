from datetime import date

import numpy as np
import polars as pl
import pytest
from pyproj import Transformer

from gvatlas import InputError
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.preparation import prepare
from gvatlas.models.points.catalog import DAY, HOUR
from gvatlas.models.points.period import HOLIDAYS, Period
from gvatlas.models.points.selection import Selection

ZONE = "America/New_York"
YEAR = Period.spanning(date(2011, 1, 1), date(2011, 12, 31), ZONE)


def scattered(n=2000):
    random = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "epoch": YEAR.origin + np.sort(random.integers(0, 365 * DAY, n)),
            "lon": random.uniform(-77.02, -77.0, n),
            "lat": random.uniform(38.9, 38.92, n),
            "time_precision_seconds": 1,
        }
    )


def prepared(rows, **options):
    return prepare(Selection(rows, ZONE), HawkesOptions(events="x", **options))


def study(rows):
    return prepared(rows).study


def test_holidays_go_by_local_date():
    times = ["2011-06-30 23:59", "2011-07-01 00:00", "2011-07-06 23:59", "2011-07-07 00:00"]
    local = pl.Series(times).str.to_datetime(time_zone=ZONE)
    hours = (local.dt.epoch("s").to_numpy() - YEAR.origin) // HOUR
    assert YEAR.without(HOLIDAYS).observed[hours].tolist() == [True, False, False, True]


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("2011-03-01..2011-03-09", 9 * 24),
        ("2011-03-01:2011-03-09", 9 * 24),
        ("2011-03-13", 23),
        ("11-06", 25),
        ("12-29..01-02", 5 * 24),
        ("02-29", 0),
        ("2010-03-01", 0),
    ],
)
def test_a_range_of_dates_removes_its_local_hours(text, hours):
    assert (~YEAR.without([text]).observed).sum() == hours


@pytest.mark.parametrize(
    "text", ["March", "2011-02-30", "2011-03-09..2011-03-01", "2011-03-01..04-01"]
)
def test_a_bad_range_of_dates_is_named(text):
    with pytest.raises(InputError, match=text):
        YEAR.without([text])


def test_each_step_counts_the_events_that_it_leaves():
    rows = scattered()
    rows = pl.concat([rows, rows[500:510], rows[600:603].with_columns(lon=None, lat=None)])
    day = pl.from_epoch("epoch").dt.convert_time_zone(ZONE).dt.strftime("%m-%d")
    holiday = day.is_between(pl.lit("07-01"), pl.lit("07-06")) | (day >= "12-29") | (day <= "01-02")
    holidays, october = rows.select(a=holiday.sum(), b=day.str.starts_with("10").sum()).row(0)
    left = prepared(rows.sort("epoch"), exclude_dates=["10-01..10-31"]).cleaned.events_left
    assert (-np.diff(list(left.values()))).tolist() == [0, 3, holidays, october, 10]


def test_exact_records_are_taken_as_exact():
    precision = study(scattered()).precision
    assert (precision.tick, precision.step) == (1, 5)


def test_rounding_to_minutes_and_thousandths_of_a_degree_is_found():
    rows = scattered().with_columns(pl.col("lon", "lat").round(3), pl.col("epoch") // 60 * 60)
    precision = study(rows).precision
    assert (precision.tick, precision.step_x, precision.step_y) == pytest.approx(
        (60, 86.7, 111), abs=0.1
    )


def test_a_projected_grid_is_found_from_its_repeats():
    rows, utm = scattered(), Transformer.from_crs(4326, 32618, always_xy=True)
    x, y = np.round(utm.transform(rows["lon"].to_numpy(), rows["lat"].to_numpy()), -2)
    lon, lat = utm.transform(x, y, direction="INVERSE")
    assert study(rows.with_columns(lon=lon, lat=lat)).precision.step == pytest.approx(100, abs=1)


def test_a_mix_of_precisions_is_fitted_at_the_coarser():
    rows = scattered().with_columns(time_precision_seconds=np.repeat([60, 1], 1000))
    assert (study(rows).events.t % 60 == 0).all()


def test_the_odd_coarse_time_leaves_rather_than_stop_or_blur_the_fit():
    ticks = np.ones(2000, int)
    ticks[[500, 600, 700]] = DAY, 1800, 60
    found = prepared(scattered().with_columns(time_precision_seconds=ticks))
    left = found.cleaned.events_left
    assert left["holidays removed"] - left["with a fine enough time"] == 2
    assert found.study.precision.tick == 60


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"epoch": pl.col("epoch") // HOUR * HOUR}, "only to the hour.*fit interaction"),
        ({"time_precision_seconds": np.repeat([DAY, 1], 1000)}, "only to the day"),
        (
            {"lon": pl.col("lon").round(2), "lat": pl.col("lat").round(2)},
            "rounded to about 1,110 m",
        ),
        (
            {"epoch": YEAR.origin + 40 * DAY + (pl.col("epoch") - YEAR.origin) // 100},
            "4 observed days",
        ),
        ({"lon": pl.lit(None, pl.Float64)}, "with a place: 0"),
    ],
)
def test_events_that_cannot_show_contagion_are_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        prepared(scattered().with_columns(**change))
