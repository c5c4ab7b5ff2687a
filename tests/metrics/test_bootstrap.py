import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from reportlib.errors import InputError
from reportlib.metrics.bootstrap import BootstrapGini
from reportlib.metrics.delong import delong


def sample(n=3000, rate=0.2, digits=9):
    rng = np.random.default_rng(0)
    y = rng.random(n) < rate
    return y, (rng.normal(size=n) + y).round(digits)


def test_it_matches_a_loop_over_scikit_learn():
    y, score = sample(400, digits=1)
    draws = np.random.default_rng(1).integers(0, 400, (600, 400))
    ginis = [2 * roc_auc_score(y[rows], score[rows]) - 1 for rows in draws]
    fit = BootstrapGini(4000).fit(y, score)
    assert fit.mean_ == pytest.approx(np.mean(ginis), abs=0.008)
    assert fit.std_ == pytest.approx(np.std(ginis), rel=0.08)
    assert fit.ci_ == pytest.approx(np.percentile(ginis, [2.5, 97.5]), abs=0.02)


@pytest.mark.parametrize("digits", [0, 9])
@pytest.mark.parametrize("rate", [0.03, 0.4])
@pytest.mark.parametrize("design", ["plain", "sampling", "frequency", "cluster"])
def test_its_spread_is_delongs(design, rate, digits):
    y, score = sample(rate=rate, digits=digits)
    options = {}
    if design in ("sampling", "frequency"):
        weights = np.random.default_rng(2).integers(1, 9, len(y))
        options = {"sample_weight": weights, "weight_kind": design}
    if design == "cluster":
        y, score, options = y.repeat(3), score.repeat(3), {"cluster": np.arange(3000).repeat(3)}
    fit, estimate = BootstrapGini(1500).fit(y, score, **options), delong(y, score, **options)
    assert fit.std_ == pytest.approx(2 * estimate.variance**0.5, rel=0.07)
    assert fit.mean_ == pytest.approx(estimate.gini, abs=fit.std_ / 8)


def test_the_seed_alone_decides_the_result():
    y, score = sample()
    first = BootstrapGini(seed=1).fit(y, score).samples_
    assert first.tolist() == BootstrapGini(seed=1).fit(y[::-1], score[::-1]).samples_.tolist()
    assert first.tolist() != BootstrapGini(seed=2).fit(y, score).samples_.tolist()


def test_a_resample_with_one_class_is_drawn_again():
    fit = BootstrapGini(200).fit([0, 1], [1, 2])
    assert fit.samples_.tolist() == [1.0] * 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ci_level": 0.95}, "Did you mean 95"),
        ({"ci_level": 100}, "ci_level"),
        ({"n_iter": 0}, "n_iter"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        BootstrapGini(**options)
