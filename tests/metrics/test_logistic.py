import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from reportlib.metrics.logistic import fit_logistic


@pytest.mark.parametrize("max_step", [None, 1.0])
def test_a_weighted_ridge_fit_on_shared_columns_equals_scikit_learn(max_step):
    rng = np.random.default_rng(0)
    features, cells = rng.normal(size=(3, 40)), rng.integers(40, size=500)
    y, weights = rng.random(500) < expit(2 * features[0, cells]), rng.lognormal(size=500)
    fit = fit_logistic(
        features, y, weights, cells=cells, penalties=np.full(3, 4.0), max_step=max_step
    )
    theirs = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    theirs.fit(features.T[cells], y, weights / 4)  # its default penalty is 1
    assert fit.converged
    assert fit.coefficients == pytest.approx(theirs.coef_[0])


def test_a_constant_feature_beside_the_intercept_does_not_converge():
    assert not fit_logistic(np.ones((2, 3)), np.array([0.0, 1, 1]), np.ones(3)).converged
