import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import entropy
from sklearn.metrics import roc_auc_score

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.power import feature_power, iv

N = 20_000
RNG = np.random.default_rng(0)
Y = RNG.random(N) < 0.2
X = pl.DataFrame(
    {
        "identifier": [f"C{row}" for row in range(N)],
        "number": np.arange(N),
        "noise": RNG.normal(size=N),
        "postcode": RNG.integers(0, 500, N).astype(str),
        "income": RNG.normal(size=N) - Y,
        "region": np.array(list("cab"))[RNG.binomial(2, 0.4 + 0.2 * Y)],
        "gaps": np.where(RNG.random(N) < 0.1 + 0.4 * Y, np.nan, RNG.normal(size=N)),
        "sparse": np.where(RNG.random(N) < 0.999, np.nan, Y),
        "flag": RNG.random(N) < 0.3 + 0.2 * Y,
        "empty": [None] * N,
        "constant": np.ones(N),
    }
)
POWER = {row["feature"]: row for row in feature_power(X, Y).to_dicts()}


def divergence(others, events):
    return entropy(others, events) + entropy(events, others)


def test_iv_is_the_textbook_sum_with_a_bin_for_empties():
    binned = X["region"].replace("a", None)
    counts = pd.crosstab(X["region"].to_numpy(), Y).to_numpy().T
    assert iv(Y, binned) == pytest.approx(divergence(*counts), rel=1e-9)
    assert POWER["region"]["iv"] == pytest.approx(divergence(*counts), rel=1e-9)
    deciles = pd.qcut(X["income"].to_numpy(), 10)
    assert POWER["income"]["iv"] == pytest.approx(iv(Y, pd.Series(deciles)), rel=1e-9)


def test_iv_adds_a_half_where_a_bin_lacks_a_class():
    assert iv([0, 0, 1], list("abb")) == pytest.approx(divergence([1.5, 1.5], [0.5, 1.5]))


def test_gini_equals_scikit_learn():
    rate = pd.Series(Y).groupby(X["region"].to_numpy()).transform("mean")
    for name, score in (("income", -X["income"]), ("region", rate), ("flag", X["flag"])):
        assert POWER[name]["gini"] == pytest.approx(2 * roc_auc_score(Y, score) - 1, abs=1e-9)
    assert [POWER[name]["direction"] for name in ("income", "flag", "region")] == [-1, 1, 0]


def test_being_empty_can_be_the_signal():
    ordered = X["gaps"] * POWER["gaps"]["direction"]
    assert POWER["gaps"]["gini"] == pytest.approx(2 * roc_auc_score(Y, ordered.fill_nan(99)) - 1)


def test_noise_and_identifiers_score_near_zero():
    assert list(POWER)[:4] == ["income", "gaps", "region", "flag"]
    for row in list(POWER.values())[4:]:
        assert row["gini"] < 0.03 and row["iv"] < 0.02, row


def test_whole_weights_are_repeated_rows():
    weights, columns = np.random.default_rng(1).integers(0, 4, N), X["income", "region", "gaps"]
    rows = np.arange(N).repeat(weights)
    weighted, repeated = feature_power(columns, Y, weights), feature_power(columns[rows], Y[rows])
    np.testing.assert_allclose(weighted.drop("feature"), repeated.drop("feature"))


def test_any_kind_of_table_is_taken():
    columns = X["income", "gaps"]
    expected = feature_power(columns, Y)
    assert feature_power(pd.DataFrame(columns.to_dict(as_series=False)), Y).equals(expected)
    assert feature_power(columns.to_numpy(), Y)["gini"].equals(expected["gini"])


def test_infinite_values_rank_at_the_ends():
    table = feature_power({"ratio": [-np.inf, -1, 2, np.inf]}, [0, 0, 1, 1])
    assert table["gini"].to_list() == [1]


def test_bad_input():
    with pytest.raises(InputError, match="X has 20,000, y has 2"):
        feature_power(X, [0, 1])
    with pytest.raises(InputError, match="X must be"):
        feature_power([1, 2], [0, 1])
    with pytest.raises(UndefinedError, match="no events"):
        iv([0, 0], ["a", "b"])
