import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from gvatlas.models.hawkes.fit import fit_study
from gvatlas.models.hawkes.pruning import Sample, prune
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
    starts = np.flatnonzero(study.period.observed) * HOUR
    since = starts - (events.t[:, None] + tick / 2)
    in_time = np.exp(-since.clip(0) / timescale) - np.exp(-(since + HOUR).clip(0) / timescale)
    in_area = 1 - study.area.loss @ np.exp(-(study.area.radius**2) / (2 * sigma**2))
    intensity = m0 * background + theta * all_pairs(study, sigma, timescale).sum(axis=1)
    return np.log(intensity).sum() - m0 * len(events) - theta * in_time.sum() * in_area.mean()


@pytest.fixture(scope="module", params=["rounded", "exact", "paper"])
def fitted(request, simulated):
    cleaned, study, options = simulated(
        events=3000,
        days=240,
        theta=0.3,
        sigma_m=150,
        timescale_minutes=30,
        rounded=request.param != "exact",
        preset="paper" if request.param == "paper" else None,
    )
    return cleaned, study, fit_study(study, options), request.param


def test_stans_pruned_log_likelihood_matches_all_pairs(fitted):
    _, study, result, _ = fitted
    fit, background = result.fit, result.pilot.background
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
    _, _, result, kind = fitted
    means = dict(result.fit.posterior.summary.select("name", "mean").iter_rows())
    # The paper's background leaves some hot spots to contagion.
    slack = 2 if kind == "paper" else 1
    assert means["theta"] == pytest.approx(0.3, abs=0.025 * slack)
    assert means["sigma_m"] == pytest.approx(150, rel=0.1)
    assert means["timescale_minutes"] == pytest.approx(30, rel=0.15 * slack)


def test_event_probabilities_match_all_pairs_and_point_to_true_parents(fitted):
    cleaned, study, result, _ = fitted
    m0, theta, sigma, timescale = (values.mean() for values in vars(result.fit.sample).values())
    terms = theta * all_pairs(study, sigma, timescale)
    shares = terms / (m0 * result.pilot.background + terms.sum(axis=1))[:, None]
    found = result.attribution
    assert found.triggered_probability == pytest.approx(shares.sum(axis=1), abs=0.02)
    assert np.nan_to_num(found.parent_probability) == pytest.approx(shares.max(axis=1), abs=0.02)
    sure = found.parent_probability > 0.9
    named = cleaned.rows["id"].to_numpy()[found.parent[sure]]
    assert np.mean(named == cleaned.rows["true_parent"].to_numpy()[sure]) > 0.9


def test_drifting_hot_spots_with_a_night_peak_are_not_read_as_contagion(simulated):
    _, study, options = simulated(events=2000, days=365, theta=0, drift=True)
    assert fit_study(study, options).fit.sample.theta.mean() < 0.03


@pytest.fixture(scope="module")
def small(simulated):
    return simulated(events=400, days=60, theta=0.4)[1]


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
