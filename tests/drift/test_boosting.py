import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from reportlib.drift.boosting import Hyperparameters, fit_trees


def test_it_learns_about_as_well_as_scikit_learn():
    rng = np.random.default_rng(0)
    codes = rng.integers(32, size=(12, 8000)).astype(np.uint8)
    log_odds = (codes[0] - 16.0) / 10 + rng.normal(size=32)[codes[1]]
    log_odds += 1.5 * ((codes[5] > 10) & (codes[9] > 20))
    y = (rng.random(8000) < expit(log_odds)).astype(float)
    categorical = np.arange(12) == 1
    trees = fit_trees(
        codes[:, :5000], categorical, y[:5000], 0.0, 1.0, Hyperparameters(40, 3, 0.2, 10)
    )
    peer = HistGradientBoostingClassifier(
        max_iter=40, max_depth=3, categorical_features=categorical
    )
    peer.fit(codes.T[:5000], y[:5000])
    theirs = log_loss(y[5000:], peer.predict_proba(codes.T[5000:]))
    assert log_loss(y[5000:], expit(trees.predict(codes[:, 5000:]))) < theirs + 0.01


def test_weights_count_as_repeated_rows():
    codes = np.array([[0, 0, 1, 1]], np.uint8)
    y, weights = np.array([0.0, 1, 0, 1]), np.array([30.0, 10, 10, 40])
    trees = fit_trees(codes, np.array([False]), y, 0.0, weights, Hyperparameters(20, 1, 1.0, 1e-3))
    assert expit(trees.predict(codes)) == pytest.approx([0.25, 0.25, 0.8, 0.8])
