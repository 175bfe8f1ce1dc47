import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import gvatlas
from gvatlas.api.sales import simulate_sales
from gvatlas.database.connection import session
from gvatlas.errors import InputError
from gvatlas.models.risk.features import Sources, build_features
from gvatlas.models.risk.simulation import outcomes
from gvatlas.models.risk.simulation.market import make_market
from gvatlas.models.risk.simulation.region import LOTS, Region

SIZE = 500_000


@pytest.fixture(scope="module")
def state():
    rng = np.random.default_rng(7)
    region = Region.make(rng, SIZE)
    market = make_market(rng, region, SIZE, 0)
    sales = outcomes.with_risk(region, market, coin_flips=False)
    return region, market, sales, *outcomes.draw_outcomes(rng, sales)


def test_recoveries_follow_the_true_risk_at_the_papers_rates(state):
    *_, sales, lost, recoveries = state
    made = sales.with_columns(lost=lost).filter(~pl.col("denied")).with_row_index()
    pairs = made.join(recoveries, ["maker", "serial"])
    soon = pairs.filter((pl.col("day_right") - pl.col("day")).is_between(0, 365))
    recovered = made["index"].is_in(soon["index"].implode())

    assert made["risk"].mean() == pytest.approx(0.002, abs=5e-5)
    assert recovered.sum() == pytest.approx(made["risk"].sum(), rel=0.1)
    assert roc_auc_score(recovered, made["risk"]) == pytest.approx(0.86, abs=0.025)
    assert soon["crime"].is_in(list(outcomes._VIOLENT_CRIMES)).mean() == pytest.approx(0.134, 0.25)
    assert recoveries.height / SIZE == pytest.approx(0.0487, abs=1e-4)
    assert made["lost"].is_not_null().mean() == pytest.approx(0.008, rel=0.1)
    assert soon["lost"].is_not_null().mean() == pytest.approx(0.069, rel=0.35)
    assert made.select("maker", "serial").is_duplicated().mean() > 0.1


@pytest.mark.parametrize(
    ("trait", "recovered", "others"),
    [
        (pl.col("age"), 34, 44),
        (pl.col("class") == "large", 0.44, 0.31),
        (pl.col("class") == "medium", 0.34, 0.23),
        (pl.col("class") == "centerfire", 0.06, 0.15),
        (pl.col("race") == "Black", 0.19, 0.04),
        (pl.col("race") == "Hispanic", 0.30, 0.17),
        (pl.col("race") == "White", 0.39, 0.64),
        (pl.col("RPL_THEME1"), 0.60, 0.45),
        (pl.col("violent"), 0.14, 0.046),
        (pl.col("firearm"), 0.049, 0.016),
        (pl.col("drug"), 0.102, 0.028),
        (pl.col("alcohol"), 0.14, 0.071),
    ],
)
def test_recovered_guns_differ_from_the_rest_as_in_the_paper(state, trait, recovered, others):
    region, market, sales, *_ = state
    values = outcomes.circumstances(region, market).select(trait).collect().to_series()
    made = ~sales["denied"]
    assert np.average(values, weights=sales["risk"]) == pytest.approx(recovered, rel=0.15)
    assert values.filter(made).mean() == pytest.approx(others, rel=0.15)


def test_a_seed_fixes_the_files_and_coin_flips_level_the_risk(tmp_path):
    one, same, other = (
        simulate_sales(out=tmp_path / str(n), sales=1000, seed=seed, coin_flips=True).files
        for n, seed in enumerate([1, 1, 2])
    )
    assert all(one[stem].read_bytes() == same[stem].read_bytes() for stem in one)
    assert one["sales"].read_bytes() != other["sales"].read_bytes()
    assert pl.read_csv(one["true_risk"])["risk"].n_unique() == 1


def test_loading_the_files_gives_back_what_was_simulated(database, tmp_path):
    made = simulate_sales(out=tmp_path, name="sim", sales=8000, earlier=2000, seed=3)
    rng = np.random.default_rng(3)
    region = Region.make(rng, 10_000)
    market = make_market(rng, region, 8000, 2000)
    truth = outcomes.circumstances(region, market).filter(~pl.col("denied")).collect()
    with session() as connection:
        sources = Sources("sim", "sim_recoveries", "sim_arrests", "sim_place_crime")
        features = build_features(connection, sources, start=None, end=None)
    found = pl.DataFrame(features.values, [p.name for p in features.predictors]).fill_nan(None)

    assert not any(done.rows_rejected or done.rows_duplicate for done in made.loads.values())
    assert not any("code table" in note for done in made.loads.values() for note in done.notes)
    assert gvatlas.sql("SELECT synthetic FROM core.dataset")["synthetic"].all()
    assert features.dropped == []
    assert features.sales["sale_id"].equals(pl.read_csv(made.files["true_risk"])["sale_id"])
    for name, expected in {
        "female": truth["female"],
        "race_black": truth["race"] == "Black",
        "large_caliber": truth["class"] == "large",
        "rimfire_rifle": truth["class"] == "rimfire",
        "rifle_frame": truth["class"] == "rifle frame",
        "revolver": truth["revolver"],
        "inexpensive": truth["maker"] >= 10,
        "pawn_redemption": truth["kind"] == "pawn",
    }.items():
        assert found[name].eq_missing(expected).all(), name
    assert (found["any_drug_arrest"] == truth["drug"]).mean() > 0.998  # some are 30 years old
    assert (found["age"] == truth["age"]).mean() > 0.99  # the simulation has no leap years
    svi = found["purchaser_svi_socioeconomic"]
    assert 0.96 < svi.is_not_null().mean() < 0.99
    assert ((svi - truth["RPL_THEME1"]).abs() < 1e-6).mean() > 0.995
    lots = truth["lot"], market.dealers["lot"].gather(truth["dealer"])
    km = region.distance_km(*(lot.to_numpy() // LOTS for lot in lots))
    assert ((found["distance_km"] - pl.Series(km)).abs() < 4).mean() > 0.995


def test_a_simulation_never_overwrites_real_data(database):
    gvatlas.sql(
        "INSERT INTO core.dataset (dataset, kind) VALUES ('a_dealers', 'dealers')", role="etl"
    )
    with pytest.raises(InputError, match="holds real data"):
        simulate_sales(name="a", sales=1000)
