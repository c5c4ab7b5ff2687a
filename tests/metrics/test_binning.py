from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from reportlib.errors import InputError
from reportlib.metrics.binning import fit_bins
from reportlib.metrics.psi import psi

RNG = np.random.default_rng(0)
COLUMNS = {
    "normal": RNG.normal(size=999),
    "counts": RNG.poisson(3, 999),
    "mostly zero": np.where(RNG.random(999) < 0.9, 0, RNG.lognormal(8, 1, 999)),
    "rounded": RNG.normal(size=999).round(1),
    "close together": 1e6 + RNG.random(999) * 1e-4,
    "infinite": np.append(RNG.normal(size=997), [np.inf, -np.inf]),
    "dates": np.datetime64("2024-01-01") + RNG.integers(0, 400, 999).astype("timedelta64[D]"),
    "categories": RNG.zipf(1.7, 999).astype(str),
}


def filled(bins, values):
    return {label: n for label, n in zip(bins.labels, bins.count(values), strict=True) if n}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_bins_hold_every_row_under_distinct_labels(column):
    bins = fit_bins(column, min_cell=20)
    counts = filled(bins, column)
    assert len(set(bins.labels)) == len(bins.labels)
    assert sum(counts.values()) == len(column)
    assert min(counts.values()) >= 20
    assert len(counts) >= 4
    assert fit_bins(column[::-1], min_cell=20).labels == bins.labels


@pytest.mark.parametrize("name", ["normal", "counts", "mostly zero", "rounded"])
def test_whole_weights_give_the_edges_of_repeated_rows(name):
    weights = np.random.default_rng(1).integers(0, 4, 999)
    weighted = fit_bins(COLUMNS[name], sample_weight=weights)
    assert weighted.edges.tolist() == fit_bins(COLUMNS[name].repeat(weights)).edges.tolist()


def test_distinct_numbers_fall_in_deciles():
    column = np.random.default_rng(2).normal(size=1000)
    deciles = np.quantile(column, np.arange(1, 10) / 10)
    assert fit_bins(column).assign(column).tolist() == deciles.searchsorted(column).tolist()


@pytest.mark.parametrize("scale", 10.0 ** np.arange(-15, 0, 2))
def test_labels_differ_however_close_the_values(scale):
    for seed in range(20):
        labels = fit_bins(1 + np.random.default_rng(seed).normal(size=300) * scale).labels
        assert len(set(labels)) == len(labels)


def test_empties_never_join_a_numeric_bin():
    column = [-1, -1, None, float("nan"), 5]
    assert filled(fit_bins(column), column) == {"-1": 2, "5": 1, "(missing)": 2}


def test_a_frequent_value_has_its_own_bin_in_either_precision():
    bins = fit_bins([0.01] * 50 + [0.03] * 50)
    assert filled(bins, np.float32([0.01, 0.02, 0.03])) == {"0.01": 1, "0.01 to 0.03": 1, "0.03": 1}


def test_rare_and_new_categories_are_not_named():
    bins = fit_bins(["R10"] * 20 + ["R2"] * 20 + ["Smith"] * 2, min_cell=10)
    assert bins.labels == ("R2", "R10", "(other)", "(new)", "(missing)")
    current = pl.Series(["R2", "Smith", "Jones", None], dtype=pl.Categorical)
    assert bins.assign(current).tolist() == [0, 2, 3, 4]


def test_dates_and_datetimes_share_bins():
    bins = fit_bins([date(2024, 1, day) for day in range(1, 31)], n_bins=2)
    assert filled(bins, [datetime(2024, 1, 15, 23)]) == {"Until 2024-01-15": 1}


def test_a_change_of_type_is_refused():
    with pytest.raises(InputError, match="current holds categories, but the reference holds numb"):
        fit_bins([1, 2]).assign(["1"])


def test_a_code_that_rises_from_one_to_ten_percent_shows_in_the_psi():
    scores = np.arange(300, 850)
    before = np.append(np.tile(scores, 99), [-9999] * 550)
    after = np.append(np.tile(scores, 90), [-9999] * 5500)
    assert psi(before, after) == pytest.approx(0.09 * np.log(10) + 0.09 * np.log(0.99 / 0.9))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (range(300, 850), [-9999, -8888, 9999]),
        (range(300, 850), [0]),
        (range(12), [96, 98]),
        (range(0, 10**6, 1000), [-1]),
    ],
)
def test_codes_far_from_the_other_values_have_their_own_bins(values, codes):
    plain = [*values] * 50
    column = [*plain, *codes * 10, None]
    bins = fit_bins(column, min_cell=10)
    counts = filled(bins, column)
    assert bins.special == tuple(codes) and counts["(missing)"] == 1
    assert all(counts[f"Code {code}"] == 10 for code in codes)
    assert bins.edges.tolist() == fit_bins(plain, min_cell=10).edges.tolist()
    assert (np.diff(bins.assign(sorted(column[:-1])).astype(int)) >= 0).all()
    assert not fit_bins(column, min_cell=11).special


def test_an_outlier_is_no_code():
    assert not fit_bins([*range(100), 10**6]).special


def test_a_declared_code_has_a_bin_even_if_the_reference_lacks_it():
    bins = fit_bins(range(100), n_bins=2, special=[50, 999])
    assert filled(bins, [1, 50, 51, 999, 1000, None]) == {
        "≤ 50": 1,
        "≥ 51": 2,
        "Code 50": 1,
        "Code 999": 1,
        "(missing)": 1,
    }
    assert filled(fit_bins([-9, -9], special=[-9]), [-9, 3]) == {"Code -9": 1, "Any value": 1}
