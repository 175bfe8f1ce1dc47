import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import shapely

import gvatlas
from gvatlas.api.bym import fit_bym, simulate_tracts
from gvatlas.database.connection import connect
from gvatlas.exporting.styles import MAPS

PLAIN_TYPES = {"integer", "double precision", "text", "date", "timestamp without time zone"}


def as_gis(query, parameters=None):
    return gvatlas.sql(query, parameters, role="gis")


def test_every_gis_view_meets_the_needs_of_gis_clients(layers):
    kinds = as_gis(
        "SELECT relkind, reloptions FROM pg_class WHERE relnamespace = 'gis'::regnamespace"
    )
    assert kinds.to_numpy().tolist() == [["v", None]] * len(layers)
    listed = as_gis("SELECT * FROM geometry_columns").set_index("f_table_name")
    assert sorted(listed.index) == layers
    for layer in layers:
        columns = as_gis(
            "SELECT attname, format_type(atttypid, NULL) AS type FROM pg_attribute "
            "WHERE attrelid = %s::regclass ORDER BY attnum",
            [f"gis.{layer}"],
        )
        assert all(re.fullmatch("[a-z][a-z0-9_]{0,29}", name) for name in [layer, *columns.attname])
        assert columns.type[0] == "integer"
        assert columns[~columns.type.isin(PLAIN_TYPES)].to_numpy().tolist() == [
            ["geom", "geometry"]
        ]

        rows = as_gis(f"SELECT * FROM gis.{layer}")
        key = rows.iloc[:, 0]
        assert (layer, len(rows) > 0, key.is_unique, key.min() > 0) == (layer, True, True, True)
        assert rows.is_valid.all()
        assert set(rows.geom_type.str.upper()) == {listed.type[layer]}
        assert listed.srid[layer] == rows.crs.to_epsg() == 4326
        assert set(rows.synthetic) == {1}


def test_a_map_window_and_a_key_reach_an_index_in_every_view(layers):
    with connect("gis") as connection:
        connection.execute("SET enable_seqscan = off")

        def plan(query):
            return "\n".join(line for (line,) in connection.execute(f"EXPLAIN {query}"))

        for layer in layers:
            key = connection.execute(f"SELECT * FROM gis.{layer} LIMIT 0").description[0].name
            by_key = plan(f"SELECT * FROM gis.{layer} WHERE {key} = 1")
            assert re.search(rf"Index Cond: .*{key} = 1", by_key), by_key
            window = plan(
                f"SELECT * FROM gis.{layer} WHERE geom && ST_MakeEnvelope(0, 0, 1, 1, 4326)"
            )
            assert re.search(r"Index Cond: .*(geom|link) &&", window), window


def test_result_layers_hold_what_the_fits_stored(atlas):
    risk = as_gis("SELECT * FROM gis.tract_risk WHERE run_name = 'demo_tracts'").set_index("geoid")
    stored = gvatlas.get_run("demo_tracts").table("tract_risk").set_index("geoid")
    assert risk.relative_risk.to_dict() == stored.relative_risk.to_dict()
    assert set(as_gis("SELECT run_name FROM gis.tract_risk").run_name) == {
        "demo_tracts",
        "no_covariates",
    }

    events = as_gis("SELECT * FROM gis.event_trigger").set_index("event_id")
    run = gvatlas.get_run("demo_shots")
    assert len(events) == run.metrics["events"]
    links = as_gis("SELECT * FROM gis.trigger_link")
    ends = links.get_coordinates().to_numpy().reshape(-1, 2, 2)
    for end, event in enumerate([links.parent_event_id, links.event_id]):
        assert ends[:, end] == pytest.approx(
            events.geom[event].get_coordinates().to_numpy(), abs=1e-9
        )
    likely = events[events.triggered_probability > 0.5]
    moved = likely.geom.to_numpy() != events.geom[likely.parent_event_id].to_numpy()
    assert set(links.event_id) == set(likely.index[moved])

    cells = as_gis("SELECT expected, ST_Area(geom::geography) AS area FROM gis.background")
    assert cells.expected.sum() == pytest.approx(run.parameters["mean"].m0 * len(events), rel=0.002)
    assert cells["area"].to_numpy() == pytest.approx(250**2, rel=0.001)


def test_a_saved_filter_follows_the_latest_successful_run(database):
    simulate_tracts(name="town", size=16)
    saved = "SELECT DISTINCT run_id FROM gis.tract_risk WHERE run_name = 'town'"
    options = {"tracts": "town", "method": "laplace", "draws": 400}
    for _ in range(2):
        latest = fit_bym(outcome="events", **options).run_id
        assert as_gis(saved).run_id.tolist() == [latest]
    with pytest.raises(gvatlas.InputError):
        fit_bym(outcome="no such measure", **options)
    assert as_gis(saved).run_id.tolist() == [latest]


@pytest.mark.parametrize(
    ("as_of", "wanted"), [(None, ["1", "3"]), ("2011-01-01", ["1", "2"]), ("2013-01-01", ["1"])]
)
def test_the_map_of_licences_in_force_agrees_with_the_counts(database, tmp_path, as_of, wanted):
    (tmp_path / "outlets.csv").write_text(
        "license,type,status,issue date,end date,lon,lat\n"
        "1,Tavern,Active,2010-01-15,,-98.3,38.901\n"
        "2,Tavern,Cancelled,2010-01-15,2012-06-30,-98.3,38.902\n"
        "3,Tavern,Active,2015-01-15,,-98.3,38.903\n"
        "4,Tavern,Pending,,,-98.3,38.904\n"
    )
    gvatlas.load("outlets", tmp_path / "outlets.csv", name="bars", as_of=as_of)
    (drawn,) = (map.where for map in MAPS if map.view == "outlet")
    for condition in drawn, "outlet_id IN (SELECT core.active_licenses('bars'))":
        found = gvatlas.sql(f"SELECT source_key FROM gis.outlet WHERE {condition} ORDER BY 1")
        assert found.source_key.tolist() == wanted


def test_a_measure_that_is_nearly_always_zero_still_gets_two_classes(database, tmp_path):
    boxes = [shapely.box(-98, y / 100, -97.99, (y + 1) / 100).wkt for y in range(3800, 3850)]
    rows = {"geoid": [f"t{n}" for n in range(50)], "geometry": boxes, "stadiums": [1] + [0] * 49}
    pd.DataFrame(rows).to_csv(tmp_path / "tracts.csv", index=False)
    gvatlas.load("tracts", tmp_path / "tracts.csv", name="strip")
    (path,) = gvatlas.export(tmp_path / "map.qgs", table="tract_measure")
    labels = [rule.get("label") for rule in ElementTree.parse(path).iter("rule")]
    assert labels == ["under 1", "1 or more", "unknown"]


@pytest.mark.parametrize("supplied", [False, True])
def test_neighbour_lines_keep_their_keys_and_follow_their_polygons(database, tmp_path, supplied):
    def load(east):
        boxes = [
            f"POLYGON(({x} 38, {x + 1} 38, {x + 1} 39, {x} 39, {x} 38))"
            for x in east + np.arange(3)
        ]
        rows = pd.DataFrame({"geoid": list("abc"), "geometry": boxes, "bars": [1, 2, 3]})
        rows.to_csv(tmp_path / "tracts.csv", index=False)
        gvatlas.load("tracts", tmp_path / "tracts.csv", name="row")

    def lines():
        return as_gis(
            "SELECT feature_id, ST_AsText(geom) AS line FROM gis.tract_neighbor ORDER BY geoid"
        )

    load(-99)
    if supplied:
        (tmp_path / "pairs.csv").write_text("geoid,neighbor_geoid\nb,a\nb,c\n")
        gvatlas.load("neighbors", tmp_path / "pairs.csv", name="row")
    before, measures = lines(), as_gis("SELECT feature_id FROM gis.tract_measure ORDER BY 1")
    assert before.line.tolist() == [
        "LINESTRING(-98.5 38.5,-97.5 38.5)",
        "LINESTRING(-97.5 38.5,-96.5 38.5)",
    ]
    load(-99)
    assert lines().equals(before)
    assert as_gis("SELECT feature_id FROM gis.tract_measure ORDER BY 1").equals(measures)
    load(-98)
    assert lines().line[0] == before.line[1]
