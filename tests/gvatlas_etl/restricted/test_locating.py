import numpy as np
import polars as pl
import pytest
import shapely
from pyproj import Geod

from gvatlas.api.load import delete
from gvatlas.database.connection import session
from gvatlas.errors import InputError
from gvatlas.models.risk.features.reading import read_city_rates
from gvatlas.tables.sales import place
from gvatlas_etl.restricted.areas import Areas

WEST, EAST = "06001000100", "06001000200"
PLACED = {"tracts": "tracts", "places": "places", "dealers": "dealers"}


def box(west, east):
    return shapely.box(west, 38, east, 38.1).wkt


def home(lon, lat=38.05, **more):
    return {"Purchaser Longitude": lon, "Purchaser Latitude": lat, "dealer_id": "7", **more}


@pytest.fixture
def state(agency):
    agency.load(
        "tracts",
        {"geoid": WEST, "geometry": box(-122, -121.9)},
        {"geoid": EAST, "geometry": box(-121.9, -121.5)},
    )
    agency.load("places", {"STATEFP": "6", "PLACEFP": "562", "geometry": box(-122, -121.9)})
    agency.load(
        "dealers",
        {"dealer_id": "007", "lon": -121.95, "lat": 38.05, "end": "2019-12-31"},
        {"dealer_id": "007", "lon": -121.6, "lat": 38.05, "start": "2020-02-01"},
    )
    return agency


def test_a_home_takes_the_city_within_a_kilometre_and_no_farther(state):
    lons = [Geod(ellps="WGS84").fwd(-121.9, 38.05, 90, metres)[0] for metres in (-50, 990, 1010)]
    state.sell(*map(home, lons), home(0, 0), home("", ""), **PLACED)
    assert state.stored("purchaser_tract, purchaser_place") == [
        (WEST, "0600562"),
        (EAST, "0600562"),
        (EAST, None),
        (None, None),
        (None, None),
    ]


def test_the_nearest_city_is_the_one_that_postgis_finds_on_the_ellipsoid(agency):
    rng = np.random.default_rng(1)
    middles = shapely.points(rng.uniform([-150, 61], [-149.7, 61.1], (12, 2)))
    shapes = shapely.voronoi_polygons(shapely.multipoints(middles), ordered=True).geoms
    towns = shapely.intersection(shapely.buffer(middles, 0.02), list(shapes))
    agency.load("places", *({"geoid": f"T{n}", "geometry": t.wkt} for n, t in enumerate(towns)))
    lon, lat = rng.uniform([-150, 61], [-149.7, 61.1], (300, 2)).T
    with session() as connection:
        found = Areas(connection, place, "places", 1000).find(pl.Series(lon), pl.Series(lat))
    expected = agency.query(f"""
        SELECT (
            SELECT geoid FROM core.place, ST_Distance(geom::geography, ST_Point(x, y)::geography) m
            WHERE m <= 1000 ORDER BY m LIMIT 1
        ) FROM unnest(ARRAY{lon.tolist()}, ARRAY{lat.tolist()}) AS points (x, y)
    """)
    assert 30 < found.null_count() < 270
    assert found.to_list() == expected


def test_a_sale_is_placed_where_its_dealer_was_on_that_date(state):
    days = ("2019-12-31", "2020-01-15", "2020-02-01")
    state.sell(*(home(-121.99, sale_date=day) for day in days), **PLACED)
    assert state.stored("dealer_id, dealer_tract, dealer_place, distance_km") == [
        ("007", WEST, "0600562", 4),
        ("007", None, None, None),
        ("007", EAST, None, 34),
    ]


def test_a_dealers_coordinates_are_not_taken_for_the_home(state):
    done = state.sell({"Dealer Longitude": -121.95, "Dealer Latitude": 38.05}, **PLACED)
    assert state.stored("purchaser_tract") == [None]
    assert any("purchasers were not placed" in note for note in done.notes)


def test_a_tract_column_places_purchasers_who_have_no_address(state):
    state.sell({"Census Tract": WEST.lstrip("0"), "dealer_id": "7"}, **PLACED)
    assert state.stored("purchaser_tract, purchaser_place, distance_km") == [(WEST, "0600562", 31)]


def test_later_loads_are_placed_as_the_first_was(state):
    state.sell(home(-121.99), **PLACED)
    state.sell(home(-121.99), home(-121.7))
    assert state.stored("purchaser_tract") == [WEST, EAST]
    state.load("tracts", {"geoid": "all", "geometry": box(-122, -121)}, name="other")
    with pytest.raises(InputError, match="was loaded with --tracts tracts"):
        state.sell(home(-121.99), tracts="other")
    state.sell(home(-121.99), tracts="other", replace=True)
    assert state.stored("purchaser_tract") == ["all"]


def test_deleting_dealers_removes_what_their_premises_gave_the_sales(state):
    state.sell(home(-121.99), **PLACED)
    delete("dealers")
    assert state.stored("purchaser_tract, dealer_tract, distance_km") == [(WEST, None, None)]
    assert state.sell(home(-121.99, dealer_id="007")).rows_unchanged == 1


def test_agencies_counts_become_their_citys_rate_through_a_crosswalk(agency):
    crosswalk = agency.write(
        [{"ORI9": ori, "FSTATE": 6, "FPLACE": 562} for ori in ("CA0010100", "CA001979E")]
    )
    headers = ("ORI", "Year", "Population", "Months reported", "Violent crime", "Property crime")
    reports = [
        ("CA00101", 2019, "50,000", 12, 190, ""),
        ("CA001979E", 2019, 0, 6, 5, 7),
        ("CA00101", 2020, "50,000", 2, 30, 100),
        ("CA09999", 2019, 100, 12, 1, 1),
    ]
    rows = (dict(zip(headers, report, strict=True)) for report in reports)
    done = agency.load("place-crime", *rows, crosswalk=crosswalk)
    with session() as connection:
        rates = read_city_rates(connection, "place-crime").sort("year")
    assert rates.rows() == [("0600562", 2019, 400, None, None), ("0600562", 2020, None, None, None)]
    assert done.rejections == {"the agency is not in the crosswalk": 1}


def test_two_different_counts_for_one_city_and_year_are_refused(agency):
    rows = ({"geoid": 600562, "year": 2019, "population": 9, "violent": n} for n in (1, 2))
    with pytest.raises(InputError, match="several rows for 0600562 2019"):
        agency.load("place-crime", *rows)
