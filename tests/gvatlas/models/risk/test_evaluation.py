from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics

from gvatlas import InputError
from gvatlas.models.risk import labels
from gvatlas.models.risk.accuracy import Calibration, Tally
from gvatlas.models.risk.disclosure import blurred
from gvatlas.models.risk.evaluation import Ranking


def scored(n, seed=1, shift=-2.5):
    random = np.random.default_rng(seed)
    score = random.beta(1, 2, n).round(2)
    probability = expit(shift + 1.2 * logit(score))
    return pl.DataFrame(
        {
            "score": score,
            "probability": probability,
            "recovered": random.random(n) < probability,
            "race": random.choice(list("abcd"), n, p=[0.7, 0.2, 0.09, 0.01]),
            "sex": random.choice(["F", "M"], n),
            "age": random.integers(18, 70, n),
        }
    )


def tally(sales):
    return Tally.of(sales["score"].to_numpy(), sales["recovered"].to_numpy())


@given(st.integers(0, 1000))
def test_auc_precision_and_thresholds_equal_scikit_learns(seed):
    sales = scored(800, seed)
    found, pair = tally(sales), (sales["recovered"], sales["score"])
    assert found.auc() == pytest.approx(metrics.roc_auc_score(*pair))
    assert found.average_precision() == pytest.approx(metrics.average_precision_score(*pair))
    false_alarms, hits, cuts = metrics.roc_curve(*pair, drop_intermediate=False)
    youden = dict(zip(cuts, hits - false_alarms, strict=True))
    assert youden[found.thresholds()["best Youden"]] == pytest.approx(max(youden.values()))


def test_the_aucs_interval_holds_the_truth_about_95_times_in_100():
    truth = tally(scored(500_000)).auc()
    found = [tally(scored(2000, seed)).summary(seed) for seed in range(200)]
    assert 0.9 <= np.mean([each["auc_q025"] <= truth <= each["auc_q975"] for each in found]) <= 0.99


def test_calibration_recovers_the_true_probabilities():
    sales = scored(200_000)
    found = Calibration.fit(tally(sales)).probability(sales["score"].to_numpy())
    assert found.sum() == pytest.approx(sales["recovered"].sum(), rel=1e-3)
    assert np.abs(found - sales["probability"].to_numpy()).mean() < 0.003


def test_the_exact_tables_equal_plain_counts():
    sales = scored(4000)
    tables = Ranking(Ranking.order(sales, 1), {"default": 0.5}, public=False).tables()
    flagged = sales["score"] >= 0.5
    (row,) = tables["risk_threshold"].to_dicts()
    sensitivity = metrics.recall_score(sales["recovered"], flagged)
    specificity = metrics.recall_score(~sales["recovered"], ~flagged)
    assert (row["sensitivity"], row["specificity"]) == pytest.approx((sensitivity, specificity))
    assert row["f_measure"] == pytest.approx(2 / (1 / sensitivity + 1 / specificity))
    assert tables["risk_ventile"]["sales"].to_list() == [200] * 20
    extreme = tables["risk_extreme"].row(by_predicate=pl.col("threshold") == 0.9, named=True)
    assert extreme["recovered"] == sales.filter(pl.col("score") >= 0.9)["recovered"].sum()
    band = tables["risk_calibration"].row(by_predicate=pl.col("min_score") == 0.3, named=True)
    assert band["sales"] == sales["score"].is_between(0.3, 0.4, closed="left").sum()
    young = sales.filter(pl.col("age") < 25)
    group = tables["risk_group"].row(by_predicate=pl.col("group_name") == "under 25", named=True)
    assert group["sensitivity"] == metrics.recall_score(young["recovered"], young["score"] >= 0.5)


@given(st.integers(0, 1000), st.sampled_from([1500, 5000, 20_000]))
def test_no_small_count_can_be_found_by_subtracting_the_public_tables(seed, n):
    sales = scored(n, seed, shift=-3)
    tables = Ranking(Ranking.order(sales, 1), tally(sales).thresholds(), public=True).tables()
    # Each row tells how many sales, and how many recoveries, lie above some place in the ranking.
    places = {(0, 0)}
    for name in ("risk_ventile", "risk_calibration"):
        places |= set(tables[name].select(pl.col("sales", "recovered").cum_sum()).rows())
    places |= {
        (r["sales"], r["recovered"]) for r in tables["risk_extreme"].to_dicts() if r.get("sales")
    }
    for row in tables["risk_threshold"].to_dicts():
        if (hits := row.get("true_positives")) is not None:
            places.add((hits + row["false_positives"], hits))
    between, recovered = np.diff(sorted(places), axis=0).T
    counts = [*recovered, *(between - recovered)]
    for row in tables["risk_group"].to_dicts():
        others = row["sales"] - row["recovered"]
        counts += [row["true_positives"], row["recovered"] - row["true_positives"]]
        counts += [row["false_positives"], others - row["false_positives"]]
    assert len(places) > 2
    assert [count for count in counts if 1 <= count <= 10] == []
    if tables["risk_group"].height:
        assert set(tables["risk_group"].group_by("attribute").agg(pl.sum("sales"))["sales"]) == {n}


def test_a_public_mean_does_not_tell_a_count_of_one_to_ten_from_none():
    assert (blurred(np.arange(10) / 300, np.full(10, 300)) == 0).all()
    assert blurred(np.array([0.5]), np.array([300]))[0] == pytest.approx(0.5, abs=10.01 / 300)
    assert np.isnan(blurred(np.array([34.0]), np.array([3]))).all()


def test_a_public_share_stays_a_share_and_hides_how_few_sales_lack_a_value():
    assert blurred(np.ones(200), np.arange(11, 211)).max() == 1
    assert len(set(blurred(np.full(3, 34.0), np.array([300, 301, 303])))) == 1


def test_a_theft_before_the_sale_is_not_a_theft_after_it():
    stolen = [date(2014, 12, 31), date(2015, 6, 1), None]
    sales = pl.DataFrame({"sale_date": date(2015, 1, 1), "stolen": stolen})
    assert labels.within_window(sales, "stolen").tolist() == [False, True, False]


def test_years_that_only_a_stray_recovery_date_covers_are_refused():
    days = pl.date_range(date(2008, 1, 1), date(2014, 12, 31), eager=True)
    found = pl.when(days.dt.year() >= 2010, days.dt.day() % 10 == 0).then(days)
    sales = pl.select(sale_date=days, recovery_date=found)
    labels.refuse_barren_years(sales, (days >= date(2009, 12, 1)).to_numpy())
    with pytest.raises(InputError, match="No gun sold in 2008, 2009 was"):
        labels.refuse_barren_years(sales, np.full(len(days), True))


def test_a_recovery_counts_through_day_365_and_trains_only_once_recorded():
    sold = date(2015, 1, 1)
    found = [sold + timedelta(days) for days in (0, 365, 366, 100)] + [None]
    recorded = [*found[:3], date(2019, 1, 1), None]
    sales = pl.DataFrame({"sale_date": sold, "recovery_date": found, "recorded_date": recorded})
    assert labels.recovered(sales, "any").tolist() == [True, True, False, True, False]
    known = labels.recovered(sales, "any", known_before=date(2018, 1, 1))
    assert known.tolist() == [True, True, False, False, False]


def test_only_covered_sales_are_labelled_and_training_ends_a_year_before_testing():
    days = pl.date_range(date(2008, 1, 1), date(2021, 12, 31), eager=True)
    covered = date(2010, 1, 1), date(2021, 12, 31)
    split = labels.split(pl.DataFrame({"sale_date": days}), covered, at_random=False, seed=1)
    labelled, train, test = (
        days.filter(part) for part in (split.labelled, split.train, split.test)
    )
    assert (labelled[0], labelled[-1]) == (date(2010, 1, 1), date(2020, 12, 31))
    assert (test[0] - train[-1]).days == 366
    assert len(test) / len(labelled) == pytest.approx(0.3, abs=0.001)


def test_coverage_stops_at_the_last_closed_year():
    today = date.today()
    assert labels.coverage(date(2010, 1, 1), today)[1] == date(today.year - 1, 12, 31)
    with pytest.raises(InputError, match="under 365 days"):
        labels.coverage(date(2020, 1, 1), date(2020, 6, 1))
