import geopandas
import numpy as np
import pytest
import shapely
from libpysal.graph import Graph

import gvatlas
from gvatlas.api.load import load
from gvatlas.errors import InputError
from gvatlas_etl.adjacency import find_neighbors

PAIRS = """
    SELECT geoid || neighbor_geoid FROM core.tract_neighbor WHERE geoid < neighbor_geoid ORDER BY 1
"""
TWO = "GEOID,population\n06037101110,4731\n06037101122,3664\n"


def square(x, y, height=1, gap=0.0):
    return shapely.box(
        -77 + x / 100 + gap, 38.9 + y / 100, -77 + (x + 1) / 100, 38.9 + (y + height) / 100
    )


@pytest.mark.parametrize(
    "text",
    [
        "GEOID\n6037101110\n",
        "FIPS,pop\n6037101110.0,5\n",
        "GEO_ID,pop\n1400000US06037101110,5\n",
        "state,county,tract\n6,37,101110\n",
    ],
)
def test_a_census_geoid_is_eleven_digits_of_text(put, rows, text):
    put("tracts", text)
    assert rows("SELECT geoid FROM core.tract") == ["06037101110"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("TRACT,pop\n001001,5\n", "without their state and county"),
        ("GEOID,pop\n1.1001E+10,5\n", "lost digits"),
        (TWO + "06037101110,1\n", "several rows"),
        ("GEOID;population\n06037101110;4.731\n", "--decimal"),
    ],
)
def test_unsafe_keys_and_numbers_are_refused(put, text, cause):
    with pytest.raises(InputError, match=cause):
        put("tracts", text)


def test_a_tracts_name_is_its_code_in_hundredths(put, rows):
    put("tracts", "State,County,Tract,TractPop\n6,37,1011.00,4731\n")
    assert rows("SELECT geoid, population FROM core.tract") == [("06037101100", 4731)]


def test_other_areas_keep_any_key(put, rows):
    put("tracts", "area,y\n007,1\nNorth side,2\n")
    assert rows("SELECT geoid FROM core.tract ORDER BY 1") == ["007", "North side"]


def test_codes_for_missing_values_become_null(put, rows):
    put("tracts", TWO)
    put(
        "measures",
        'FIPS,a,b,c,RUCA\n6037101110,-666666666,-999,(X),99\n6037101122,"1,250",0.5,7%,1\n',
    )
    found = rows(
        "SELECT value FROM core.tract_measure WHERE measure <> 'population' "
        "ORDER BY geoid, lower(measure)"
    )
    assert found == [None] * 4 + [1250, 0.5, 7, 1]


def test_another_census_is_named_but_other_counties_are_only_out_of_scope(put):
    put("tracts", TWO)
    done = put("measures", "GEOID,a\n06037101110,1\n06037101122,2\n48201542301,3\n")
    assert (done.rows_loaded, [*done.rejections.values()]) == (2, [1])
    assert "out of scope" in next(iter(done.rejections))
    with pytest.raises(
        InputError, match=r"1 rows match, 2 rows name no tract.*1 tracts have no row"
    ):
        put("measures", "GEOID,b\n06037101110,1\n06037101123,2\n06037101124,2\n")


@pytest.mark.parametrize("labels", ["", "Id2,Geography,Percent; {}\n"])
def test_a_column_with_another_meaning_overwrites_nothing(put, rows, labels):
    def table(meaning, first, second):
        body = f"06037101110,Tract A,{first}\n06037101122,Tract B,{second}\n"
        return f"GEO.id2,GEO.display-label,HC03_VC04\n{labels.format(meaning)}{body}"

    put("tracts", TWO)
    put("measures", table("Families", 1, 2), file="DP02.csv")
    with pytest.raises(InputError, match="--prefix"):
        put("measures", table("Workers", 3, 4), file="DP03.csv")
    put("measures", table("Workers", 3, 4), file="DP03.csv", prefix="dp03_")
    assert put("measures", table("Families", 1, 9), file="corrected.csv").rows_loaded == 1
    query = (
        "SELECT value FROM core.tract_measure WHERE measure ~ 'VC04' ORDER BY lower(measure), geoid"
    )
    assert rows(query) == [3, 4, 1, 9]


def test_a_shuffled_grid_has_four_rook_and_six_queen_pairs(put_areas, rows):
    grid = {"d": square(1, 1), "a": square(0, 0), "c": square(0, 1), "b": square(1, 0)}
    put_areas(grid)
    assert rows(PAIRS) == ["ab", "ac", "ad", "bc", "bd", "cd"]
    assert rows("SELECT count(*) FROM core.tract_neighbor") == [12]
    put_areas(grid, adjacency="rook")
    assert rows(PAIRS) == ["ab", "ac", "bd", "cd"]
    put_areas(grid, adjacency="distance", distance_m=1000)  # 867 m wide, and 1,110 m high
    assert rows(PAIRS) == ["ab", "cd"]


@pytest.mark.parametrize("rule", ["queen", "rook"])
def test_slivers_and_edges_without_a_shared_vertex_make_neighbours(put_areas, rows, rule):
    areas = {
        "a": square(0, 0, 3),
        "b": square(1, 1),
        "c": square(2, 1, gap=1e-7),
        "z": square(9, 9),
    }
    done = put_areas(areas, adjacency=rule)
    assert rows(PAIRS) == ["ab", "bc"]
    assert any("components: 2" in note and "Islands: z" in note for note in done.notes)


@pytest.mark.parametrize("rule", ["queen", "rook"])
def test_neighbours_of_a_clean_map_are_those_that_libpysal_finds(rule):
    points = np.random.default_rng(3).uniform([-77, 38], [-76, 39], (150, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points)))
    peer = Graph.build_contiguity(geopandas.GeoSeries(cells), rook=rule == "rook").adjacency.index
    assert set(map(tuple, find_neighbors(cells, rule)[0].T)) == {(i, j) for i, j in peer if i < j}


def test_a_self_crossing_polygon_is_repaired_and_reported(put_areas, rows):
    bow = shapely.Polygon([(-77, 38), (-76, 39), (-76, 38), (-77, 39)])
    assert any("Repaired 1" in note for note in put_areas({"bow": bow}).notes)
    assert rows("SELECT ST_IsValid(geom), ST_Area(geom) FROM core.tract") == [(True, 0.5)]


def test_supplied_neighbours_outlast_a_reload_and_replace_drops_tracts(put, put_areas, rows):
    areas = {"a": square(0, 0), "b": square(1, 0), "c": square(5, 5)}
    put_areas(areas)
    put("neighbors", "3\na 1\nc\nb 1\nc\nc 2\na b\n", file="w.gal")
    put_areas(areas)
    assert rows(PAIRS) == ["ac", "bc"]
    del areas["a"]
    assert put_areas(areas, replace=True).rows_deleted == 1
    assert rows(PAIRS) == ["bc"]


def test_a_latin_1_shapefile_names_the_option_that_gives_the_right_text(tmp_path, rows):
    path = tmp_path / "counties.shp"
    layer = geopandas.GeoDataFrame({"name": ["Doña Ana"]}, geometry=[square(0, 0)], crs=4326)
    layer.to_file(path, encoding="ISO-8859-1")
    path.with_suffix(".cpg").unlink()
    with pytest.raises(InputError, match="--encoding"):
        load("tracts", path, name="d")
    load("tracts", path, name="d", encoding="latin-1")
    assert rows("SELECT geoid FROM core.tract") == ["Doña Ana"]


def test_the_planner_knows_a_second_datasets_size_at_once(database, tmp_path):
    for name in ("first", "second"):
        rows = "".join(f"{name}{number},{number}\n" for number in range(3000))
        (tmp_path / "areas.csv").write_text(f"geoid,rate\n{rows}")
        gvatlas.load("tracts", tmp_path / "areas.csv", name=name)
    for table in ("tract", "tract_measure"):
        query = f"EXPLAIN (FORMAT json) SELECT * FROM core.{table} WHERE dataset = 'second'"
        (found,) = gvatlas.sql(query).iloc[0, 0]
        assert found["Plan"]["Plan Rows"] == pytest.approx(3000, rel=0.2)
