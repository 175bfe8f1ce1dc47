import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import gvatlas
from gvatlas.api.compare import compare
from gvatlas.models.comparison import likeness


@pytest.fixture
def load(database, tmp_path):
    def run(name, frame):
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
        gvatlas.load("shots", tmp_path / f"{name}.csv", name=name, timezone="America/New_York")

    return run


def synthetic(seed, start="2021-01-01", days=120, count=3000, peak=23, west=-77.02):
    random = np.random.default_rng(seed)
    hours = 24 * random.integers(days, size=count) + random.normal(peak, 2.5, count) % 24
    return pd.DataFrame(
        {
            "time": (pd.Timestamp(start) + pd.to_timedelta(hours, "h")).floor("min"),
            "lon": random.uniform(west, west + 0.02, count),
            "lat": random.uniform(38.9, 38.92, count),
            "type": random.choice(["single", "multiple"], count),
        }
    )


def test_counts_by_month_weekday_hour_and_cell_equal_sql_over_the_shared_period(load):
    load("sensors", synthetic(1))
    load("calls", synthetic(2, start="2021-02-10"))
    run = compare(["sensors", "calls"])
    shared = "local_time >= '2021-02-10' AND local_time < '2021-05-01'"
    for unit, value in {
        "month": "date_trunc('month', local_time)::date",
        "weekday": "extract(isodow FROM local_time)::int",
        "hour": "extract(hour FROM local_time)::int",
        "place": "(SELECT place FROM results.comparison_place p "
        "WHERE p.dataset = s.dataset AND ST_Intersects(p.geom, s.geom))",
    }.items():
        counted = gvatlas.sql(
            f"SELECT dataset, {value}, count(*) FROM core.shot s WHERE {shared} GROUP BY 1, 2"
        )
        table = run.table(f"comparison_{unit}")
        found = table[table.events > 0][["dataset", unit, "events"]]
        assert sorted(found.values.tolist()) == sorted(counted.values.tolist())
        assert table.groupby("dataset").share.sum().tolist() == pytest.approx([1, 1])
    assert sorted(set(run.table("comparison_month").days)) == [19, 30, 31]


def test_the_summary_gives_the_lag_across_midnight_and_how_alike_the_maps_are(load, cli):
    load("sensors", synthetic(1))
    load("reports", synthetic(2, peak=1.5))
    load("shifted", synthetic(3, west=-77.01))
    printed = cli("compare", "sensors", "reports", "shifted")
    assert "hours behind sensors" in printed.out
    assert "hours ahead of reports" in printed.out
    pairs = (
        gvatlas.get_run("sensors vs reports vs shifted")
        .table("comparison_pair")
        .set_index(["dataset", "other_dataset"])
    )
    alike, moved = pairs.loc["sensors", "reports"], pairs.loc["sensors", "shifted"]
    assert alike.lag_hours == pytest.approx(2.5, abs=0.2)
    assert alike.place_overlap == pytest.approx(alike.place_overlap_by_chance, abs=0.03)
    assert moved.lag_q025_hours <= 0 <= moved.lag_q975_hours
    assert moved.place_overlap == pytest.approx(0.55, abs=0.08)


@pytest.mark.parametrize("truth", [-5.3, 0, 11.8])
def test_the_lags_interval_covers_the_truth(truth):
    random, covered = np.random.default_rng(1), 0
    for _ in range(100):
        first, second = (
            random.poisson(30 * np.exp(np.cos((np.arange(24) - peak) * np.pi / 12)))
            for peak in (0, truth)
        )
        _, low, high = likeness.lag(first, second, random)
        assert high - low < 2
        covered += (truth - low + 1e-9) % 24 <= high - low + 2e-9
    assert covered >= 90


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m-%d 00:00:00"])
def test_a_dataset_of_dates_has_no_hourly_profile(load, spelling):
    load("sensors", synthetic(1))
    load("reports", synthetic(2).assign(time=lambda rows: rows.time.dt.strftime(spelling)))
    run = compare(["sensors", "reports"])
    assert set(run.table("comparison_hour").dataset) == {"sensors"}
    assert run.table("comparison_pair").lag_hours.isna().all()
    assert "no hourly profile" in run.finding


def test_stray_early_events_and_missing_months_are_not_shared_time(load):
    load("sensors", synthetic(1, start="2020-01-01", days=600))
    reports = pd.concat([synthetic(2), synthetic(3, start="2020-01-01", days=300, count=12)])
    load("reports", reports[reports.time.dt.month != 2])
    assert compare(["sensors", "reports"]).metrics["shared_days"] == 31 + 31 + 30
    assert compare(["sensors", "reports"], keep_sparse_months=True).metrics["shared_days"] > 300
    fewer = compare(["sensors", "reports"], start="2021-03-01", exclude_dates=["04-01..04-10"])
    assert fewer.metrics["shared_days"] == 31 + 20


def test_a_filter_can_name_its_dataset(load):
    rows = synthetic(1)
    load("sensors", rows)
    load("calls", rows)
    single = (rows.type == "single").sum()
    for where, events in {"calls:type=single": len(rows), "type=single": single}.items():
        metrics = compare(["sensors", "calls"], where=[where]).metrics
        assert (metrics["events[sensors]"], metrics["events[calls]"]) == (events, single)


def test_tract_counts_are_those_of_aggregate(load, tmp_path):
    boxes = [shapely.box(west, 38.9, west + 0.005, 38.92) for west in (-77.02, -77.015, -77.01)]
    tracts = gpd.GeoDataFrame(
        {"geoid": ["b", "a", "c"], "population": 900}, geometry=boxes, crs=4326
    )
    tracts.to_file(tmp_path / "tracts.geojson")
    gvatlas.load("tracts", tmp_path / "tracts.geojson", name="tracts")
    load("sensors", synthetic(1, west=-77.024).round({"lon": 4}))
    load("calls", synthetic(2))
    run = compare(["sensors", "calls"], tracts="tracts")
    gvatlas.aggregate("sensors", tracts="tracts", as_="shots")
    counted = gvatlas.sql("SELECT geoid, value FROM core.tract_measure WHERE measure = 'shots'")
    places = run.table("comparison_place").query("dataset == 'sensors'")
    assert dict(places[["place", "events"]].values) == dict(counted.values)
    assert f"Not on the map: {3000 - places.events.sum():,}." in run.finding


def test_tracts_outside_the_area_do_not_make_two_maps_agree(load, tmp_path):
    boxes = [shapely.box(x, 38.9, x + 0.005, 38.92) for x in np.arange(-77.02, -76.981, 0.005)]
    tracts = gpd.GeoDataFrame({"geoid": list("abcdefgh")}, geometry=boxes, crs=4326)
    for name, rows in {"tracts": tracts, "west": tracts[:5]}.items():
        rows.to_file(tmp_path / f"{name}.geojson")
        gvatlas.load("tracts", tmp_path / f"{name}.geojson", name=name)
    load("sensors", synthetic(1, count=300))
    load("calls", synthetic(2, count=300))
    run = compare(["sensors", "calls"], tracts="tracts", within="west")
    assert set(run.table("comparison_place").place) == set("abcde")


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m-%d %H:%M"])
def test_events_in_several_time_zones_count_by_their_own_clocks(database, tmp_path, spelling):
    for name in ("first", "second"):
        rows = pd.concat([synthetic(1, count=100, west=-87.2), synthetic(2, count=200, west=-87.9)])
        rows.assign(time=rows.time.dt.strftime(spelling)).to_csv(tmp_path / "a.csv", index=False)
        gvatlas.load("shots", tmp_path / "a.csv", name=name)
    weekdays = compare(["first", "second"]).table("comparison_weekday").query("dataset == 'first'")
    assert dict(weekdays[["weekday", "events"]].values) == dict(
        (rows.time.dt.day_of_week + 1).value_counts()
    )


def test_datasets_that_cannot_be_compared_are_refused(load, cli):
    load("sensors", synthetic(1, count=200))
    load("calls", synthetic(2, start="2022-01-01", count=200))
    assert "share no date: sensors runs from 2021" in cli("compare", "sensors", "calls").err
    assert "two or more datasets" in cli("compare", "sensors").err
    assert "no dataset named 'cals'" in cli("compare", "sensors", "cals").err
