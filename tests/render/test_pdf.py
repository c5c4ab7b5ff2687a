import itertools
import shutil
import subprocess

import pytest
from bs4 import BeautifulSoup

from reportlib.errors import ReportError
from reportlib.results import Column, Finding, Table, Text

SENTENCE = "The score still ranks the rows well, and the test raises no finding. "
NAME = "average_monthly_balance_of_all_revolving_accounts_in_arrears"


def periods(count):
    rows = [[f"P{index:03}", index / 1000] for index in range(count)]
    return Table("By period", [Column("Period"), Column("Gini", "number")], rows)


@pytest.fixture(scope="module")
def report(make):
    summary = [Finding(f"Test {index}", "amber", SENTENCE * 3) for index in range(16)]
    body = ["# Ranking\n## Periods", periods(120), make.chart(label="Łódź")]
    return make.report("# Summary", *summary, *body, style={"footer": "Confidential"})


def test_it_is_pdf_a_with_only_its_own_fonts(report):
    assert b"<pdfaid:part>2<" in report.pdf.xmp_metadata.stream.get_data()
    fonts = {f["/BaseFont"] for p in report.pdf.pages for f in p["/Resources"]["/Font"].values()}
    assert all("SourceSans3" in font for font in fonts)


def test_cover_contents_and_a_summary_that_shrinks_to_one_page(report):
    cover, contents, summary, body, *_ = report.pages
    assert "Validation" in cover and "Overall status ● Green" in cover
    assert "Contents" in contents and "Periods" in contents
    assert "Test 0" in summary and "Test 15" in summary
    assert "Ranking" in body


def test_a_summary_too_long_for_a_page_loses_nothing(make):
    files = make.report("# Summary", *(Text(f"Point {n}. {SENTENCE * 4}") for n in range(60)))
    assert all(f"Point {n}." in " ".join(files.pages) for n in range(60))
    assert "Point 59." not in files.pages[2]


def test_bookmarks_follow_the_headings(report):
    *chapters, sections = report.pdf.outline
    assert [mark.title.split() for mark in chapters] == [
        ["Contents"],
        ["Summary"],
        ["1", "Ranking"],
    ]
    assert sections[0].title.split() == ["1.1", "Periods"]


def test_every_page_says_draft_and_has_its_footer(report):
    assert all("DRAFT" in page and "Confidential" in page for page in report.pages)
    total = len(report.pages)
    assert all(f"Page {n} of {total}" in report.pages[n - 1] for n in range(2, total + 1))


def test_a_signed_report_does_not_say_draft(make):
    files = make.report("# Data", draft=False)
    assert "DRAFT" not in files.text("pdf") + str(files.html)


def test_a_long_table_repeats_its_header(report):
    pages = [page for page in report.pages if "P0" in page or "P1" in page]
    assert len(pages) > 2 and all("Period Gini" in page for page in pages)
    assert all(f"P{index:03}" in " ".join(pages) for index in range(120))


def test_the_text_of_charts_can_be_selected(report):
    assert "Łódź" in report.pages[-1]


@pytest.mark.parametrize(("paper", "size"), [("a4", (595, 842)), ("letter", (612, 792))])
def test_paper(make, paper, size):
    pages = make.report("# Data", style={"paper": paper}).pdf.pages
    assert {(round(page.mediabox.width), round(page.mediabox.height)) for page in pages} == {size}


def test_a_compact_report_has_no_cover_or_contents(make):
    (page,) = make.report("# Summary", "Words", "# Drift", make.chart(), compact=True).pages
    assert "Validation" in page and "DRAFT" in page and "Contents" not in page


@pytest.mark.parametrize(("charts", "pages"), [(4, 2), (9, 4)])
def test_a_compact_report_shrinks_its_charts_to_two_pages_if_it_can(make, charts, pages):
    cells = ["# Summary", Text(SENTENCE * 70), "# Trends", *[make.chart()] * charts]
    files = make.report(*cells, formats=["pdf"], compact=True)
    assert len(files.pages) == pages and f"Figure {charts}." in files.pages[-1]


def test_headings_and_captions_stay_with_what_they_name(make):
    cells = []
    for n in range(14):  # each group starts at another height of the page
        figure = make.chart(f"Caption{n}.", f"Line{n}.")
        table = Table(f"Grid{n}.", [Column("A")], [[f"Row{n}."]] * (3 * n + 1))
        cells += [Text(SENTENCE * (5 * n + 1)), f"## Heading{n}.", figure, table]
    pages = make.report("# Data", *cells, formats=["pdf"]).pages[2:]
    for n, page in itertools.product(range(14), pages):
        assert (f"Heading{n}." in page) == (f"Caption{n}." in page) == (f"Line{n}." in page)
        assert f"Grid{n}." not in page or f"Row{n}." in page


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
@pytest.mark.parametrize("count", [3, 9, 24, 120])
def test_every_column_of_a_wide_table_is_legible(make, count):
    columns = [Column("Feature"), *(Column(f"2024-{n:03}", "count") for n in range(count))]
    rows = [[name, *range(10**6, 10**6 + count)] for name in (NAME, "W" * 60)]
    files = make.report(Table("Wide", columns, rows), Text("x" * 300), formats=["pdf"])
    assert all(f"{10**6 + n:,}" in files.text("pdf") for n in range(count))
    assert NAME in files.text("pdf")
    command = ["pdftotext", "-bbox", files.folder / "report.pdf", "-"]
    layout = subprocess.run(command, capture_output=True, check=True).stdout
    for page in BeautifulSoup(layout, "html.parser").find_all("page"):
        sides = ("xmin", "xmax", "ymin", "ymax")
        boxes = [[float(word[side]) for side in sides] for word in page.find_all("word")]
        assert all(right < 540 and bottom - top > 7 for _, right, top, bottom in boxes)
        for a, b in itertools.combinations(boxes, 2):
            assert abs(a[2] - b[2]) > 3 or a[1] <= b[0] + 0.1 or b[1] <= a[0] + 0.1


@pytest.mark.parametrize("format", ["pdf", "docx"])
def test_a_glyph_with_no_font_in_a_chart_is_reported(make, format):
    with pytest.raises(ReportError, match=r"Cell 3 .*U\+4E2D"):
        make.report("# Data", make.chart(label="中"), formats=[format])


def test_a_glyph_with_no_font_in_text_is_reported(make):
    with pytest.raises(ReportError, match=r"Cell 2 .*U\+4E2D.*'fonts'"):
        make.report(Table("T", [Column("A")], [["中"]]))
    with pytest.raises(ReportError, match="The cover holds"):
        make.report(model_name="中")
