import numpy as np
import pytest
from scipy import stats

from reportlib.drift.bin_counts import BinCounts, count_bins
from reportlib.drift.draws import random_halves
from reportlib.drift.shift import shift_p_value
from reportlib.metrics.design import Design


def plain(counts):
    counts = np.asarray(counts, dtype=float)
    return BinCounts(counts, counts)


def test_in_large_samples_it_is_the_likelihood_ratio_test():
    table = np.array([[30_000, 50_000, 20_000], [3_100, 4_950, 1_950]])
    expected = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert shift_p_value(*map(plain, table)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "shares", [np.ones(10), np.ones(50), np.arange(1, 40) ** -1.5, np.array([98, 2])]
)
def test_the_tail_holds_on_fifty_rows(shares):
    rng, runs = np.random.default_rng(0), 4000
    before, after = (rng.multinomial(n, shares / shares.sum(), runs) for n in (5000, 50))
    p_values = np.array(
        [shift_p_value(plain(a), plain(b)) for a, b in zip(before, after, strict=True)]
    )
    assert (p_values < 0.05).mean() <= 0.06
    assert (p_values < 0.002).mean() <= 0.004


def test_the_tail_holds_where_heavy_rows_gather_in_one_bin():
    rng = np.random.default_rng(0)

    def tally(n):
        codes = rng.choice(5, n, p=[0.04, 0.24, 0.24, 0.24, 0.24])
        return count_bins(codes, 5, Design(np.where(codes == 0, 20, rng.lognormal(size=n))))

    p_values = np.array([shift_p_value(tally(1000), tally(50)) for _ in range(2000)])
    assert (p_values < 0.01).mean() <= 0.015


def test_a_new_category_does_not_hide_among_sparse_ones():
    before, after = [*[20] * 250, 0], [*[1] * 43, *[0] * 207, 7]
    assert shift_p_value(plain(before), plain(after)) < 1e-6


def test_the_unit_of_sampling_weights_adds_no_information():
    codes = np.repeat([0, 1], [30, 20])
    tallies = [count_bins(codes, 2, Design(np.full(50, unit))) for unit in (0.01, 1000.0)]
    expected = shift_p_value(plain([500, 500]), plain([30, 20]))
    assert [shift_p_value(plain([500, 500]), t) for t in tallies] == pytest.approx([expected] * 2)


def test_frequency_weights_count_as_rows_and_a_repeated_customer_as_one():
    codes, weights = np.array([0, 1]), np.array([30.0, 20.0])
    assert count_bins(codes, 2, Design(weights, "frequency")).size == 50
    twice = np.repeat(codes, 2)
    assert count_bins(twice, 2, Design(None, "sampling", twice)).size == 2
    assert count_bins(twice, 2, Design(weights.repeat(2), "frequency", twice)).size == 50


def test_a_customer_stays_in_one_half():
    first, second = random_halves(Design(clusters=np.arange(300) // 3), 300, seed=1)
    assert (first.weights + second.weights == 1).all()
    half = first.weights.reshape(100, 3)
    assert (half.all(axis=1) == half.any(axis=1)).all()
    assert half.sum() == 150
