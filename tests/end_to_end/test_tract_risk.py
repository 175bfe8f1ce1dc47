import subprocess
import sys
from pathlib import Path

import pytest

import gvatlas
from gvatlas.api.bym import fit_bym
from gvatlas.api.load import load
from gvatlas.api.measures import derive

EXAMPLES = Path(__file__).parents[2] / "examples"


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


def test_the_paper_runs_on_washington_from_files_to_tables(database, real_data, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    script = EXAMPLES / "tract_risk_dc.sh"
    subprocess.run(["sh", script, real_data, "--method", "laplace"], check=True)
    run = gvatlas.get_run("dc_paper")
    assert len(run.table("tract_risk")) == 179
    assert run.table("model_comparison").sort_values("dic")["model"].iloc[-1] == "I"
    assert run.table("covariate_selection").query("selected")["group_name"].nunique() == 3
    drugs = run.table("coefficient").set_index("measure").loc["drug_density"]
    assert drugs["zeros"] > 50
    assert drugs["shifted_q025"] > 0
