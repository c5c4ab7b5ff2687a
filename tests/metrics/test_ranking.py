import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score, roc_curve

from reportlib.errors import InputError
from reportlib.metrics import ordering
from reportlib.metrics.curves import ranking_curve
from reportlib.metrics.ranking import auc, gini, ks, lift

SCORES = {
    "probabilities": lambda rng, n: rng.random(n),
    "signed": lambda rng, n: rng.normal(size=n),
    "grades": lambda rng, n: rng.integers(-2, 3, n).astype(float),
    "signed zeros": lambda rng, n: rng.choice([-0.0, 0.0, 1.0], n),
    "last bits": lambda rng, n: rng.choice([-1, 1], n) * (1 + rng.integers(0, 300, n) * 2.0**-52),
    "extremes": lambda rng, n: rng.choice([-1e300, -5e-324, -1e-320, 0, 5e-324, 1e-200, 1e300], n),
    "constant": lambda rng, n: np.full(n, 0.3),
}


@pytest.fixture(params=SCORES.values(), ids=SCORES)
def samples(request):
    rng = np.random.default_rng(0)
    return [
        (
            rng.permutation([0, 1, *(rng.random(n - 2) < rng.random())]),
            request.param(rng, n),
            rng.integers(1, 4, n),
        )
        for n in (2, 3, 5, 8, 16, 17, 60, 500)
    ]


def test_gini_equals_scikit_learn(samples):
    for y, score, weight in samples:
        assert gini(y, score) == pytest.approx(2 * roc_auc_score(y, score) - 1, abs=1e-12)
        expected = roc_auc_score(y, score, sample_weight=weight / 7)
        assert auc(y, score, weight / 7) == pytest.approx(expected, abs=1e-12)
        assert gini(y, -score) == pytest.approx(-gini(y, score), abs=1e-12)


def test_ks_equals_scipy(samples):
    for y, score, _ in samples:
        with np.errstate(all="ignore"):
            expected = ks_2samp(score[y == 1], score[y == 0], method="asymp").statistic
        assert ks(y, score) == pytest.approx(expected, abs=1e-12)


def test_whole_weights_are_repeated_rows(samples):
    for y, score, weight in samples:
        repeated = y.repeat(weight), score.repeat(weight)
        assert ks(y, score, weight) == pytest.approx(ks(*repeated), abs=1e-12)
        for perc in (0.1, 10, 37, 100):
            assert lift(y, score, perc, weight) == pytest.approx(lift(*repeated, perc))


def test_the_order_is_that_of_a_stable_argsort(samples):
    for _, score, _ in samples:
        order, ordered = ordering.stable_order(score)
        assert order.tolist() == np.argsort(score, kind="stable").tolist()
        assert ordered.tolist() == sorted(score)


def test_sorting_in_threads_changes_nothing(samples, monkeypatch):
    y, score, weight = samples[-1]
    alone = gini(y, score), ks(y, score), gini(y, score, weight)
    monkeypatch.setattr(ordering, "_THREADED_ROWS", 10)
    assert (gini(y, score), ks(y, score), gini(y, score, weight)) == alone


@pytest.mark.parametrize("perc", [5, 10, 50])
def test_lift_follows_its_definition(perc):
    rng = np.random.default_rng(1)
    y, score = rng.random(997) < 0.2, rng.normal(size=997).round(2)
    expected = y[score <= np.percentile(score, perc)].mean() / y.mean()
    assert lift(y, score, perc) == pytest.approx(expected)
    assert lift(y, score, perc, np.full(997, 0.001)) == pytest.approx(expected)


@pytest.mark.parametrize("perc", [0, 101, "10", float("nan")])
def test_lift_refuses_a_bad_percentage(perc):
    with pytest.raises(InputError, match="perc"):
        lift([0, 1], [1, 2], perc)


def test_curve_points_lie_on_the_exact_curve_and_hold_many_rows():
    rng = np.random.default_rng(2)
    y, weight = rng.random(700) < 0.2, rng.random(700)
    score = rng.normal(size=700) + y
    curve = ranking_curve(y, score, weight)
    exact = np.column_stack(roc_curve(y, score, sample_weight=weight, drop_intermediate=False)[:2])
    gaps = np.abs(exact[:, None] - curve.select("non_events", "events").to_numpy()).sum(axis=2)
    assert gaps.min(axis=0).max() < 1e-12
    assert np.diff(gaps.argmin(axis=0)).min() >= 10
    assert len(curve) > 30


@pytest.mark.parametrize("spread", [1, 1e-9, 1e-14])
def test_weighted_scores_that_differ_in_their_last_bits_rank_as_in_scikit_learn(spread):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=100_000)  # several blocks of rows
    y, weights = noise + rng.normal(size=noise.size) > 1, rng.lognormal(size=noise.size)
    score = rng.choice([-0.3, 0.3, 0.7], noise.size) + spread * noise.round(4)
    expected = roc_auc_score(y, score, sample_weight=weights)
    assert auc(y, score, weights) == pytest.approx(expected, abs=1e-12)
