from itertools import combinations

import numpy as np
import pytest
from pyproj import Geod

import gvatlas
from gvatlas.api.interaction import fit_interaction

EARTH = Geod(ellps="WGS84")


@pytest.fixture
def load(database, tmp_path):
    """Load synthetic events, each a time and its metres east of a point."""

    def run(*events, origins=((-77.0, 38.9),)):
        lines = [
            "{},{:.7f},{:.7f}".format(time, *EARTH.fwd(*origin, 90, east)[:2])
            for origin in origins
            for time, east in events
        ]
        (tmp_path / "events.csv").write_text("\n".join(["time,lon,lat", *lines]))
        gvatlas.load("shots", tmp_path / "events.csv", name="town", timezone="America/New_York")

    return run


def observed(**options):
    cells = fit_interaction(events="town", **options).table("knox_cell")
    return cells.set_index(["distance_max_m", "days_max"]).observed.loc[lambda n: n > 0].to_dict()


def test_a_pair_exactly_100_m_and_7_days_apart_is_in_the_band_that_is_printed(load, cli):
    load(
        ("2021-05-03 21:17", 0),
        ("2021-05-10 21:17", 100),
        ("2021-08-03 21:17", 0),
        ("2021-08-10 21:18", 100.1),
    )
    bands = "--distance-m", 200, "--distance-m", 100, "--days", 7, "--days", 14
    printed = cli("fit", "interaction", "--events", "town", *bands)
    rows = [line.split()[:5] for line in printed.out.splitlines() if "]" in line]
    assert [" ".join(row) for row in rows] == [
        "[0, 100] [0, 7] 1",
        "[0, 100] (7, 14] 0",
        "(100, 200] [0, 7] 0",
        "(100, 200] (7, 14] 1",
    ]


def test_dates_a_week_apart_stay_so_when_the_clocks_go_back(load):
    load(("2021-11-03", 0), ("2021-11-10", 50))
    assert observed() == {(100, 7): 1}


@pytest.mark.parametrize("time", ["2021-05-03", "2021-05-03 21:00"])
def test_events_known_only_to_the_day_or_hour_are_not_merged(load, time):
    load((time, 0), (time, 0), (time, 30))
    assert observed(distance_m=[0, 100], days=[0]) == {(0, 0): 1, (100, 0): 2}
    with pytest.raises(gvatlas.InputError, match="finer than the times"):
        observed(days=[0.01])


def test_holidays_excluded_dates_and_repeats_leave_unless_kept(load):
    days = ("05-03", "05-20", "07-04")
    load(*[(f"2021-{day} 21:1{minute}", 0) for day in days for minute in (1, 2, 9)])
    assert observed(days=[1]) == {(100, 1): 2}
    assert observed(days=[1], exclude_dates=["05-20"]) == {(100, 1): 1}
    assert observed(days=[1], keep_holidays=True, merge=False) == {(100, 1): 9}


def test_a_bare_date_keeps_its_day_east_of_the_datasets_time_zone(database, tmp_path):
    illinois = [f"2021-0{month}-15,-87.9,38.9" for month in (1, 3, 5)]
    indiana = ["2021-07-07,-87.2,38.9", "2021-07-08,-87.2,38.9"]
    (tmp_path / "events.csv").write_text("\n".join(["date,lon,lat", *illinois, *indiana]))
    gvatlas.load("shots", tmp_path / "events.csv", name="town")
    assert observed() == {(100, 1): 1}


def test_distances_are_true_across_a_continent(load):
    cities = (-77.0, 38.9), (-87.6, 41.9), (-118.2, 34.0), (-95.4, 29.8), (-122.3, 47.6)
    load(("2021-05-03 21:17", 0), ("2021-05-03 22:17", 499.9), origins=cities)
    assert observed(distance_m=[499.8, 500]) == {(500, 1): 5}


def test_the_table_equals_a_count_on_the_ellipsoid(database):
    gvatlas.simulate_shots(name="town", events=400, days=120, rounded=False)
    shots = gvatlas.sql("""
        SELECT ST_X(geom) x, ST_Y(geom) y, extract(epoch FROM occurred_at)::float8 t FROM core.shot
    """).to_numpy()
    first, second = shots[np.array([*combinations(range(len(shots)), 2)]).T]
    metres = EARTH.inv(*first.T[:2], *second.T[:2])[2] - 0.01
    days = np.abs(first - second)[:, 2] / 86_400
    cells = fit_interaction(events="town", merge=False, keep_holidays=True).table("knox_cell")
    assert len(cells) == 25
    for cell in cells.itertuples():
        near = (metres > (cell.distance_min_m or -1)) & (metres <= cell.distance_max_m)
        soon = (days > (cell.days_min or -1)) & (days <= cell.days_max)
        assert cell.observed == np.sum(near & soon)
        assert cell.expected == pytest.approx(near.sum() * soon.mean())
        assert cell.ratio == pytest.approx(cell.observed / cell.expected)


def test_drifting_hot_spots_are_found_and_not_called_contagion(database, cli):
    gvatlas.simulate_shots(name="town", events=4000, theta=0, drift=True)
    printed = cli("fit", "interaction", "--events", "town", "--mantel-events", 1000)
    assert "more often than chance allows" in printed.out
    assert "Mantel's test took a random 1,000" in printed.out
    assert "contagio" not in (printed.out + printed.err).lower()
    run = gvatlas.get_run("town")
    assert run.table("interaction_test").set_index("test").p_value["knox"] < 0.01
    widest = run.table("k_function").set_index(["distance_m", "days"]).loc[500, 28]
    assert widest.d_lower < 0 < widest.d_upper < widest.d
    again = fit_interaction(events="town", mantel_events=1000)
    for table in ("knox_cell", "k_function", "interaction_test"):
        assert sorted(again.table(table).values.tolist()) == sorted(
            run.table(table).values.tolist()
        )


@pytest.mark.parametrize(
    ("kind", "file", "tick"),
    [
        ("shots", "cities/springfield_shots_2008_2018.csv", 3600),
        ("crimes", "dc/Crime_Incidents_in_2017.zip", 86_400),
    ],
)
def test_real_files_with_coarse_times_run_with_no_event_merged(
    database, real_data, kind, file, tick
):
    gvatlas.load(kind, real_data / file, name="town")
    run = fit_interaction(events="town", permutations=99, mantel_events=1000)
    left = run.table("cleaning_step").set_index("step").events_left
    assert run.metrics["time_precision_seconds"] == tick
    assert left["duplicates merged"] == left["holidays removed"] > 8000
    assert (run.table("knox_cell").observed > 0).all()
