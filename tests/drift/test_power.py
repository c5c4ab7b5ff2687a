import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from reportlib.drift.power import count_classes, order_categories, order_numbers, power_change
from reportlib.metrics.comparison import compare_aucs
from reportlib.metrics.delong import delong
from reportlib.metrics.design import UNWEIGHTED, Design

RISING = np.array([0.05, 0.1, 0.2, 0.3])


def draw(rng, rates, n):
    codes = rng.integers(len(rates), size=n)
    return codes, (rng.random(n) < rates[codes]).astype(np.int8)


def classes(sample, n_bins=5, design=UNWEIGHTED):
    return count_classes(sample[0], n_bins, sample[1], design)


def test_the_ginis_equal_scikit_learn_and_the_test_is_near_delong():
    rng = np.random.default_rng(0)
    before, after = draw(rng, RISING[::-1], 20_000), draw(rng, RISING[::-1] + 0.01, 5000)
    change = power_change(order_numbers(classes(before)), classes(after))
    expected = [2 * roc_auc_score(y, -codes) - 1 for codes, y in (before, after)]
    assert [change.before, change.now] == pytest.approx(expected, abs=1e-12)
    test = compare_aucs(*(delong(y, -codes) for codes, y in (before, after)))
    assert change.p_value == pytest.approx(2 * test.p_lower, rel=0.1)  # two directions were tried


def test_weights_move_the_gini():
    rng = np.random.default_rng(0)
    (codes, y), weights = draw(rng, RISING, 2000), rng.lognormal(size=2000)
    counted = classes((codes, y), design=Design(weights))
    expected = 2 * roc_auc_score(y, codes, sample_weight=weights) - 1
    assert power_change(order_numbers(counted), counted).now == pytest.approx(expected)


@pytest.mark.parametrize(("rates", "empty_rank"), [([*RISING, 0.5], 4), ([*RISING, 0.01], 0)])
@pytest.mark.parametrize("step", [1, -1])
def test_empty_values_go_to_the_end_that_suits_them(rates, empty_rank, step):
    rates = np.array([*rates[:4][::step], rates[4]])
    ranks = order_numbers(classes(draw(np.random.default_rng(0), rates, 20_000))).ranks
    assert ranks[-1] == empty_rank
    assert (np.diff(ranks[:4]) == step).all()


def test_swapped_categories_give_a_negative_gini():
    rng = np.random.default_rng(0)
    ordering = order_categories(*(classes(draw(rng, RISING, 3000)) for _ in range(2)))
    change = power_change(ordering, classes(draw(rng, RISING[::-1], 1000)))
    assert change.now < -0.2
    assert change.p_value < 1e-10


def test_noise_in_many_categories_shows_no_fall():
    rng, rates = np.random.default_rng(0), np.full(14, 0.1)
    p_values = [
        power_change(
            order_categories(*(classes(draw(rng, rates, 500), 14) for _ in range(2))),
            classes(draw(rng, rates, 2000), 14),
        ).p_value
        for _ in range(400)
    ]
    assert np.mean(np.array(p_values) < 0.05) < 0.07
