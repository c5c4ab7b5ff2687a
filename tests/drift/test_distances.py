import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from reportlib.drift.distances import (
    chi_square,
    jensen_shannon,
    kolmogorov_p_value,
    kolmogorov_smirnov,
)
from reportlib.metrics.ecdf import ecdf


@pytest.mark.parametrize("seed", range(60))
def test_ks_equals_scipy_with_and_without_ties(seed):
    rng = np.random.default_rng(seed)
    m, n = rng.choice([1, 2, 16, 17, 33, 400, 5000], 2)
    before = rng.normal(size=m).round(rng.choice([0, 1, 12]))
    after = rng.normal(rng.choice([-1, 0, 0.1]), rng.choice([1, 2]), n).round(rng.choice([0, 12]))
    ordered = np.sort(np.append(before, after))
    gaps = stats.ecdf(before).cdf.evaluate(ordered) - stats.ecdf(after).cdf.evaluate(ordered)
    assert kolmogorov_smirnov(ecdf(before), ecdf(after)) == pytest.approx(
        abs(gaps).max(), abs=1e-12
    )


def test_ks_and_its_p_value_equal_scipy_on_large_samples():
    rng = np.random.default_rng(0)
    before, after = rng.normal(size=60_000), rng.normal(size=20_000)
    expected = stats.ks_2samp(before, after)
    gap = kolmogorov_smirnov(ecdf(before), ecdf(after))
    assert gap == pytest.approx(expected.statistic, abs=1e-12)
    assert kolmogorov_p_value(gap, 60_000, 20_000) == pytest.approx(expected.pvalue, abs=0.005)


@pytest.mark.parametrize("seed", range(10))
def test_weighted_ks_equals_that_of_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=(2, 300)).round(2), rng.integers(0, 4, (2, 300))
    values[0, :3] = np.inf, -np.inf, np.nan
    weighted = (ecdf(v, w.astype(float)) for v, w in zip(values, weights, strict=True))
    repeated = (v.repeat(w) for v, w in zip(values, weights, strict=True))
    expected = stats.ks_2samp(*repeated, nan_policy="omit").statistic
    assert kolmogorov_smirnov(*weighted) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_jensen_shannon_and_chi_square_equal_scipy(seed):
    table = np.random.default_rng(seed).poisson([0, 0.5, 2, 30, 400], (2, 5)).astype(float)
    assert jensen_shannon(*table) == pytest.approx(jensenshannon(*table, base=2), abs=1e-12)
    expected = stats.chi2_contingency(table[:, table.any(axis=0)], correction=False)
    assert chi_square(*table) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-9)


def test_one_filled_bin_is_no_distance():
    before, after = np.array([7.0, 0]), np.array([3.0, 0])
    assert jensen_shannon(before, after) == 0
    assert chi_square(before, after) == (0, 1)
