import numpy as np
import polars as pl
import pytest
from sklearn.isotonic import IsotonicRegression

from reportlib.estimation.calibrators import fit_isotonic
from reportlib.estimation.expected import ScoredRows
from reportlib.metrics.design import Design


@pytest.mark.parametrize("last_weight", [1, 1e4])
def test_the_isotonic_fit_is_scikit_learns(last_weight):
    rng = np.random.default_rng(0)
    score = np.append(rng.random(20_000).round(4), 1.1)
    y = np.append(rng.random(20_000) < score[:-1], 0.0)  # a heavy last row pools much of the rest
    weights = np.append(rng.lognormal(size=20_000), last_weight)
    ours = fit_isotonic(ScoredRows(score, pl.DataFrame(), Design(weights)), y)
    assert ours(score) == pytest.approx(IsotonicRegression().fit(score, y, weights).predict(score))
