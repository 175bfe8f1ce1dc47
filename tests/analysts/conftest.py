"""One small synthetic atlas with a row in every layer, named as the demo names its datasets."""

import numpy as np
import pandas as pd
import psycopg
import pytest

import gvatlas
from gvatlas.api.bym import fit_bym, simulate_tracts
from gvatlas.api.compare import compare
from gvatlas.api.sales import simulate_sales
from gvatlas.api.synthetic import load_synthetic
from gvatlas.database import server
from gvatlas.models import city

NAMES = ["=1+1", "<script>alert(1)</script>", "'); DROP TABLE core.outlet; --", "Doña Ana"]


def fill(folder):
    random = np.random.default_rng(1)
    tracts = city.tracts(random, 40)
    load_synthetic("tracts", tracts.to_file, name="demo_city", suffix=".gpkg")
    gvatlas.simulate_shots(name="demo_shots", events=2000, days=240, theta=0.3)
    # Sensors reach the west late, so the background has two zones.
    west = tracts.geoid[tracts.bounds.maxx < -98.31]
    gvatlas.fit_hawkes(
        events="demo_shots",
        coverage="demo_city",
        area_start=[f"{geoid}=2021-04-01" for geoid in west],
        find_gaps=False,
        method="laplace",
        placebos=0,
    )
    slopes = tuple(simulate_tracts(name="demo_tracts", tracts="demo_city").slopes)
    for options in {"name": "no_covariates"}, {"log": slopes}, {"log": slopes, "compare": True}:
        fit_bym(tracts="demo_tracts", outcome="events", method="laplace", draws=400, **options)

    def points(count, **columns):
        lon, lat = random.normal([-98.3, 38.9], 0.02, (count, 2)).T
        return pd.DataFrame({"key": range(count), "lon": lon, "lat": lat, **columns})

    times = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 340_000, 600), "min")
    crimes = points(600, time=times, offense=random.choice(["ROBBERY", "THEFT"], 600))
    outlets = points(80, name=NAMES * 20, type=random.choice(["Tavern", "Liquor Store"], 80))
    for kind, rows in ("crimes", crimes), ("outlets", outlets):
        rows.assign(synthetic=True).to_csv(folder / f"{kind}.csv", index=False)
        gvatlas.load(kind, folder / f"{kind}.csv", name=kind)
    compare(["demo_shots", "crimes"], tracts="demo_city")
    simulate_sales(name="demo_sales", sales=12_000)
    publish = "SELECT restricted.publish_tract_sales('demo_sales', 'demo_sales_recoveries')"
    gvatlas.sql(publish, role="etl")


@pytest.fixture(scope="session")
def atlas_template(cluster, tmp_path_factory):
    with psycopg.connect(cluster.url(server.ADMIN, "postgres"), autocommit=True) as admin:
        admin.execute("CREATE DATABASE atlas TEMPLATE gvatlas OWNER gvatlas_owner")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GVATLAS_DATABASE_URL", cluster.url("gvatlas_owner", "atlas"))
        fill(tmp_path_factory.mktemp("atlas"))
    return "atlas"


@pytest.fixture
def atlas(cluster, atlas_template, monkeypatch):
    """The shared atlas, for a test that changes nothing."""
    monkeypatch.setenv("GVATLAS_DATABASE_URL", cluster.url("gvatlas_owner", atlas_template))


@pytest.fixture
def layers(atlas):
    """The name of every view in gis."""
    views = gvatlas.sql("SELECT viewname FROM pg_views WHERE schemaname = 'gis' ORDER BY 1")
    return views.viewname.tolist()
