from datetime import date

import numpy as np
import polars as pl
import pytest

from reportlib.drift.draws import sample_rows
from reportlib.drift.encode import N_CODES, fit_encoder
from reportlib.errors import InputError


def codes(reference, current):
    return fit_encoder(pl.DataFrame({"x": reference}), ["x"]).codes(pl.DataFrame({"x": current}))[0]


def test_numbers_keep_their_order_and_ends_have_codes_of_their_own():
    values = np.sort(np.random.default_rng(0).normal(size=5000))
    inside = codes(values, values)
    assert np.all(np.diff(inside.astype(int)) >= 0)
    others = codes(values, [None, np.nan, -np.inf, -99.0, 99.0, np.inf])
    assert others.tolist() == [0, 0, 1, 1, N_CODES - 1, N_CODES - 1]
    assert not set(others) & set(inside)


def test_a_common_value_stays_apart_from_its_neighbours():
    values = np.append(np.zeros(900), np.linspace(0.01, 1, 100))
    assert len(set(codes(values, [0.0, 0.01]))) == 2


def test_empty_unseen_and_rare_categories_differ():
    reference = [f"common{k}" for k in range(40)] * 3 + ["rare"]
    assert codes(reference, [None, "new", "rare"]).tolist() == [0, 1, 2]
    assert codes(reference, reference).max() == N_CODES - 1


def test_dates_are_numbers():
    days = [date(2024, 1, day) for day in (1, 2, 3)]
    assert codes(days, days).tolist() == [2, 3, 4]


def test_a_feature_that_is_empty_on_one_side():
    assert codes([None, None], [1.5, None]).tolist() == [1, 0]
    assert codes([1.0, 2.0], pl.Series([None], dtype=pl.String)).tolist() == [0]


@pytest.mark.parametrize(("reference", "current"), [([1.0], ["a"]), (["a"], [1.0])])
def test_a_change_of_type_is_refused(reference, current):
    with pytest.raises(InputError, match="one type in both"):
        codes(reference, current)


def test_sampling_is_seeded_and_without_replacement():
    rows = sample_rows(100, 60, seed=1)
    assert len(set(rows)) == 60
    assert rows.tolist() == sample_rows(100, 60, seed=1).tolist()
    assert rows.tolist() != sample_rows(100, 60, seed=2).tolist()
