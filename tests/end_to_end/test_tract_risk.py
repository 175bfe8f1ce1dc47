import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gvatlas
from gvatlas import settings
from gvatlas.api.bym import fit_bym, simulate_tracts
from gvatlas.api.load import load
from gvatlas.api.measures import derive
from gvatlas.models import stan
from gvatlas.models.bym import nuts

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("method", ["nuts", "laplace"])
def test_scotland_matches_the_published_posterior(database, real_data, method):
    folder = real_data / "disease_mapping"
    load("tracts", [folder / "scotland_lip.csv"], name="scotland", column=["geoid=area"])
    load("neighbors", [folder / "scotland_adjacency.csv"], name="scotland")
    derive("0.1 * x", tracts="scotland", as_="outdoor")
    means = fit_bym(
        tracts="scotland",
        outcome="y",
        expected="E",
        covariate="outdoor",
        standardize=False,
        coefficient_sd=1,
        method=method,
    ).parameters["mean"]
    # From Mitzi Morris's Stan case study of the intrinsic CAR.
    assert means["intercept"] == pytest.approx(-0.217, abs=0.2 * 0.129)
    assert means["beta[outdoor]"] == pytest.approx(0.365, abs=0.2 * 0.134)
    assert means["sigma"] == pytest.approx(0.514, abs=0.2 * 0.089)
    assert means["rho"] == pytest.approx(0.878, abs=0.2 * 0.144)


def test_the_paper_runs_on_washington_from_files_to_tables(database, example):
    example("tract_risk_dc", step="fit")
    run = gvatlas.get_run("dc_paper")
    assert len(run.table("tract_risk")) == 179
    assert run.table("model_comparison").sort_values("dic")["model"].iloc[-1] == "I"
    assert run.table("covariate_selection").query("selected")["group_name"].nunique() == 3
    drugs = run.table("coefficient").set_index("measure").loc["drug_density"]
    assert drugs["zeros"] > 50
    assert drugs["shifted_q025"] > 0


def test_a_fit_writes_nothing_to_the_installation_and_needs_no_compiler(database, tmp_path):
    stan.load(nuts.PROGRAM)
    simulate_tracts(size=36)
    installed = tmp_path / "installed"
    for folder in "platform", "sql", "alembic":
        shutil.copytree(ROOT / folder, installed / folder, ignore=lambda *_: ["__pycache__"])
    # Permissions do not stop root, but a file in the place of each cache folder does.
    for package in list(installed.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    before = set(installed.rglob("*"))
    environment = os.environ | {
        "PATH": "",
        "PYTHONPATH": str(installed / "platform"),
        "GVATLAS_CACHE": str(settings.cache()),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    script = "from gvatlas.api.bym import *; fit_bym(tracts='synthetic_tracts', outcome='events')"
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=installed, check=True)
    assert gvatlas.list_runs()["status"].to_list() == ["succeeded"]
    assert set(installed.rglob("*")) == before
