import base64
import re
import shutil
from pathlib import Path

import matplotlib as mpl
import pytest
from fontTools.ttLib import TTFont

from reportlib import theme
from reportlib.errors import ReportError
from reportlib.render.exporters import EXPORTERS

MANUAL = Path(__file__).parents[2] / "docs" / "templates.md"


def house(folder, name, text):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_colours_reach_the_page_and_the_charts_but_no_label(make):
    style = {"colours": {"primary": theme.ACCENT, "accent": "#123456"}}
    files = make.report(make.chart(label=f"a: {theme.PRIMARY}"), style=style)
    chart = str(files.html.svg)
    assert f"stroke: {theme.ACCENT}" in chart and f"stroke: {theme.PRIMARY}" not in chart
    assert f"a: {theme.PRIMARY}" in chart
    assert "--accent: #123456" in files.html.style.text


def test_the_logo_is_in_every_format(make):
    logo = f"data:image/png;base64,{base64.b64encode(make.png()).decode()}"
    files = make.report(formats=EXPORTERS, style={"logo": logo})
    assert files.html.select_one("img.logo")["src"] == logo
    assert files.pdf.pages[0].images and files.docx.inline_shapes and files.xlsx["Report"]._images


def test_a_damaged_logo_is_named(make):
    with pytest.raises(ReportError, match="The logo"):
        make.report(style={"logo": "data:image/png;base64,AAAA"})


def test_the_manuals_templates_change_their_blocks_and_no_other(make, tmp_path):
    examples = re.findall(r"```jinja\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    for name, example in zip(("html/report.html.j2", "pdf/report.typ.j2"), examples, strict=True):
        house(tmp_path, name, example)
    files = make.report("# Data", templates=tmp_path, model_name="<b> #x")
    for format in ("html", "pdf"):
        text = files.text(format)
        assert "Questionson<b>#xgotoModelRisk." in text
        assert "DRAFT" in text and "Overallstatus" in text
    assert "Questions" not in make.report("# Data").text("html")


@pytest.mark.parametrize(
    ("name", "body", "message"),
    [
        ("html/report.html.j2", "{% block foter %}{% endblock %}", "Did you mean 'footer'"),
        ("html/report.html.j2", "{% block footer %}{{ cover.nam }}{% endblock %}", "'nam'"),
        ("html/report.html.j2", "{% block footer %}", "report.html.j2, line 1"),
        ("pdf/report.typ.j2", "{% block footer %}{{ cover.nam }}{% endblock %}", "'nam'"),
        ("pdf/report.typ.j2", "{% block footer %}#nonsense(){% endblock %}", "nonsense"),
        ("report.html.j2", "", "is not used"),
    ],
)
def test_a_mistake_in_a_template_is_an_error(make, tmp_path, name, body, message):
    house(tmp_path, name, f'{{% extends "{name.replace("report", "base")}" %}}{body}')
    with pytest.raises(ReportError, match=message):
        make.report(templates=tmp_path)


def test_a_house_font_sets_the_text_and_fills_gaps(make, tmp_path):
    with TTFont(Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSerif.ttf")) as font:
        for record in font["name"].names:
            record.string = record.toUnicode().replace("DejaVu", "House")
        for table in font["cmap"].tables:
            if table.isUnicode():
                table.cmap[ord("中")] = "Omega"
        (tmp_path / "fonts").mkdir()
        font.save(tmp_path / "fonts" / "house.ttf")
    assert "中" in make.report("中", make.chart(label="中"), templates=tmp_path).text("pdf")
    files = make.report("Words", templates=tmp_path, style={"font": "House Serif"})
    fonts = files.pdf.pages[-1]["/Resources"]["/Font"].values()
    assert all("House" in font["/BaseFont"] for font in fonts)
    shutil.rmtree(tmp_path / "fonts")
    with pytest.raises(ReportError, match="'House Serif' is not in the folder 'fonts'"):
        make.report(templates=tmp_path, style={"font": "House Serif"})
