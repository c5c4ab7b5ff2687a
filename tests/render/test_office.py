import shutil
import subprocess

import pytest

from reportlib.results import Column, Light, Quantity, Table

COLUMNS = [Column("Grade"), Column("Rows", "count"), Column("PD", "percent")]
COLUMNS += [Column("Interval", "number"), Column("Status", "light")]
ROWS = [
    ["007", 1200, 0.0123456789, (0.1, 0.25), Light("red")],
    ["=1+1", None, Quantity(1 / 3, "number"), "Too few", None],
]
PROSE = "# Data\n## Rows\n1. one\n2. two\n\ntext [site](https://example.org)\n\n1. again"


@pytest.fixture(scope="module")
def report(make):
    tables = [Table("Grades: A/B?", COLUMNS, ROWS, "A note"), *[Table("", COLUMNS, ROWS)] * 2]
    style = {"footer": "R&D only"}
    return make.report(PROSE, *tables, make.chart(), formats=["xlsx", "docx"], style=style)


def test_each_table_has_a_sheet_that_the_first_links_to(report):
    assert report.xlsx.sheetnames == ["Report", "1 Grades A B", "Rows", "Rows 2"]
    links = [cell.hyperlink.location for cell in report.xlsx["Report"]["B"] if cell.hyperlink]
    assert links == [f"'{name}'!A1" for name in report.xlsx.sheetnames[1:]]


def test_numbers_are_unrounded_numbers_and_labels_are_text(report):
    sheet = report.xlsx.worksheets[1]
    assert list(sheet.values)[2:5] == [
        ("Grade", "Rows", "PD", "Interval, lower", "Interval, upper", "Status"),
        ("007", 1200, 0.0123456789, 0.1, 0.25, "Red"),
        ("=1+1", None, 1 / 3, "Too few", None, None),
    ]
    assert sheet["C4"].number_format == "0.00%"
    assert sheet["A5"].data_type == "s" and sheet["A5"].quotePrefix


def test_word_has_real_headings_tables_captions_and_links(report):
    styled = {(p.style.name, " ".join(p.text.split())) for p in report.docx.paragraphs}
    assert {("Title", "Validation"), ("Heading 1", "1 Data"), ("Heading 2", "1.1 Rows")} <= styled
    table = report.docx.tables[1]
    printed = ["007", "1,200", "1.23%", "0.100 to 0.250", "■\xa0Red"]
    assert [cell.text for cell in table.rows[1].cells] == printed
    assert table._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader")
    fields = report.docx.element.xpath("//w:fldSimple/@w:instr")
    assert [field.split()[:2] for field in fields] == [["SEQ", "Table"], ["SEQ", "Figure"]]
    assert any(
        link.url == "https://example.org" for p in report.docx.paragraphs for link in p.hyperlinks
    )
    assert len(report.docx.inline_shapes) == 1


def test_word_breaks_no_line_inside_a_date(make):
    word = make.report("A well-known fall in 2024-Q4, until 2025-01-31.", formats=["docx"]).docx
    last = word.paragraphs[-1]
    assert last.text == "A well-known fall in 2024-Q4, until 2025-01-31."
    assert len(word.element.xpath("w:body/w:p[last()]//w:noBreakHyphen")) == 3


def test_each_list_in_word_counts_by_itself(report):
    one, two, again = report.docx.element.xpath("//w:numPr/w:numId/@w:val")
    assert one == two != again


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("format", ["xlsx", "docx"])
def test_libreoffice_opens_it_and_every_page_says_draft(report, format, tmp_path):
    profile = f"-env:UserInstallation={(report.folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path]
    subprocess.run([*command, report.folder / f"report.{format}"], check=True, timeout=180)
    printed = type(report)(tmp_path)
    assert all("DRAFT" in page and "R&D only" in page for page in printed.pages)
    assert "=1+1" in printed.text("pdf")
