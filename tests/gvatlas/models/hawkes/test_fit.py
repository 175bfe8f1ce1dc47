from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kstest, norm

from gvatlas.models.hawkes import checks, residuals, surface
from gvatlas.models.hawkes.attribution import Attribution, attribute
from gvatlas.models.hawkes.posterior import explore
from gvatlas.models.hawkes.pruning import Sample, prune
from gvatlas.models.hawkes.start import fit_background
from gvatlas.models.points.catalog import HOUR


def all_pairs(study, sigma, timescale):
    """The kernel between each event and every earlier one, from distribution functions."""
    events, tick = study.events, study.precision.tick
    space = 1
    for axis, step in ((events.x, study.precision.step_x), (events.y, study.precision.step_y)):
        space = space * norm.pdf(axis[:, None] - axis, scale=np.sqrt(sigma**2 + step**2 / 6))

    def later_than(lag):
        """The chance that the child's tick is at least `lag` after the parent's."""
        decay = np.exp(-np.maximum(lag - tick, 0) / timescale) - np.exp(-lag / timescale)
        return np.where(lag > 0, decay * timescale / tick, 1)

    lag = np.maximum(events.t[:, None] - events.t, 0)
    mass = later_than(lag) - later_than(lag + tick)
    return np.tril(space * np.where(lag == 0, 2, 1) * mass / tick, -1)


def log_likelihood(study, background, m0, theta, sigma, timescale):
    events, tick = study.events, study.precision.tick
    starts = np.flatnonzero(study.zones[0].period.observed) * HOUR
    since = starts - (events.t[:, None] + tick / 2)
    in_time = np.exp(-since.clip(0) / timescale) - np.exp(-(since + HOUR).clip(0) / timescale)
    in_area = 1 - study.area.loss @ np.exp(-(study.area.radius**2) / (2 * sigma**2))
    intensity = m0 * background + theta * all_pairs(study, sigma, timescale).sum(axis=1)
    return np.log(intensity).sum() - m0 * len(events) - theta * in_time.sum() * in_area.mean()


@pytest.fixture(scope="module", params=["rounded", "exact", "paper"])
def fitted(request, simulated):
    prepared, options = simulated(
        events=3000,
        days=240,
        theta=0.3,
        sigma_m=150,
        timescale_minutes=30,
        rounded=request.param != "exact",
        preset="paper" if request.param == "paper" else None,
    )
    study = prepared.study
    start = fit_background(study, options)
    fit = explore(study, start, options)
    return SimpleNamespace(
        rows=prepared.cleaned.rows, study=study, options=options, start=start, fit=fit
    )


def test_stans_pruned_log_likelihood_matches_all_pairs(fitted):
    study, fit, background = fitted.study, fitted.fit, fitted.start.background
    alone = np.log(background).sum() - len(background)
    gains = fit.posterior.variables["log_likelihood"].ravel()
    assert len(fit.cut.pairs.lag) < 0.01 * len(background) ** 2
    for draw in (0, fit.error_bound.argmax()):
        exact = log_likelihood(
            study, background, *(values[draw] for values in vars(fit.sample).values())
        )
        assert alone + gains[draw] == pytest.approx(exact, rel=1e-6)
        # Stan prints eight digits.
        assert -1e-3 < exact - (alone + gains[draw]) < fit.error_bound[draw] + 1e-3


def test_the_simulated_truth_is_recovered(fitted):
    means = dict(fitted.fit.posterior.summary.select("name", "mean").iter_rows())
    # The paper's background leaves some hot spots to contagion.
    slack = 2 if fitted.options.preset else 1
    assert means["theta"] == pytest.approx(0.3, abs=0.025 * slack)
    assert means["sigma_m"] == pytest.approx(150, rel=0.1)
    assert means["timescale_minutes"] == pytest.approx(30, rel=0.15 * slack)


def test_event_probabilities_match_all_pairs_and_point_to_true_parents(fitted):
    study, fit, background = fitted.study, fitted.fit, fitted.start.background
    m0, theta, sigma, timescale = fit.sample.means
    terms = theta * all_pairs(study, sigma, timescale)
    shares = terms / (m0 * background + terms.sum(axis=1))[:, None]
    found = attribute(study, background, fit.cut.pairs, fit.sample)
    assert found.triggered_probability == pytest.approx(shares.sum(axis=1), abs=0.02)
    assert np.nan_to_num(found.parent_probability) == pytest.approx(shares.max(axis=1), abs=0.02)
    sure = found.parent_probability > 0.9
    named = fitted.rows["id"].to_numpy()[found.parent[sure]]
    assert np.mean(named == fitted.rows["true_parent"].to_numpy()[sure]) > 0.9


def test_weighted_laplace_draws_agree_with_nuts(fitted):
    quick = explore(
        fitted.study, fitted.start, replace(fitted.options, method="laplace", draws=750)
    )
    assert quick.posterior.diagnostics["k_hat"] < 0.6
    found, nuts = quick.posterior.summary, fitted.fit.posterior.summary
    assert ((found["mean"] - nuts["mean"]).abs() / nuts["sd"]).max() < 0.2
    assert (found["sd"] / nuts["sd"]).to_list() == pytest.approx([1] * 4, abs=0.12)


def test_residuals_pass_under_the_true_model_and_fail_without_its_contagion(fitted):
    if fitted.options.preset:
        pytest.skip("the paper's background is not the true model")
    study, start, sample = fitted.study, fitted.start, fitted.fit.sample
    without = replace(sample, m0=np.ones(1), theta=np.zeros(1))
    random = np.random.default_rng(1)
    assert kstest(residuals.rescaled_gaps(study, start, sample, random), "expon").pvalue > 0.01
    assert kstest(residuals.rescaled_gaps(study, start, without, random), "expon").pvalue < 1e-6
    cells = residuals.by_cell(study, surface.by_cell(study, start, sample, random), sample, random)
    assert cells["observed"].sum() == len(study.events)
    assert cells["expected"].sum() == pytest.approx(len(study.events), rel=0.01)
    assert cells["residual"].abs().max() < 4
    assert checks.held_out_gain(study, start)["held_out_gain"] > 300


def test_shuffling_keeps_places_weekdays_clock_times_and_daily_counts_but_no_contagion(fitted):
    study = fitted.study
    shuffled = checks.shuffle_days(study, np.random.default_rng(1)).events
    period = study.zones[0].period

    def clock(events):
        hour_of_week = (period.day % 7 * 24 + period.hour_of_day)[events.hour]
        return set(zip(events.x, hour_of_week, events.t % HOUR, strict=True))

    # The night on which the clocks go forward moves a few events by an hour.
    assert len(clock(study.events) - clock(shuffled)) < 5
    assert (period.day[shuffled.hour] == period.day[study.events.hour]).all()
    if not fitted.options.preset:
        assert checks.placebos(study, replace(fitted.options, placebos=2))["theta"].max() < 0.02


def test_drifting_hot_spots_with_a_night_peak_are_not_read_as_contagion(simulated):
    prepared, options = simulated(events=2000, days=365, theta=0, drift=True)
    start = fit_background(prepared.study, options)
    assert explore(prepared.study, start, options).sample.theta.mean() < 0.03
    held_out = checks.held_out_gain(prepared.study, start)
    assert held_out["held_out_gain"] < 5


def test_cities_far_apart_share_one_kernel_and_have_a_background_each(simulated):
    prepared, options = simulated(events=4000, days=240, cities=4, theta=0.3)
    assert len(prepared.study.zones) == 4
    assert fit_background(prepared.study, options).pilot.theta == pytest.approx(0.3, abs=0.025)


def test_a_chain_follows_the_likeliest_parents_of_events_that_are_likely_triggered():
    triggered, parents = np.array([0, 0.9, 0.8, 0.4, 0.9, 0.6]), np.array([-1, 0, 1, 2, 3, 2])
    roots, generations = Attribution(triggered, parents, triggered).cascades()
    assert (roots.tolist(), generations.tolist()) == ([0, 0, 0, 3, 3, 0], [0, 1, 2, 0, 1, 3])


@pytest.fixture(scope="module")
def small(simulated):
    return simulated(events=400, days=60, theta=0.4)[0].study


@settings(max_examples=25)
@given(
    st.tuples(st.floats(0.01, 1), st.floats(5, 1000), st.floats(10, 86_400)),
    st.tuples(st.floats(0.01, 1), st.floats(5, 1000), st.floats(10, 86_400)),
    st.floats(1e-4, 10),
)
def test_the_error_bound_holds_even_far_from_where_the_cut_was_made(small, cut_at, used_at, error):
    background = np.random.default_rng(1).uniform(1e-13, 1e-11, len(small.events))
    made, used = (Sample(*np.array([1, *values])[:, None]) for values in (cut_at, used_at))
    cut = prune(small, background, made, error)
    terms = used_at[0] * all_pairs(small, *used_at[1:])
    whole = np.log(background + terms.sum(axis=1))
    kept = np.zeros_like(terms)
    kept[cut.pairs.target, cut.pairs.source] = 1
    lost = (whole - np.log(background + (terms * kept).sum(axis=1))).sum()
    assert cut.error_bound(small, made)[0] <= error * (1 + 1e-9)
    assert lost <= cut.error_bound(small, used)[0] + 1e-9
