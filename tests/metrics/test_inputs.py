import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.bootstrap import BootstrapGini
from reportlib.metrics.delong import delong
from reportlib.metrics.inputs import as_series
from reportlib.metrics.ranking import auc, gini, ks, lift

METRICS = {
    "auc": auc,
    "gini": gini,
    "ks": ks,
    "lift": lambda y, score, weight=None: lift(y, score, 50, weight),
    "delong": lambda *sample: delong(*sample).variance,
    "bootstrap": lambda *sample: BootstrapGini(20).fit(*sample).mean_,
}
Y, SCORE = [0, 1, 0, 1, 1, 0], [1, 2, 3, 3, 5, 4]
every_metric = pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)


@every_metric
@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        np.array,
        pl.Series,
        lambda v: np.array(v, dtype=object),
        lambda v: np.array(v, np.float32).repeat(2)[::2],
        lambda v: np.array(v, np.float64)[::-1].copy()[::-1],
        lambda v: np.array(v, np.uint8),
        lambda v: pl.Series(v).cast(pl.Decimal(9, 2)),
        lambda v: pd.Series(v, index=range(9, 3, -1)),
        lambda v: pd.Series(v, dtype="Int64"),
        lambda v: pd.Series(v, dtype="category"),
    ],
)
def test_any_kind_of_column_gives_the_same_answer(metric, wrap):
    assert metric(wrap(Y), wrap(SCORE)) == metric(Y, SCORE)


@every_metric
def test_arguments_are_left_as_they_were(metric):
    arrays = np.array(Y, bool), np.array(SCORE, float), np.ones(6)
    for array in arrays:
        array.flags.writeable = False
    assert np.isfinite([metric(*arrays), metric(*arrays[:2])]).all()


@every_metric
@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ((Y, [*SCORE[1:], np.nan]), "score must hold finite numbers, but 1 of 6 rows"),
        ((Y, pl.Series([*SCORE[1:], None])), "score must hold finite"),
        ((Y, np.ma.masked_equal(SCORE, 5)), "score must hold finite"),
        ((Y, [*SCORE[1:], np.inf]), "score must hold finite"),
        ((Y, list("abcdef")), "score must hold numbers"),
        ((Y, np.ones((6, 2))), r"score must be one column .* \(6, 2\)"),
        ((Y, 0.5), "score must be one column"),
        ((Y, SCORE[1:]), "y has 6, score has 5 rows"),
        (([1, 2, 1, 2, 1, 2], SCORE), "y must hold only 0 and 1, but 3 of 6 rows .* such as 2"),
        (([*Y[1:], None], SCORE), "y must hold only 0 and 1, .* empty"),
        ((pd.Series([True] * 5 + [None], dtype="boolean"), SCORE), "y must hold only 0 and 1"),
        ((["good", "bad"] * 3, SCORE), "y must hold 0 and 1"),
        ((Y, SCORE, [1, 1, 1, 1, 1, -2]), "sample_weight must not be negative"),
        ((Y, SCORE, [1, 1]), "sample_weight has 2"),
    ],
)
def test_bad_input_is_refused_by_name(metric, sample, message):
    with pytest.raises(InputError, match=message):
        metric(*sample)


@every_metric
@pytest.mark.parametrize("sample", [([], []), ([0, 0], [1, 2]), ([0, 1], [1, 2], [1, 0])])
def test_no_events_is_undefined(metric, sample):
    with pytest.raises(UndefinedError, match="There are no"):
        metric(*sample)


@pytest.mark.parametrize(
    "column",
    [
        ["a", float("nan")],
        np.array([1.5, np.nan]),
        np.array(["2024-01-01", "NaT"], "datetime64[D]"),
        pd.Series(["a", None]),
        pd.Series(["a", None], dtype="category"),
        pd.Series(pd.to_datetime(["2024-01-01", None], utc=True)),
        pd.Series(pd.PeriodIndex(["2024-01", None], freq="M")),
        pd.Series(pd.cut([1, 9], [0, 2, 4])),
    ],
)
def test_every_kind_of_empty_becomes_null(column):
    assert as_series(column, "x").is_null().to_list() == [False, True]


def test_metrics_need_no_plotting_jupyter_or_pyarrow():
    code = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "from reportlib import gini, iv\n"
        "assert not {'matplotlib', 'IPython', 'nbformat', 'scipy', 'pandas'} & set(sys.modules)\n"
        "import pandas as pd\n"
        "y = pd.Series([0, 1], dtype='Int64')\n"
        "assert gini(y, y) == 1 and iv(y, pd.Series(['a', None])) > 0"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
