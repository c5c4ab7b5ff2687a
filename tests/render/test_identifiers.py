import pandas as pd
import polars as pl
import pytest
from nbformat import v4

from reportlib.render.identifiers import withhold_ids
from reportlib.results import MIME, Column, Finding, Section, Table, Text, to_bundle
from reportlib.sections import calibration, data, population, ranking, rating
from reportlib.sections.opening import cover


def printed(text):
    stream = v4.new_output("stream", name="stdout", text=str(text))
    return v4.new_code_cell("print(x)", outputs=[stream])


def html(frame):
    return {"text/html": frame._repr_html_(), "text/plain": repr(frame)}


def as_pandas(frame):
    return pd.DataFrame(frame.to_dict(as_series=False))


def table(frame):
    return Table("Worst", [Column("Customer"), Column("PD", "percent")], frame.rows())


@pytest.fixture(params=["{}", "C-{}x", "9{}0417"])
def portfolio(request, make_portfolio, loans):
    number = pl.int_range(pl.len()) % 400 + 1
    frame = loans(400).with_columns(loan=pl.format(request.param, number))
    return make_portfolio(
        frame, id="loan", features=["x1"], segments=["region"], grade="grade", grades=[*"ABCDE"]
    )


@pytest.mark.parametrize(
    "show",
    [
        html,
        printed,
        table,
        lambda rows: html(rows.drop("@score")),
        lambda rows: html(rows.rename({"@id": "who"})),
        lambda rows: html(as_pandas(rows).set_index("@id")),
        lambda rows: html(as_pandas(rows).T),
        lambda rows: html(as_pandas(rows.select(loan="@id")).style),
        lambda rows: printed(as_pandas(rows.select(loan="@id"))),
        lambda rows: printed(rows["@id"]),
        lambda rows: printed(rows.rows()[0]),
        lambda rows: printed(rows.write_csv()),
        lambda rows: printed(rows.select(loan="@id").to_dicts()),
        lambda rows: Section("data", details=[table(rows)]),
    ],
)
def test_rows_with_ids_are_withheld(make, portfolio, show):
    notebook = make.notebook(show(portfolio.current.select("@id", "@score").head(3)))
    (problem,) = withhold_ids(notebook, portfolio)
    assert problem.startswith("Cell 2 ") and "aggregates" in problem
    assert notebook.cells[1].outputs == []


def test_an_id_that_is_no_small_number_is_found_in_any_words(make, portfolio):
    worst = portfolio.current["@id"].max()
    for shown in (Text(f"See {worst}."), Finding("Worst", "red", f"It is {worst}, by far.")):
        assert bool(withhold_ids(make.notebook(shown), portfolio)) == (len(worst) > 3)


def test_the_cover_of_an_edited_first_cell_shows_no_ids(make, portfolio):
    shown = cover(portfolio)
    notebook = make.notebook(to_bundle(shown) | {"text/plain": repr(shown)})
    assert withhold_ids(notebook, portfolio) == []


def test_aggregates_and_built_in_chapters_are_no_ids(make, portfolio):
    rows = portfolio.current.rows
    chapters = (
        data.reconciliation,
        ranking.by_period,
        ranking.by_segment,
        calibration.against_outcomes,
        rating.rating_system,
        population.score_drift,
    )
    by_grade = rows.group_by("grade").agg(pl.len(), pl.col("pd").mean())
    notebook = make.notebook(
        *(chapter(portfolio) for chapter in chapters),
        html(by_grade),
        printed(by_grade),
        printed(rows.columns),
        printed("Each loan has 12 rows, and defaults per loan: 3"),
        table(pl.DataFrame({"decile": range(1, 11), "pd": [n / 70 for n in range(1, 11)]})),
    )
    assert withhold_ids(notebook, portfolio) == []


def test_an_export_knows_ids_by_their_column_alone(make):
    assert withhold_ids(make.notebook(html(pl.DataFrame({"@id": ["7"]}))), None)
    notebook = make.notebook(html(pl.DataFrame({"loan": ["7"]})))
    notebook.cells[0].outputs[0].data[MIME]["id_column"] = "loan"
    assert withhold_ids(notebook, None)
    assert not withhold_ids(make.notebook(html(pl.DataFrame({"grade": ["7"]}))), None)
