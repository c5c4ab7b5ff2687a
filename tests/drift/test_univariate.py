from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from reportlib.drift.univariate import fit_baseline
from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.design import Design
from reportlib.metrics.psi import psi


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("is_text", [False, True])
def test_the_psi_is_that_of_the_library(is_text, is_weighted):
    rng = np.random.default_rng(0)
    before, after = (pl.Series(rng.geometric(p, 900)).replace(3, None) for p in (0.02, 0.01))
    if is_text:
        before, after = before.cast(pl.String), after.cast(pl.String)
    old, new = rng.integers(0, 4, (2, 900)) * 7.0 if is_weighted else (None, None)
    drift = fit_baseline(before, Design(old)).compare(after, Design(new))
    expected = psi(before, after, reference_weight=old, current_weight=new)
    assert drift.psi == pytest.approx(expected, rel=1e-12)


def test_empty_values_are_a_bin_of_their_own():
    drift = fit_baseline(["A", "B"] * 500).compare(["A", "B", None, None] * 250)
    assert drift.psi > 3
    assert (drift.missing.value, drift.missing.expected, drift.outside.value) == (0.5, 0, 0)
    assert drift.missing.p_value < 1e-100


def test_nan_and_null_are_alike_and_join_no_numeric_bin():
    baseline = fit_baseline([-1, -1, None, np.nan, 5])
    assert baseline.histogram.counts[-1] == 2
    assert baseline.histogram.total == 5
    drift = baseline.compare([np.nan, np.nan, -1, -1, 5])
    assert (drift.psi, drift.statistic, drift.jensen_shannon) == (0, 0, 0)


def test_an_outlier_does_not_hide_a_shift():
    before, after = np.random.default_rng(0).normal([[0], [1]], size=(2, 20_000))
    after[0] = 999_999
    assert fit_baseline(before).compare(after).psi == pytest.approx(0.9, abs=0.06)


def test_categories_that_are_new_by_chance_raise_no_alarm():
    rng = np.random.default_rng(0)
    before, after = (pl.Series(rng.integers(2000, size=n)).cast(pl.String) for n in (3000, 20_000))
    drift = fit_baseline(before).compare(after)
    assert drift.psi > 0.1
    assert drift.outside.value > 0.2
    assert min(drift.p_value, drift.outside.p_value) > 0.01


def test_a_true_new_category_is_found():
    drift = fit_baseline(["a", "b"] * 500).compare(["a", "b"] * 21 + ["c"] * 8)
    assert (drift.outside.value, drift.outside.expected) == (0.16, 0)
    assert max(drift.p_value, drift.outside.p_value) < 1e-8


def test_a_period_without_numbers_has_a_psi_and_no_ks():
    drift = fit_baseline(range(100)).compare([None] * 50)
    assert drift.psi > 3
    assert np.isnan(drift.statistic)
    assert (drift.was_constant, drift.is_constant) == (False, True)


@pytest.mark.parametrize(
    ("before", "after", "is_numeric"),
    [
        ([True, False], [True, True], False),
        ([date(2024, 1, 1), date(2024, 2, 1)], [date(2024, 2, 1)] * 2, True),
        ([datetime(2024, 1, 1), datetime(2024, 2, 1)], [datetime(2024, 2, 1)] * 2, True),
        (pl.Series(["x", "y"], dtype=pl.Categorical), ["y", "y"], False),
        ([-np.inf, 1.0], [1.0, 1.0], True),
    ],
)
def test_other_types(before, after, is_numeric):
    drift = fit_baseline(before).compare(after)
    assert drift.is_numeric == is_numeric
    assert drift.statistic == pytest.approx(0.5 if is_numeric else 4 / 3)


@pytest.mark.parametrize(("before", "after"), [([1, 2], ["1"]), (["1", "2"], [None, 1])])
def test_a_change_of_type_is_refused(before, after):
    with pytest.raises(InputError, match=r"age holds .* same type"):
        fit_baseline(before, name="age").compare(after)


def test_no_rows_or_no_weight_is_undefined():
    baseline = fit_baseline([1, 2])
    for values, weights in (([], None), ([1], np.zeros(1))):
        with pytest.raises(UndefinedError, match="no rows"):
            baseline.compare(values, Design(weights))
    with pytest.raises(InputError, match="2 rows, but 3 weights"):
        baseline.compare([1, 2], Design(np.ones(3)))


def test_an_infinite_value_that_the_weighted_reference_had_is_not_outside_its_range():
    values, design = [1.0, 2.0, np.inf], Design(np.array([1.0, 2.0, 3.0]))
    assert fit_baseline(values, design).compare(values, design).outside.value == 0
