"""The three tests against brute force, pointpats and known truths. All data is synthetic."""

from itertools import permutations

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist

from gvatlas.errors import InputError
from gvatlas.models.interaction.k_function import k_function
from gvatlas.models.interaction.knox import count_shuffled, knox
from gvatlas.models.interaction.mantel import mantel
from gvatlas.models.interaction.pattern import SLACK_M, Bands, Pattern
from gvatlas.models.interaction.permutation import shuffles
from gvatlas.models.points.area import Area
from gvatlas.models.points.catalog import DAY, Catalog

rng = np.random.default_rng
BANDS = Bands(np.array([100.0, 250.0]), np.array([7, 28]) * DAY)


def flat(x, y, t):
    events = Catalog(np.array(x, float), np.array(y, float), np.array(t, np.int64))
    return Pattern(events, np.ones(len(events)))


def hot_spots(random, n):
    """Clustered in space and in time, with no interaction."""
    x, y = random.uniform(0, 2000, (2, 8))[:, random.integers(8, size=n)]
    t = random.beta(2, 5, n) * 365 * DAY
    return flat(random.normal(x, 150), random.normal(y, 150), t)


def brute_force(pattern, bands, t=None):
    events = pattern.events
    distance = pdist(np.c_[events.x, events.y])
    lag = pdist((events.t if t is None else t)[:, None])
    rows = zip([-1, *bands.metres + SLACK_M], bands.metres + SLACK_M, strict=False)
    columns = list(zip([-1, *bands.seconds], bands.seconds, strict=False))
    return [
        [np.sum((a < distance) & (distance <= b) & (c < lag) & (lag <= d)) for c, d in columns]
        for a, b in rows
    ]


def ends(unit):
    return st.sets(st.integers(0, 6), min_size=1).map(lambda found: np.sort([*found]) * unit)


@given(
    st.lists(st.tuples(*[st.integers(0, 8)] * 3), min_size=2, max_size=60),
    ends(50.0),
    ends(1),
    st.sampled_from([1, DAY, 10_000 * DAY]),
)
def test_counts_equal_brute_force_with_ties_and_pairs_at_a_bands_end(rows, metres, lags, tick):
    pattern, bands = flat(*(np.array(rows) * [50, 50, tick]).T), Bands(metres, lags * tick)
    assert knox(pattern, bands, 19, rng(1)).observed.tolist() == brute_force(pattern, bands)
    (times,) = shuffles(pattern.events.t, 3, rng(1), block=3)
    expected = [brute_force(pattern, bands, t) for t in times]
    assert count_shuffled(pattern, bands, times).tolist() == expected


def test_counts_equal_brute_force_across_many_batches_of_pairs():
    pattern = hot_spots(rng(1), 3000)
    assert knox(pattern, BANDS, 19, rng(1)).observed.tolist() == brute_force(pattern, BANDS)


def test_the_moments_are_those_of_every_possible_shuffle():
    x, y = [0, 0, 60, 200, 230, 400, 900], [0, 0, 10, 0, 50, 0, 0]
    pattern = flat(x, y, np.array([0, 0, 3, 9, 20, 45, 50]) * DAY)
    every = count_shuffled(pattern, BANDS, np.array([*permutations(pattern.events.t)]))
    margins = knox(pattern, BANDS, 19, rng(1)).margins
    assert margins.expected == pytest.approx(every.mean(axis=0))
    assert margins.covariance() == pytest.approx(np.cov(every.reshape(-1, 4).T, bias=True))


def test_knox_and_mantel_agree_with_pointpats():
    peer = pytest.importorskip("pointpats.spacetime")
    pattern = hot_spots(rng(2), 300)
    places, times = np.c_[pattern.events.x, pattern.events.y], pattern.events.t[:, None] * 1.0
    np.random.seed(1)  # noqa: NPY002 - pointpats draws from the global generator
    theirs = peer.Knox(places, times, 100 + SLACK_M, 7 * DAY, 999)
    ours = knox(pattern, BANDS, 9999, rng(1))
    assert ours.observed[0, 0] == theirs.nst
    assert ours.margins.expected[0, 0] == pytest.approx(theirs.expected[0, 0])
    assert ours.p_value[0, 0] == pytest.approx(theirs.p_sim, abs=0.05)
    theirs = peer.mantel(places, times, 499, scon=100, tcon=DAY)
    found = mantel(pattern, 100.0, float(DAY), 1999, rng(1))
    assert found.correlation == pytest.approx(theirs["stat"], rel=1e-8)
    assert found.p_value == pytest.approx(theirs["pvalue"], abs=0.07)


@pytest.mark.parametrize("events", [3, 40, 41, 42, 43])
@pytest.mark.parametrize(("tick", "seconds"), [(1, 10.0), (1, DAY * 1.0), (100, 10.0)])
def test_mantel_ranks_the_shuffles_as_a_plain_correlation_does(events, tick, seconds):
    found = hot_spots(rng(events), events).events
    t = found.t * tick
    space = 1 / (pdist(np.c_[found.x, found.y]) + 100)
    every = [t, *np.concatenate([*shuffles(t, 199, rng(1), block=125)])]
    r = np.array([np.corrcoef(space, 1 / (pdist(row[:, None]) + seconds))[0, 1] for row in every])
    result = mantel(flat(found.x, found.y, t), 100.0, seconds, 199, rng(1))
    assert result.correlation == pytest.approx(r[0])
    assert result.p_value == pytest.approx(np.mean(r >= r[0] - 1e-12))


@pytest.mark.parametrize(("method", "events"), [("permutation", 200), ("moments", 500)])
def test_p_values_are_uniform_without_interaction(method, events):
    random, found = rng(3), []
    for _ in range(400):
        pattern = hot_spots(random, events)
        counts = knox(pattern, BANDS, 199, random, method)
        plane = Area(shapely.box(0, 0, 1, 1), np.empty(0), np.empty((1, 0)))
        k = k_function(counts, BANDS, plane, np.ones(365 * 24, bool))
        p_values = [counts.p_value[1, 1], counts.adjusted()[1].min(), k.test()[1]]
        if method == "permutation":
            p_values.append(mantel(pattern, 100.0, float(DAY), 59, random).p_value)
        low, high = k.envelope()
        found.append([*p_values, not low[1, 1] <= k.tables[0, 1, 1] <= high[1, 1]])
    *p_values, outside = np.transpose(found)
    assert 0.02 < outside.mean() < 0.085
    for p in p_values:
        assert stats.kstest(p, "uniform").pvalue > 0.005
        assert 0.02 < np.mean(p <= 0.05) < 0.085


def test_every_test_rejects_when_events_come_in_near_pairs():
    events = hot_spots(rng(4), 200).events
    pattern = flat(
        np.r_[events.x, events.x + 20], np.tile(events.y, 2), np.r_[events.t, events.t + DAY]
    )
    counts = knox(pattern, BANDS, 199, rng(1))
    k = k_function(
        counts,
        BANDS,
        Area(shapely.box(0, 0, 1, 1), np.empty(0), np.empty((1, 0))),
        np.ones(9000, bool),
    )
    assert counts.adjusted()[1][0, 0] == k.test()[1] == 1 / 200
    assert mantel(pattern, 100.0, float(DAY), 199, rng(1)).p_value == 1 / 200


def test_k_of_a_poisson_process_is_the_cylinders_volume_despite_edges_and_an_outage():
    random, observed = rng(5), np.ones(100 * 24, bool)
    observed[40 * 24 : 55 * 24] = False
    t = (random.choice(np.flatnonzero(observed), 4000) + random.random(4000)) * 3600
    pattern = flat(*random.uniform(0, 1000, (2, 4000)), t)
    area = Area.around(pattern.events, shapely.box(0, 0, 1000, 1000), 250)
    k = k_function(knox(pattern, BANDS, 19, random), BANDS, area, observed)
    assert k.tables[0] == pytest.approx(np.outer(np.pi * BANDS.metres**2, [14, 56]), rel=0.03)
    assert k.independent == pytest.approx(k.tables[1:].mean(axis=0), rel=0.01)


def test_events_at_one_time_give_no_evidence():
    pattern = flat(np.arange(20) * 30, np.zeros(20), np.zeros(20))
    counts = knox(pattern, BANDS, 99, rng(1))
    assert (counts.p_value == 1).all()
    assert (counts.adjusted()[1] == 1).all()
    assert np.isnan(mantel(pattern, 100.0, float(DAY), 99, rng(1)).p_value)


def test_moments_are_refused_where_a_band_expects_few_pairs():
    with pytest.raises(InputError, match="needs every band to expect 100 pairs"):
        knox(hot_spots(rng(1), 50), BANDS, 99, rng(1), "moments")


def test_bands_that_hold_too_many_pairs_are_refused():
    pattern = flat(*rng(1).uniform(0, 50, (3, 110_000)))
    with pytest.raises(InputError, match="Shorten the longest"):
        knox(pattern, BANDS, 99, rng(1))
