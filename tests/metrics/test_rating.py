import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.rating.migration import (
    migration_bandwidth,
    migration_matrix,
    migration_z_tests,
)
from reportlib.metrics.rating.process import rating_process
from reportlib.metrics.rating.scale import (
    concentration,
    concentration_test,
    heterogeneity_test,
    homogeneity_test,
)

ORACLE = Path(__file__).parents[1] / "oracle"
VALUES = json.loads((ORACLE / "expected.json").read_text(encoding="utf-8"))["values"]
BOOK, REFERENCE, PROCESS = (
    pl.read_csv(ORACLE / f"{name}.csv") for name in ("obligors", "reference", "process")
)


def by_grade(book, column=None):
    return np.bincount(book["grade"] - 1, None if column is None else book[column], 7)


def assert_matches(name, computed):
    entry = VALUES[name]
    expected = np.array(entry["value"], dtype=float)
    np.testing.assert_allclose(computed, expected, entry["rel_tol"], entry["abs_tol"])


@pytest.mark.parametrize(("name", "exact"), [("z_p", False), ("fisher_p", True)])
def test_heterogeneity_matches_the_oracle(name, exact):
    defaults, n = by_grade(BOOK, "default"), by_grade(BOOK)
    tests = [heterogeneity_test(defaults[k : k + 2], n[k : k + 2], exact=exact) for k in range(6)]
    assert_matches(f"heterogeneity.{name}", [test.p_value for test in tests])


def test_homogeneity_matches_the_oracle():
    parts = BOOK.with_columns(north=pl.col("segment") == "north").partition_by("north")
    defaults, n = (
        np.transpose([by_grade(p, column) for p in parts]) for column in ("default", None)
    )
    with pytest.raises(UndefinedError, match="No obligor"):
        homogeneity_test(defaults[0], n[0])
    p_values = [homogeneity_test(defaults[k], n[k]).p_value for k in range(1, 7)]
    assert_matches("homogeneity.north_vs_rest_z_p", [np.nan, *p_values])


def test_the_exact_test_is_fishers():
    rng = np.random.default_rng(0)
    for n in rng.integers(20, 5000, (30, 2)):
        defaults = rng.binomial(n, 0.2)
        fisher = stats.fisher_exact([defaults, n - defaults], alternative="less").pvalue
        assert heterogeneity_test(defaults, n, exact=True).p_value == pytest.approx(fisher)


def test_concentration_matches_the_oracle():
    amounts = {
        "current": by_grade(BOOK),
        "initial": by_grade(REFERENCE),
        "exposure": by_grade(BOOK, "exposure"),
    }
    for name, spread in ((name, concentration(counts)) for name, counts in amounts.items()):
        for key, value in (("hhi", spread.hhi), ("cv", spread.cv), ("hi", spread.index)):
            assert_matches(f"concentration.{key}_{name}", value)
    assert_matches("concentration.p", concentration_test(amounts["initial"], amounts["current"]))


def test_migration_matches_the_oracle():
    matrix = migration_matrix(
        BOOK["grade"],
        BOOK["end_grade"],
        range(1, 8),
        defaulted=BOOK["default"],
        other_model=BOOK["end_status"] == "other_model",
    )
    assert_matches("migration.counts", matrix)
    assert_matches("migration.mwb_upper", migration_bandwidth(matrix, "downgrades"))
    assert_matches("migration.mwb_lower", migration_bandwidth(matrix, "upgrades"))
    assert_matches("migration.z", migration_z_tests(matrix).z)
    assert_matches("migration.p", migration_z_tests(matrix).p_value)


def test_migration_follows_the_scale_and_keeps_empty_grades():
    matrix = migration_matrix(["R10", "R1"], ["R1", None], ["R1", "R2", "R10"])
    assert np.argwhere(matrix).tolist() == [[0, 5], [2, 0]]
    assert migration_matrix([1, 2], [2.0, np.nan], [1, 2])[0, 1] == 1
    assert migration_matrix(["A"], [None], ["A"]).tolist() == [[0, 0, 0, 1]]
    with pytest.raises(UndefinedError, match="no downgrades"):
        migration_bandwidth(matrix, "downgrades")
    with pytest.raises(InputError, match="'R3'"):
        migration_matrix(["R1"], ["R3"], ["R1", "R2"])


def test_rating_process_matches_the_oracle():
    flags = PROCESS.drop("id", "pd", "default").rename({"deficiency": "deficient"}).to_dict()
    process = rating_process(y=PROCESS["default"], pd=PROCESS["pd"], **flags)
    items = list(process.items.values())
    assert_matches("process.M_N", [process.before, process.after])
    assert_matches("process.share_outdated_transferred_deficient", [i.share for i in items[:3]])
    assert_matches("process.mean_pd_outdated_transferred", [i.mean_pd for i in items[:2]])
    assert_matches("process.defaults_outdated_transferred", [i.defaults for i in items[:2]])
    assert_matches("process.share_override_technical", [i.share for i in items[3:]])


@pytest.mark.parametrize("amounts", [[5], [0, 0]])
def test_concentration_needs_a_scale_and_obligors(amounts):
    with pytest.raises(UndefinedError):
        concentration(amounts)
