import numpy as np
import polars as pl
import pytest

from reportlib.metrics.binning import fit_bins
from reportlib.metrics.ecdf import ecdf


def mixed(rng, size):
    """Continuous values, a frequent zero, a special code, empties and both infinities."""
    frequent = rng.choice([0, 0, 0, -9999, np.nan, np.inf, -np.inf], size)
    return np.where(rng.random(size) < 0.4, frequent, rng.normal(size=size))


@pytest.mark.parametrize("weighted", [False, True])
def test_a_condensed_distribution_errs_by_less_than_one_quantile(weighted):
    rng = np.random.default_rng(0)
    whole = ecdf(mixed(rng, 5000), rng.lognormal(size=5000) if weighted else None)
    short = whole.condensed(100)
    assert short.values.size <= 200
    assert short.values[[0, -1]].tolist() == whole.values[[0, -1]].tolist()
    assert (
        np.abs(np.subtract(short.shares_at(whole.values), whole.shares_at(whole.values))).max()
        < 0.01
    )
    zero = np.zeros(1)
    assert np.array(short.shares_at(zero)) == pytest.approx(np.array(whole.shares_at(zero)))


@pytest.mark.parametrize("special", [(), (0, 0.123, 77)])
def test_sorted_values_give_the_counts_that_rows_give(special):
    rng = np.random.default_rng(1)
    bins, values = fit_bins(mixed(rng, 1000), special=special), mixed(rng, 700)
    assert bins.count_sorted(ecdf(values), 700).tolist() == bins.count(values).tolist()


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["z", "unused", "c", "b", "a"])])
def test_coded_text_falls_in_the_bins_of_plain_text(dtype):
    reference = pl.Series(["a"] * 5 + ["b"] * 4 + ["c", None])
    current = pl.Series(["b", "z", None, "c", "a"] * 2)
    plain, coded = (fit_bins(column, min_cell=2) for column in (reference, reference.cast(dtype)))
    assert coded.labels == plain.labels == ("a", "b", "(other)", "(new)", "(missing)")
    assert coded.assign(current.cast(dtype)).tolist() == [1, 3, 4, 2, 0] * 2
