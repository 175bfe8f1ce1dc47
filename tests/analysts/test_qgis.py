"""The exports in real QGIS and GDAL. GVATLAS_TEST_QGIS names the prefix that they are under."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import gvatlas

pytestmark = pytest.mark.slow


@pytest.fixture
def run(cluster):
    """Run a program of that installation, logged in as the gis role."""
    if "GVATLAS_TEST_QGIS" not in os.environ:
        pytest.skip("GVATLAS_TEST_QGIS does not name a conda environment that has qgis")
    prefix = Path(os.environ["GVATLAS_TEST_QGIS"])
    environment = {
        "HOME": os.environ["GVATLAS_HOME"],
        "PGUSER": "gvatlas_gis",
        "PGPASSWORD": cluster.passwords["gvatlas_gis"],
        "PROJ_DATA": prefix / "share/proj",
        "GDAL_DATA": prefix / "share/gdal",
        "PYTHONPATH": prefix / "share/qgis/python",
        "QGIS_PREFIX_PATH": prefix,
        "QT_QPA_PLATFORM": "offscreen",
    }

    def run(program, *arguments):
        command = [prefix / "bin" / program, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return done

    return run


def count(table, condition="true"):
    return gvatlas.sql(f"SELECT count(*) FROM gis.{table} WHERE {condition}").iloc[0, 0]


def test_qgis_opens_the_project_and_draws_every_layer(run, layers, tmp_path):
    (project,) = gvatlas.export(tmp_path / "atlas.qgs")
    found = json.loads(run("python", Path(__file__).with_name("open_in_qgis.py"), project).stdout)
    assert found["crs"] == "EPSG:3857"
    assert sorted({layer["table"] for layer in found["layers"]}) == layers
    for layer in found["layers"]:
        assert layer["valid"], layer["name"]
        assert layer["features"] == count(layer["table"], layer["subset"]), layer["name"]
        assert len(layer["colors"]) > 1, layer["name"]
    # The opening view is the risk map, with tracts well below and well above the mean.
    assert {"#67a9cf", "#ef8a62"} <= set(found["opening"])


def test_ogrinfo_reads_every_layer_live_and_exported(
    run, cluster, atlas_template, layers, tmp_path
):
    (package,) = gvatlas.export(tmp_path / "atlas.gpkg")
    live = f"PG:host=127.0.0.1 port={cluster.port} dbname={atlas_template} active_schema=gis"
    for source in live, package:
        done = run("ogrinfo", "-ro", "-geom=SUMMARY", source, *layers)
        read = re.findall(r"^OGRFeature\((\w+)\)", done.stdout, re.MULTILINE)
        assert {layer: read.count(layer) for layer in layers} == {n: count(n) for n in layers}
        assert done.stdout.count('ID["EPSG",4326]') == len(layers)
        assert not done.stderr
