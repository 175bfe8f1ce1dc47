from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gvatlas import InputError
from gvatlas.models import city
from gvatlas.models.hawkes.coverage import long_gaps
from gvatlas.models.hawkes.options import HawkesOptions, ShotsOptions
from gvatlas.models.hawkes.preparation import prepare
from gvatlas.models.hawkes.simulate import simulate_shots
from gvatlas.models.hawkes.start import fit_background
from gvatlas.models.points.period import HOLIDAYS, Period
from gvatlas.models.points.selection import Selection

YEAR = Period.spanning(date(2021, 1, 1), date(2021, 12, 31), "UTC").without(HOLIDAYS)


@given(st.integers(0, 1000), st.integers(30, 20_000))
def test_steady_events_have_no_gap_at_any_rate(seed, events):
    hours = np.random.default_rng(seed).choice(np.flatnonzero(YEAR.observed), events)
    assert long_gaps(YEAR, hours) == []


def test_a_late_start_and_an_outage_are_found():
    listening = YEAR.without(["2021-01-01..2021-02-28", "2021-09-10..2021-09-19"]).observed
    hours = np.random.default_rng(1).choice(np.flatnonzero(listening), 4000)
    assert long_gaps(YEAR, hours) == [
        (date(2021, 1, 3), date(2021, 2, 28)),
        (date(2021, 9, 10), date(2021, 9, 19)),
    ]


@pytest.fixture(scope="module")
def expansion():
    """Shots with no contagion, whose western sensors start half-way through."""
    rows = simulate_shots(ShotsOptions(events=5000, days=730, theta=0)).with_columns(
        epoch=pl.col("time").str.to_datetime(time_zone="UTC").dt.epoch("s"),
        lon="longitude",
        lat="latitude",
        time_precision_seconds=60,
        area=pl.when(pl.col("longitude") < -98.3).then(pl.lit("West")).otherwise(pl.lit("East")),
    )
    return Selection(
        rows.filter((pl.col("area") == "East") | (pl.col("time") > "2022")), city.TIMEZONE
    )


def prepared(selection, **options):
    return prepare(selection, HawkesOptions(events="x", area_field="area", **options))


def test_an_area_that_starts_late_is_unobserved_until_then_and_no_contagion(expansion):
    found = prepared(expansion)
    ((area, _, last),) = found.gaps.rows()
    assert (area, abs((last - date(2021, 12, 31)).days) < 5) == ("West", True)
    days = [zone.period.observed.sum() / 24 for zone in found.study.zones]
    assert days == pytest.approx([708, 354], abs=3)
    assert fit_background(found.study, HawkesOptions(events="x")).pilot.theta < 0.02


def test_start_dates_and_outages_can_be_given_by_area(expansion):
    given = {"area_start": ["west=2022-02-01"], "outage": ["East=2021-05-01..2021-05-31"]}
    rows = prepared(expansion, find_gaps=False, **given).cleaned.rows
    months = set(rows.select("area", pl.col("local").dt.strftime("%Y-%m")).rows())
    assert {("West", "2022-02"), ("East", "2022-01"), ("East", "2022-05")} <= months
    assert not {("West", "2022-01"), ("East", "2021-05")} & months


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("North=2022-01-01", "one of: East, West"), ("West=soon", "needs a date")],
)
def test_a_bad_start_is_named(expansion, setting, cause):
    with pytest.raises(InputError, match=cause):
        prepared(expansion, area_start=[setting])
