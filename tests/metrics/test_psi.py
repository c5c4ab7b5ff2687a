import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.psi import psi, psi_critical_value, psi_from_counts, psi_p_value

ORACLE = Path(__file__).parents[1] / "oracle"
VALUES = json.loads((ORACLE / "expected.json").read_text(encoding="utf-8"))["values"]
COUNTS = pl.read_csv(ORACLE / "psi_counts.csv")


@pytest.mark.parametrize(
    ("name", "statistic", "current"),
    [
        ("value", psi_from_counts, "target"),
        ("empty_bin_add_half", psi_from_counts, "target_with_empty_bin"),
        ("p", psi_p_value, "target"),
        ("critical95_chi2", psi_critical_value, "target"),
    ],
)
def test_counts_give_the_reference_values(name, statistic, current):
    expected = pytest.approx(VALUES[f"psi.{name}"]["value"], rel=1e-9)
    assert statistic(COUNTS["base"], COUNTS[current]) == expected
    assert statistic([*COUNTS["base"], 0], [*COUNTS[current], 0]) == expected


@pytest.mark.parametrize("dtype", [int, float, str])
def test_raw_values_give_the_same(dtype):
    before, after = (COUNTS["bin"].to_numpy().repeat(COUNTS[n]) for n in ("base", "target"))
    expected = pytest.approx(VALUES["psi.value"]["value"], rel=1e-9)
    assert psi(before.astype(dtype), after.astype(dtype)) == expected


def test_an_outlier_does_not_move_the_edges():
    before, after = np.random.default_rng(0).normal([[0], [1]], size=(2, 20_000))
    after[0] = 999_999
    assert psi(before, after) == pytest.approx(0.92, abs=0.06)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["A", "B"] * 500, ["A", "B", None, None] * 250),
        ([1.0, 2.0] * 500, [1.0, 2.0, np.nan, np.nan] * 250),
        (["A", "B"] * 500, ["A", "B"] * 425 + ["C"] * 150),
        ([1, 2] * 500, [1, 2] * 425 + [3] * 150),
        ([5.5] * 1000, [7.0] * 1000),
        ([None] * 1000, [7.0] * 1000),
    ],
)
def test_values_that_the_reference_never_had_are_seen(before, after):
    assert psi(before, after) > 0.25
    assert psi(before, before) == 0


def test_new_names_in_an_open_ended_column_are_no_shift():
    before, after = np.random.default_rng(0).zipf(1.2, (2, 20_000)).astype(str)
    assert psi(before, after) < 0.05


def test_weights_count_whatever_their_unit():
    values, weights = list("AABB"), np.array([3, 4, 1, 2])
    for unit in (1, 1e-6):
        shifted = psi(values, values, current_weight=unit * weights)
        assert shifted == pytest.approx(psi_from_counts([50, 50], [70, 30]))


def test_bad_samples():
    with pytest.raises(UndefinedError, match="current sample has no rows"):
        psi([1, 2], [])
    with pytest.raises(InputError, match="reference_counts must not be negative"):
        psi_from_counts([-1, 2], [1, 2])
