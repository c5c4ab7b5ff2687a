import numpy as np
import polars as pl
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from reportlib.drift.reconstruction import fit_components, fit_pca
from reportlib.errors import InputError, UndefinedError


def correlated(n, seed, rho=0.8):
    z = np.random.default_rng(seed).uniform(-1, 1, (6, n))
    z[1] = rho * z[0] + np.sqrt(1 - rho**2) * z[1]
    z[3] += z[2]
    return pl.DataFrame(z * np.arange(1, 7)[:, None] + 50, schema=list("abcdef"), orient="col")


def test_errors_equal_scikit_learn():
    before, after = correlated(2000, 0), correlated(500, 1, rho=0)
    scaler = StandardScaler().fit(before.to_numpy())
    pca = PCA(0.65).fit(scaler.transform(before.to_numpy()))
    scaled = scaler.transform(after.to_numpy())
    expected = np.linalg.norm(scaled - pca.inverse_transform(pca.transform(scaled)), axis=1)
    assert fit_components(before).errors(after) == pytest.approx(expected, abs=1e-9)


def test_weights_are_as_repeated_rows():
    frame = correlated(300, 0).with_columns(g=pl.Series(["x", "y", "y", None, "z"] * 60))
    weights = np.random.default_rng(0).integers(1, 4, 300)
    repeated = fit_components(frame[np.arange(300).repeat(weights)]).errors(frame)
    assert fit_components(frame, weights * 1.0).errors(frame) == pytest.approx(repeated, abs=1e-9)


def test_a_lost_correlation_raises_the_error_and_no_change_does_not():
    pca = fit_pca(correlated(4000, 0), list("abcdef"))
    same, changed = pca.compare(correlated(1000, 1)), pca.compare(correlated(1000, 1, rho=0))
    assert same.p_value > 0.01
    assert same.error == pytest.approx(pca.error, rel=0.05)
    assert changed.error > 1.1 * pca.error
    assert changed.p_value < 1e-6


def test_empty_new_and_extreme_values_give_finite_errors():
    before = correlated(200, 0).with_columns(g=pl.Series(["x", "y", "y", "y"] * 50), flat=1.0)
    after = before.head(3).with_columns(
        a=pl.Series([None, np.inf, 1e300]), b=None, g=pl.Series(["new", None, "x"])
    )
    assert 0 < fit_pca(before, before.columns).compare(after).error < 20


def test_what_it_needs():
    frame = correlated(200, 0)
    with pytest.raises(UndefinedError, match="two features"):
        fit_pca(frame.with_columns(b=1), ["a", "b"])
    with pytest.raises(UndefinedError, match="40 rows"):
        fit_pca(frame.head(30), ["a", "b"])
    with pytest.raises(InputError, match="a holds categories"):
        fit_pca(frame, ["a", "b"]).compare(frame.with_columns(a=pl.lit("x")))
