"""What a user's own cell hands to the library, and gets from it."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from IPython.core.formatters import DisplayFormatter
from scipy.stats import norm

from reportlib import Finding, InputError, Measure, Section, Table, judge_figure
from reportlib.render.result_parts import parts_of
from reportlib.results import MIME, from_bundle, to_bundle
from tests.reports import FULL, IN_JUNE


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Finding("t", "Amber", "x"), "^Finding: status should be 'green', .* 'Amber'.$"),
        (lambda: Finding("t", "amber"), "^Finding: text is missing"),
        (lambda: Measure("m", pl.Series([1.0])), "value should be a valid number.*type Series"),
        (lambda: Table("t", "a", []), r"columns must be a list.*Write \['a'\]"),
        (lambda: Table("t", ["a"], pd.Series([1])), r"rows\[0\] must be a list, but is 1"),
        (lambda: Table("t", ["a"], pl.DataFrame({"a": [1]})), "Table.from_frame"),
        (lambda: Table("t", ["a"], [[1, 2]]), "^Table: Each row of 't' needs 1 cells.$"),
        (lambda: Section("data", blocks="x"), r"blocks\[0\] cannot be 'x'. Give a Table"),
        (lambda: Section("data", blocks=[pl.Series([1])]), "cannot be of type Series"),
        (lambda: Section("data", blocks=pd.Series([1])), "cannot be of type Series"),
        (lambda: Section("data", finding=[]), "Did you mean 'findings'"),
        (lambda: Section("data", findings=Finding("t", None, "x")), "findings must be a list"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_blocks_take_frames():
    frame = pd.DataFrame({"grade": ["A", "A", "B"], "n": [1, 2, 4], "x": [0.5, 0.5, np.nan]})
    by_grade = frame.groupby("grade").agg({"n": "sum", "x": "mean"})
    same = pl.DataFrame({"grade": ["A", "B"], "n": [3, 4], "x": [0.5, None]})
    first, second, plain = Section("data", blocks=[by_grade, same, frame[1:]]).blocks
    assert first == second == Table("", ["grade", "n", "x"], [["A", 3, 0.5], ["B", 4, None]])
    assert plain.rows[0] == ["A", 2, 0.5]
    assert Section("data", blocks=same).blocks == [second]


def test_blocks_take_a_figure_once_and_the_same_each_time():
    def section():
        axes = plt.subplots()[1]
        axes.set_xlabel("Share <b>")
        return Section("data", blocks=[axes])

    plt.switch_backend("agg")
    plt.close("all")
    found = section()
    assert found == section() == from_bundle(to_bundle(found)) and not plt.get_fignums()
    assert b"Share &lt;b&gt;" in parts_of(found)[0].picture.content


def test_to_frame_has_typed_columns_even_if_empty():
    frame = Section("data", measures=[Measure("a", 1, n=3), Measure("b")]).to_frame()
    assert frame.select("metric", "value", "n").rows() == [("a", 1.0, 3), ("b", None, None)]
    assert Section("data").to_frame().schema == frame.schema


def test_rows_have_the_users_own_names_and_values(make_portfolio, loans):
    frame = loans(rows=50, months=6)
    sample = make_portfolio(frame, **FULL, exposure="exposure").current
    expected = frame.filter(IN_JUNE).drop("noise").sort("id")
    assert sorted(sample.rows.columns) == sorted(expected.columns)
    assert sample.rows.select(expected.columns).sort("id").rows() == expected.rows()
    assert sample["y"].to_list() == sample.y.tolist()


@pytest.mark.parametrize(
    ("value", "error", "options", "status"),
    [
        (0.02, 0.01, {}, "green"),
        (0.02, 0.06, {}, "not_assessable"),
        (0.0, 0.0, {}, "not_assessable"),
        (0.07, 0.01, {}, "amber"),
        (0.07, None, {}, "amber"),
        (0.3, 0.01, {"expected": 0.5, "lower_is_worse": True}, "red"),
        (0.3, 0.01, {"expected": 0.5}, "green"),
        (np.nan, 0.01, {}, "not_assessable"),
        (0.02, np.nan, {}, "not_assessable"),
        (3, np.nan, {}, "not_assessable"),
    ],
)
def test_a_figure_of_ones_own_is_judged(make_portfolio, loans, value, error, options, status):
    portfolio = make_portfolio(loans(rows=50, months=4))
    section = judge_figure(
        portfolio, "own", value, error, title="T", amber=0.05, red=0.1, **options
    )
    (finding,), (measure,) = section.findings, section.measures
    assert finding.status == measure.status == status and finding.key == measure.key
    if status == "amber" and error:
        assert measure.p_value == pytest.approx(norm.sf(7))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"value": pl.Series([1.0])}, "value must be one number, but is of type Series"),
        ({"lower_is_worse": True}, "lower_is_worse needs expected"),
        ({"sample": pl.DataFrame({"a": [1]})}, "sample must be one of the portfolio's"),
        ({"portfolio": pl.DataFrame()}, "judge_figure takes a portfolio"),
    ],
)
def test_a_mistake_in_a_figure_of_ones_own_is_named(make_portfolio, loans, mistake, message):
    given = {"portfolio": make_portfolio(loans(rows=50, months=4)), "metric": "own", "value": 0.3}
    with pytest.raises(InputError, match=message):
        judge_figure(**given | mistake, title="T", amber=0.5, red=0.6)


def test_a_notebook_stores_a_section_once_and_without_empty_fields():
    measures = [Measure("gini", 0.0, "2024"), Measure("psi", None, status="red")]
    section = Section("ranking", findings=[Finding("Gini", "amber", "It fell.")], measures=measures)
    data, _ = DisplayFormatter().format(section)
    assert data["text/plain"] == "<Section 'ranking': Gini: amber; 2 measures>"
    assert data[MIME]["measures"][0] == {"metric": "gini", "value": 0.0, "period": "2024"}
    assert from_bundle(data) == section
