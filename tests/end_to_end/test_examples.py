from pathlib import Path

import pytest

import gvatlas

pytestmark = pytest.mark.slow


def test_the_demo_ends_by_naming_its_report_and_redoes_nothing(
    database, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    first = cli("demo")
    report = Path(first.out.splitlines()[-1].removeprefix("The report is "))
    assert (first.status, report.parent) == (0, tmp_path)
    assert first.out.count("Synthetic data.") == 3
    written = report.stat().st_mtime_ns
    second = cli("demo")
    assert (second.out, report.stat().st_mtime_ns) == (first.out, written)
    assert second.err.endswith("Steps of demo: 8 fresh.\n")


def test_the_papers_model_finds_more_contagion_in_washington_than_the_default(database, example):
    example("contagion_dc")
    paper, default = (gvatlas.get_run(name) for name in ("dc_contagion_paper", "dc_contagion"))
    assert paper.parameters.q025["theta"] > default.parameters.q975["theta"]
    assert gvatlas.get_run("dc_contagion_paper/holidays kept").status == "succeeded"


def test_houston_is_fitted_where_its_police_patrol(database, example):
    example("tract_risk_houston")
    observed = gvatlas.get_run("houston").table("tract_risk").observed
    assert 0 < observed.count() < len(observed) == 786
