import base64
import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbformat import v4

from reportlib.errors import ReportError
from reportlib.render.cells import read_cell
from reportlib.render.document import read_document
from reportlib.render.exporters import EXPORTERS
from reportlib.render.parts import Code, Equation, FigurePart
from reportlib.results import Column, Table

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="80pt" height="30pt">{}</svg>'
PROSE = """\
- outer
  1. inner

| Grade | PD |
|---|--:|
| tabled | 0.25 |

> quoted [linked](https://example.org) $p_i$ `coded` <b>raw</b>

$$\\frac{a}{b}$$

![alt](attachment:my%20plot.png "Attached")
"""


def html(frame):
    return {"text/html": frame._repr_html_(), "text/plain": repr(frame)}


def texts(grid):
    return [[entry.text for entry in row] for row in (grid.header, *grid.rows)]


@pytest.fixture(scope="module")
def own(make):
    image = {"image/png": base64.b64encode(make.png()).decode()}
    streams = [
        v4.new_output("stream", name="stdout", text="prin"),
        v4.new_output("stream", name="stderr", text="/home/me/warning"),
        v4.new_output("stream", name="stdout", text="ted\n"),
    ]
    return make.report(
        v4.new_markdown_cell(PROSE, attachments={"my plot.png": image}),
        make.shown(image, {"image/svg+xml": SVG.format('<rect width="9" height="9"/>')}),
        html(pd.DataFrame({"pandas": [1.5]})),
        html(pl.DataFrame({"polars": ["x"]})),
        html(pd.DataFrame({"a": [1]}).style.set_caption("styled")),
        {"text/markdown": "**displayed**"},
        {"text/plain": "0.4242"},
        v4.new_code_cell("secret_code()", outputs=streams),
        v4.new_markdown_cell("removed", metadata={"tags": ["remove-cell"]}),
        formats=EXPORTERS,
    )


@pytest.mark.parametrize("format", EXPORTERS)
def test_what_a_user_adds_is_in_every_format(own, format):
    text = own.text(format)
    words = "outer inner tabled quoted linked coded raw Attached pandas polars styled"
    for word in [*words.split(), "displayed", "0.4242", "printed"]:
        assert word in text
    for word in ("secret_code", "/home/me", "removed"):
        assert word not in text


def test_pictures_and_formulas_are_in_every_format(own):
    assert len(own.html.main.find_all("img")) == len(own.docx.inline_shapes) == 5
    assert len(own.xlsx["Report"]._images) == 4  # a formula inside a line stays TeX
    assert any(page.images for page in own.pdf.pages)
    assert "𝑎𝑏" in own.text("pdf")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ({"application/vnd.jupyter.widget-view+json": {}, "text/plain": "Slider"}, "widget"),
        ({"application/javascript": "alert(1)"}, "javascript"),
        ({"application/vnd.plotly.v1+json": {}}, "plotly"),
        ({"text/html": "<div><script>plot()</script></div>"}, "HTML"),
        ({"text/html": "<table><tr><td><img src='x'></td></tr></table>"}, "<img>"),
        ({"image/png": "bm90IGEgcG5n"}, "cannot be read"),
        ({"image/png": "abc"}, "base64"),
        ({"image/svg+xml": SVG.format('<image href="logo.png"/>')}, "another file"),
        ({"image/svg+xml": SVG.format("<foreignObject/>")}, "holds HTML"),
        ({"text/plain": "<Figure size 640x480 with 1 Axes>"}, "not drawn"),
        ({"text/plain": "<Model at 0x7f00>"}, "no printed form"),
        ({"text/plain": repr(pd.Series(range(99)))}, "left out rows"),
        (html(pd.DataFrame({"a": range(99)})), "cut short"),
        (html(pd.DataFrame({"a": range(99), "b": 1, "c": 2}).set_index(["a", "b"])), "cut short"),
        (html(pd.DataFrame([range(99)])), "cut short"),
        (html(pd.DataFrame({"a": ["x" * 99]})), "cut short"),
        (html(pl.DataFrame({"a": range(99)})), "cut short"),
        (html(pl.DataFrame({f"c{i}": [1] for i in range(99)})), "cut short"),
        (html(pl.DataFrame({"a": ["x" * 99]})), "cut short"),
        ("![map](https://example.org/map.png)", "not in the notebook"),
        ({"text/html": "<table><tr><td><table></table></td></tr></table>"}, "inside a table"),
        (html(pd.DataFrame({"band": ["<low>"]}).style), "escape="),
        (html(pd.DataFrame({"band": ["a<b"], "n": [2]}).style), "escape="),
        ('See <img src="map.png">', "<img>"),
        ('<div style="display: none">\n\nDraft\n\n</div>', "hidden"),
        ("A <span hidden>draft</span>", "hidden"),
        ("<table>\n\n<tr><td>1</td></tr>\n\n</table>", "in pieces"),
        ("<center>$x^2$</center>", "formula inside HTML"),
        ("![map](attachment:gone.png)", "not in the notebook"),
        ("$\\frac{a}$", "cannot be read"),
        ("$$\\nonsense x$$", "nonsense is not known"),
    ],
)
def test_what_cannot_be_printed_is_an_error_that_names_the_cell(make, cell, cause):
    with pytest.raises(ReportError, match=rf"Cell 3 \(.+\) cannot .*{cause}"):
        read_document(make.notebook("# Data", cell))


def test_injected_cells_are_not_counted(make):
    injected = v4.new_code_cell("period = ''", metadata={"tags": ["injected-parameters"]})
    with pytest.raises(ReportError, match="Cell 2 "):
        read_document(make.notebook(injected, "![map](gone.png)"))


def test_a_picture_that_only_typst_refuses_names_its_cell(make):
    with pytest.raises(ReportError, match=r"Cell 3 .*picture"):
        make.report(make.chart(), {"image/svg+xml": '<drawing width="9" height="9"/>'})


@pytest.mark.parametrize(
    "value",
    [
        "[<matplotlib.lines.Line2D at 0x7f00>]",
        "<Figure size 640x480 with 0 Axes>",
        "<Axes: xlabel='a'>",
        "Text(0.5, 1.0, 'Title')",
        "(array([1.]),\n array([0., 1.]),\n <BarContainer object of 1 artists>)",
        "<sklearn.metrics._plot.roc_curve.RocCurveDisplay at 0x7f00>",
        "(0.0, 1.0)",
    ],
)
def test_what_a_drawing_call_returns_is_not_printed(make, value):
    image = {"image/png": base64.b64encode(make.png()).decode()}
    cell = make.shown({"text/plain": value}, image, source="plt.ylim(0, 1)")
    assert [type(part) for part in read_cell(cell)] == [FigurePart]


def test_an_interval_after_a_figure_is_printed(make):
    image = {"image/png": base64.b64encode(make.png()).decode()}
    cell = make.shown(image, {"text/plain": "(0.31, 0.42)"}, source="plt.xlim(0, 1)\nlow, high")
    assert read_cell(cell)[1] == Code("(0.31, 0.42)")


def test_a_progress_bar_is_left_out(make):
    for text in ("  0%|          | 0/9 [00:00<?, ?it/s]", "0it [00:00, ?it/s]"):
        bar = {"application/vnd.jupyter.widget-view+json": {}, "text/plain": text}
        assert read_cell(make.shown(bar)) == []


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (2024, "2024"),
        (True, "True"),
        (np.False_, "False"),
        (np.int64(1234), "1234"),
        (np.float32(0.5), "0.500"),
        (0.00004, "4e−05"),
        (Decimal("1.25"), "1.250"),
        (datetime.date(2024, 3, 31), "2024-03-31"),
        (pd.Timestamp("2024-03-31"), "2024-03-31"),
        (np.datetime64("2024-03-31"), "2024-03-31"),
        (np.array([0.25, 0.5]), "0.250 to 0.500"),
        (float("inf"), "∞"),
        (pd.NA, ""),
        (pd.NaT, ""),
    ],
)
def test_a_table_prints_each_kind_of_value_as_itself(make, value, text):
    (grid,) = read_cell(make.shown(Table("T", [Column("Value")], [[value]])))
    assert texts(grid)[1] == [text]


@pytest.mark.parametrize("value", [object(), {1, 2}, ["1", "2"], [1, 2, 3]])
def test_a_table_refuses_other_values_in_one_sentence(value):
    with pytest.raises(TypeError, match="cell of a Table"):
        Table("T", [Column("Value")], [[value]])


def test_html_keeps_its_powers_marks_title_note_and_order(make):
    page = """<style>.draft { display: none }</style><h3>First</h3>
    <table><thead><tr><th colspan=2>Exposure</th></tr><tr><th>Book</th><th>Size</th></tr></thead>
    <tfoot><tr><td colspan=2><sup>1</sup> Estimated.</td></tr></tfoot>
    <tr><td>PD<sub>TTC</sub><span class=draft>old</span></td><td>10<sup>5</sup></td></tr>
    <tr><td><p>a</p><p>b</p><!-- note --></td><td><sup>1</sup> 56</td></tr>
    <tr><td><s>dropped</s></td><td>x<sup>0.5</sup><i hidden>9</i></td></tr>
    <tr><td colspan=2>7</td></tr></table>
    <h3>Second</h3><table><tr><td rowspan=2>3</td><td>x</td></tr><tr><td>y</td></tr></table>"""
    first, grid, second, spanned = read_cell(make.shown({"text/html": page}))
    assert (first.text, second.text) == ("First", "Second")
    assert (grid.caption, grid.note) == ("Exposure", "¹ Estimated.")
    assert texts(grid) == [
        ["Book", "Size"],
        ["PD_TTC", "10⁵"],
        ["a b", "¹ 56"],
        ["dropped", "x^(0.5)"],
        ["7", ""],
    ]
    assert grid.rows[0][1].numbers == () and grid.rows[2][0].spans[0].struck
    assert texts(spanned) == [[], ["3", "x"], ["", "y"]]


def test_a_confusion_matrix_keeps_its_row_labels(make):
    (grid,) = read_cell(make.shown(html(pd.DataFrame([[5, 6], [7, 8]]))))
    assert texts(grid) == [["", *"01"], [*"056"], [*"178"]]


def test_printed_text_is_as_a_terminal_leaves_it():
    stream = v4.new_output("stream", name="stdout", text="10%\r\x1b[1m100%\x1b[0m\r\na\tb\n")
    assert read_cell(v4.new_code_cell(outputs=[stream])) == [Code("100%\na   b")]
    stream.text = "10% done\r99\nax\bb"
    assert read_cell(v4.new_code_cell(outputs=[stream])) == [Code("99% done\nab")]


def test_what_is_struck_out_stays_so_in_a_workbook(make):
    files = make.report("It is ~~not~~ fit.\n\n| PD |\n|--|\n| ~~0.5~~ |", formats=["xlsx"])
    assert "~~not~~" in files.text("xlsx") and "~~0.5~~" in files.text("xlsx")


@pytest.mark.parametrize("source", [r"$\displaystyle x^2$", "$$x^2$$", r"\[x^2\]", "x^2"])
def test_latex_objects_are_formulas(make, source):
    (part,) = read_cell(make.shown({"text/latex": source}))
    assert isinstance(part, Equation) and part.formula.tex == "x^2"


def test_pandas_keeps_a_meaningful_index_and_its_levels(make):
    index = pd.MultiIndex.from_product([["p"], ["x", "y"]], names=["k", "j"])
    frame = pd.DataFrame({("v", "mean"): [1, 2], ("v", "max"): [3, 4]}, index=index)
    (grid,) = read_cell(make.shown(html(frame)))
    assert texts(grid) == [["k", "j", "v / mean", "v / max"], [*"px13"], [*"py24"]]
    (grid,) = read_cell(make.shown(html(pd.DataFrame({"a": ["<b>"]}))))
    assert texts(grid) == [["a"], ["<b>"]]


def test_polars_loses_its_types_and_quotes_and_keeps_codes_as_text(make):
    (grid,) = read_cell(make.shown(html(pl.DataFrame({"code": ["12"], "n": [12]}))))
    assert texts(grid) == [["code", "n"], ["12", "12"]]
    assert [entry.numbers for entry in grid.rows[0]] == [(), (12,)]


def test_the_advice_for_a_long_frame_works(make):
    with pl.Config(tbl_rows=-1, tbl_cols=-1, fmt_str_lengths=1000):
        polars = html(pl.DataFrame({"a": ["x" * 99] * 99}))
    for bundle in (polars, html(pd.DataFrame({"a": ["x" * 99] * 99}).style)):
        (grid,) = read_cell(make.shown(bundle))
        assert texts(grid)[1:] == [["x" * 99]] * 99
