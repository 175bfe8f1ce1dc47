import pytest

from gvatlas.api.load import load
from gvatlas.errors import InputError

TEXAS = {"timezone": "America/Chicago"}
POSITIONS = {"column": ["key=1", "name=2", "address=3", "city=4", "state=5", "zip=6"]}


@pytest.mark.parametrize(
    ("kind", "file", "options", "read", "duplicate", "rejected"),
    [
        ("shots", "dc/shots_2006_2013.csv", {}, 39_066, 0, 1),
        ("shots", "dc/shots_2018_h1.xlsx", {}, 2_275, 0, 0),
        ("shots", "cities/nypd_shootings_2006_2019.csv", {}, 21_626, 4_595, 0),
        ("shots", "cities/chicago_shootings_2018_2021.csv", {}, 8_420, 0, 0),
        ("shots", "cities/springfield_shots_2008_2018.csv", {}, 10_212, 0, 3),
        ("crimes", "dc/Crime_Incidents_in_201[78].zip", {}, 66_962, 11, 0),
        ("crimes", "dc/arrests_2024.csv", {}, 20_386, 0, 37),
        ("crimes", "houston/*10.xls", TEXAS, 22_855, 0, 0),
        ("crimes", "houston/nibrs_2018_06.csv", TEXAS, 21_385, 0, 0),
        ("crimes", "houston/crime_2010_geocoded.csv.gz", {}, 86_314, 0, 203),
        ("outlets", "dc/liquor_licenses_2016.geojson", {}, 2_012, 0, 0),
        ("outlets", "dc/liquor_licenses_2016_addresses.xlsx", {}, 1_926, 0, 1),
        ("outlets", "dc/liquor_licenses_2010_addresses.xlsx", {}, 1_606, 0, 0),
        ("outlets", "houston/mixed_beverage_2015_04.csv", POSITIONS, 15_147, 1_091, 0),
        ("tracts", "dc/tl_2017_11_tract.zip", {}, 179, 0, 0),
        ("tracts", "disease_mapping/nycTracts10.*", {}, 2_168, 0, 0),
    ],
)
def test_every_row_is_accounted_for_and_a_second_load_changes_nothing(
    database, real_data, kind, file, options, read, duplicate, rejected
):
    first, second = (load(kind, real_data / file, name="d", **options) for _ in range(2))
    assert (first.rows_read, first.rows_duplicate, first.rows_rejected) == (
        read,
        duplicate,
        rejected,
    )
    assert (second.rows_loaded, second.rows_unchanged) == (0, first.rows_loaded)


@pytest.mark.parametrize(
    ("kind", "file", "cause"),
    [
        ("crimes", "houston/jan10.xls", "time zone is unknown"),
        ("outlets", "houston/mixed_beverage_2015_04.csv", "no header row"),
    ],
)
def test_a_file_that_needs_an_option_says_why(database, real_data, kind, file, cause):
    with pytest.raises(InputError, match=cause):
        load(kind, real_data / file, name="d")


def test_the_local_workbook_and_the_utc_shapefile_agree_on_every_instant(real_data, rows):
    load("shots", real_data / "dc/shots_2014_2017.xlsx", name="local")
    load("shots", real_data / "dc/shots_2014_2019_utc.zip", name="utc")
    assert rows("""
        SELECT count(*), count(*) FILTER (WHERE a.occurred_at = b.occurred_at)
        FROM core.shot a JOIN core.shot b USING (source_key) WHERE a.dataset < b.dataset
    """) == [(28_343, 28_343)]


def test_tracts_have_their_published_population_and_pairs(real_data, rows):
    for rule, pairs in (("queen", 542), ("rook", 450)):
        load("tracts", real_data / "dc/tracts_2010.geojson", name="dc", adjacency=rule)
        assert rows("SELECT count(*) FROM core.tract_neighbor") == [2 * pairs]
    assert rows("SELECT sum(population) FROM core.tract") == [601_723]
    for table in ("DP02", "DP03", "DP04", "DP05"):
        path = real_data / f"dc/ACS_12_5YR_{table}.csv"
        assert load("measures", path, name="dc", prefix=f"{table}_").rows_loaded == 179
    assert rows("""
        SELECT label, value FROM core.measure JOIN core.tract_measure USING (dataset, measure)
        WHERE measure = 'DP05_HC01_VC03' AND geoid = '11001000100'
    """) == [("Estimate; SEX AND AGE - Total population", 5040)]


def test_state_and_national_tables_load_into_a_county(real_data, rows):
    load("tracts", real_data / "houston/harris_tracts_2010.geojson", name="d")
    for file in ("svi_texas.csv", "ruca_2010.csv"):
        assert load("measures", real_data / "census" / file, name="d").rows_loaded == 786
    assert rows("SELECT count(population) FROM core.tract") == [786]


def test_areas_without_polygons_take_an_edge_list(real_data, rows):
    load("tracts", real_data / "disease_mapping/scotland_lip.csv", name="d")
    load("neighbors", real_data / "disease_mapping/scotland_adjacency.csv", name="d")
    assert rows("SELECT count(*) FROM core.tract_neighbor") == [264]
