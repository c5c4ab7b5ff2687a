from pathlib import Path

import nbformat
import papermill
import polars as pl
import pytest

from reportlib.errors import InputError
from reportlib.estimation import study
from reportlib.estimation.cases import read_cases, simulated_case
from reportlib.metrics.delong import delong

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "estimation_study.ipynb"


@pytest.fixture
def results():
    return pl.DataFrame(
        {
            "case": ["a", "a", "b"],
            "method": "m",
            "estimate": [0.70, 0.70, 0.70],
            "lower": 0.68,
            "upper": 0.72,
            "realised": [0.71, 0.67, 0.55],
            "reference": 0.70,
            "se": 0.01,
        }
    )


def test_each_case_weighs_the_same(results):
    assert study.by_method(results).row(0)[1:] == pytest.approx((2, (2 + 15) / 2, 0.25, 2))
    assert study.by_case(results)["m"].to_list() == pytest.approx([2, 15])


def test_buckets_are_two_standard_errors_wide(results):
    buckets = study.by_change(results)
    assert buckets.select("change", "chunks").rows() == [
        ("0 to 2", 1),
        ("2 to 4", 1),
        ("10 or more", 1),
    ]
    assert buckets["m"].to_list() == pytest.approx([1, 3, 15])


def test_the_standard_error_agrees_with_delongs():
    case = simulated_case(1000, chunks=1)
    variance = delong(case.reference["target"], case.reference["score"]).variance
    assert study.standard_error(case, 1000) == pytest.approx((6 * variance) ** 0.5, rel=0.1)


def test_under_covariate_shift_pape_leads_cbpe_which_leads_the_constant():
    table = study.by_method(study.compare_methods(simulated_case(chunks=6)))
    maste = dict(table.select("method", "maste").rows())
    assert max(maste["auto"], maste["pape"]) < 1.5 < maste["cbpe"] < maste["constant"]


def test_files_are_checked(tmp_path):
    with pytest.raises(InputError, match="No file matches"):
        read_cases(str(tmp_path / "*.csv"))
    pl.DataFrame({"target": [1], "pd": [0.5]}).write_csv(tmp_path / "rows.csv")
    with pytest.raises(InputError, match="rows needs the columns"):
        read_cases(str(tmp_path / "*.csv"))


def test_the_notebook_runs_on_files(tmp_path):
    case = simulated_case(300, chunks=4)
    rows = pl.concat([case.reference, case.current]).with_columns(score_debt="debt")
    rows.write_parquet(tmp_path / "book.parquet")
    parameters = {"data_files": [str(tmp_path / "book.parquet")], "chunk_size": 300}
    papermill.execute_notebook(NOTEBOOK, tmp_path / "out.ipynb", parameters, progress_bar=False)
    cells = nbformat.read(tmp_path / "out.ipynb", 4).cells
    shown = [output.data for cell in cells for output in cell.get("outputs", [])]
    assert sum("image/svg+xml" in data for data in shown) == 2
    assert "book, score_debt" in shown[1]["text/plain"]
