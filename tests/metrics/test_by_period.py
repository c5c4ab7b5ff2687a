from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from reportlib.errors import InputError
from reportlib.metrics.by_period import gini_by_period, lift_by_period
from reportlib.metrics.ranking import lift


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("weighted", [False, True])
def test_each_period_equals_scikit_learn(seed, weighted):
    rng = np.random.default_rng(seed)
    y, periods = rng.random(200) < 0.3, rng.integers(-5, 30, 200) * 3
    score = rng.integers(0, 2, 200) if seed % 2 else rng.normal(size=200).round(seed)
    mask, weight = rng.random(200) < 0.8, rng.random(200) if weighted else np.ones(200)
    ginis, lifts = [], []
    for period in np.unique(periods):
        rows = mask & (periods == period)
        if 0 < y[rows].sum() < rows.sum():
            area = roc_auc_score(y[rows], score[rows], sample_weight=weight[rows])
            ginis.append((period, 2 * area - 1, rows.sum()))
            lifts.append((period, lift(y[rows], score[rows], 30, weight[rows]), rows.sum()))
    weight = weight if weighted else None
    table = gini_by_period(y, score, periods, mask, weight)
    assert table.columns == ["period", "gini", "count"]
    np.testing.assert_allclose(table, ginis, atol=1e-12)
    np.testing.assert_allclose(lift_by_period(y, score, periods, 30, mask, weight), lifts)


@pytest.mark.parametrize(
    "ordered",
    [
        [9, 10, 11],
        [202411, 202412, 202501],
        ["Q4 2023", "Q1 2024", "Q2 2024"],
        ["Nov 2024", "Dec 2024", "Jan 2025"],
        ["P2", "P10", "P11"],
        [date(2024, 1, 31), date(2024, 2, 29), date(2024, 4, 30)],
    ],
)
def test_periods_come_back_as_given_in_time_order(ordered):
    periods = [ordered[index] for index in (2, 0, 1, 1, 0, 2)]
    table = gini_by_period([0, 0, 0, 1, 1, 1], [1, 1, 1, 1, 0, 2], periods)
    assert table.rows() == list(zip(ordered, [-1, 0, 1], [2, 2, 2], strict=True))


def test_declared_categories_keep_their_order():
    names = ["early", "mid", "late"]
    declared = pl.Series(names * 2, dtype=pl.Enum(names)), pd.Categorical(names * 2, names, True)
    for periods in declared:
        assert gini_by_period([0, 0, 0, 1, 1, 1], range(6), periods)["period"].to_list() == names


def test_dates_are_grouped_on_request():
    days = [date(2024, month, 5) for month in (1, 2, 4, 6)]
    table = gini_by_period([0, 1, 1, 0], [1, 2, 3, 4], days, frequency="quarter")
    assert table.rows() == [("2024-Q1", 1, 2), ("2024-Q2", -1, 2)]


def test_rows_outside_the_mask_may_be_empty():
    sample = [0, 1, None], [1, 2, None], [1, 1, None]
    assert gini_by_period(*sample, mask=[True, True, False]).rows() == [(1, 1, 2)]
    assert gini_by_period(*sample, mask=[False] * 3).is_empty()


def test_bad_input():
    with pytest.raises(InputError, match="periods must have a value in every row"):
        gini_by_period([0, 1], [1, 2], [1, None])
    with pytest.raises(InputError, match="mask has 1"):
        gini_by_period([0, 1], [1, 2], [1, 1], mask=[True])
    with pytest.raises(InputError, match="frequency must be one of"):
        gini_by_period([0, 1], [1, 2], [1, 1], frequency="monthly")
