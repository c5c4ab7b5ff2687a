import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

from reportlib.estimation.calibrators import fit_curve, fit_isotonic
from reportlib.estimation.expected import (
    ScoredRows,
    expected_metrics,
    realised_metrics,
    sampling_variances,
)
from reportlib.metrics.design import Design


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    score = rng.beta(2, 5, 1500).round(2)
    rows = ScoredRows(score, pl.DataFrame(), Design(rng.lognormal(0, 0.5, 1500)))
    return rows, (rng.random(1500) < score).astype(float)


def test_realised_metrics_are_scikit_learns(sample):
    rows, y = sample
    flagged, weight = rows.score >= 0.3, {"sample_weight": rows.weights}
    tn, fp, fn, tp = metrics.confusion_matrix(y, flagged, normalize="all", **weight).ravel()
    scorers = (
        metrics.accuracy_score,
        metrics.precision_score,
        metrics.recall_score,
        metrics.f1_score,
    )
    expected = [metrics.roc_auc_score(y, rows.score, **weight), tp + fn, tp, fp, tn, fn]
    expected += [scorer(y, flagged, **weight) for scorer in scorers]
    assert realised_metrics(rows, y, 0.3) == pytest.approx(expected, abs=1e-12)


def test_expected_values_and_variances_match_simulated_outcomes(sample):
    rows, rng = sample[0], np.random.default_rng(1)
    draws = np.array(
        [realised_metrics(rows, rng.random(1500) < rows.score, 0.3) for _ in range(1500)]
    )
    chances = rows.ties[0]
    assert expected_metrics(rows, chances, 0.3) == pytest.approx(draws.mean(axis=0), abs=0.002)
    assert sampling_variances(rows, chances, 0.3) == pytest.approx(draws.var(axis=0), rel=0.12)


def test_isotonic_is_scikit_learns(sample):
    rows, y = sample
    peer = IsotonicRegression(out_of_bounds="clip").fit(rows.score, y, rows.weights)
    grid = np.linspace(-0.1, 1.1, 1000)
    assert fit_isotonic(rows, y)(grid) == pytest.approx(peer.predict(grid), abs=1e-12)


def test_the_smooth_curve_follows_a_bend():
    rng = np.random.default_rng(2)
    places, grid = rng.normal(size=50_000), np.linspace(-1.5, 2, 20)
    y = rng.random(places.size) < expit(np.abs(places + 1) - 2)
    curve = fit_curve(places, y, np.ones(places.size), 0.0)
    assert curve(grid) == pytest.approx(np.abs(grid + 1) - 2, abs=0.2)
