import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

from reportlib.drift.domain import domain_reference, fit_domain
from reportlib.drift.draws import split_rows
from reportlib.errors import UndefinedError
from reportlib.metrics.design import Design


def frame(rng, n, shift=0.0, correlation=0.8):
    a, b, c = rng.normal(size=(3, n))
    b = correlation * a + np.sqrt(1 - correlation**2) * b
    return pl.DataFrame({"a": a, "b": b, "c": c + shift, "k": rng.zipf(1.5, n).astype(str)})


def fit(reference, current):
    return fit_domain(domain_reference(reference, reference.columns), current)


def test_a_shift_gives_nearly_the_best_auc():
    rng = np.random.default_rng(0)
    reference = frame(rng, 8000)
    found = fit(reference, frame(rng, 4000, shift=1.0))
    assert found.auc == pytest.approx(norm.cdf(1 / np.sqrt(2)), abs=0.05)
    assert found.lower < found.auc < found.upper


def test_a_change_of_correlation_alone_is_found():
    rng = np.random.default_rng(1)
    assert fit(frame(rng, 3000), frame(rng, 1000, correlation=0.0)).p_value < 1e-6


def test_p_values_are_uniform_without_drift_though_categories_are_rare():
    rng = np.random.default_rng(2)
    p_values = np.array([fit(frame(rng, 300), frame(rng, 600)).p_value for _ in range(60)])
    assert p_values.mean() == pytest.approx(0.5, abs=0.1)
    assert np.mean(p_values < 0.05) < 0.14


def test_repeated_customers_raise_no_false_alarms():
    rng, ids, p_values = np.random.default_rng(3), np.tile(np.arange(150), 6), []
    design = Design(clusters=ids)
    for _ in range(30):
        old, new = frame(rng, 150)[ids], frame(rng, 150)[ids]
        reference = domain_reference(old, old.columns, design, customers=ids)
        p_values.append(fit_domain(reference, new, design, customers=ids + 150).p_value)
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.15)


def test_a_customer_is_on_the_same_side_in_every_sample():
    ids = pl.Series([f"C{k}" for k in range(1000)])
    everyone, split = split_rows(np.arange(1000), ids, seed=1)
    some, their_split = split_rows(np.arange(300), ids, seed=1)
    assert set(some[:their_split]) == set(everyone[:split]) & set(range(300))
    assert split == pytest.approx(700, abs=50)


def test_weights_that_undo_a_shift_hide_it():
    rng = np.random.default_rng(4)
    reference, current = frame(rng, 4000), frame(rng, 4000, shift=0.6)
    design = Design(np.exp(-0.6 * current["c"].to_numpy()))
    found = fit_domain(domain_reference(reference, reference.columns), current, design)
    assert found.auc == pytest.approx(0.5, abs=0.04)


def test_constant_features_and_disjoint_ones():
    same, other = pl.DataFrame({"x": [1.0] * 100}), pl.DataFrame({"x": [2.0] * 100})
    assert (fit(same, same).auc, fit(same, same).uncovered) == (0.5, 0.0)
    assert (fit(same, other).auc, fit(same, other).uncovered) == (1.0, 0.99)


@pytest.mark.parametrize(("before", "after"), [(100, 19), (100, 0), (5, 100), (0, 100)])
def test_too_few_rows(before, after):
    rng = np.random.default_rng(5)
    with pytest.raises(UndefinedError, match="20 rows"):
        fit(frame(rng, before), frame(rng, after))
