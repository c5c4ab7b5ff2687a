"""Small executed notebooks, and the files that they become."""

import io
from functools import cached_property
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup
from nbformat import v4
from PIL import Image
from pypdf import PdfReader

from reportlib.charts.canvas import canvas
from reportlib.charts.labels import legend
from reportlib.charts.resizing import make_narrow
from reportlib.charts.style import themed
from reportlib.charts.svg import to_svg
from reportlib.render.write import write_report
from reportlib.results import Cover, Figure, Light, to_bundle


def shown(*outputs, source="show()", **metadata):
    """A code cell that displayed results or MIME bundles."""
    bundles = [item if isinstance(item, dict) else to_bundle(item) for item in outputs]
    outputs = [v4.new_output("display_data", data=bundle) for bundle in bundles]
    return v4.new_code_cell(source, outputs=outputs, metadata=metadata)


def notebook(*cells, **cover):
    """A cover, then cells: a string is Markdown, and a result or bundle is a cell's output."""
    fields = {
        "title": "Validation",
        "institution": "Example Bank",
        "model": "retail",
        "model_name": "Retail PD",
        "period": "2024-Q4",
        "reference": "2022",
        "judged": "2023-Q4",
        "facts": [("Reference", "2022")],
        "style": {},
        "commentary": {},
        "overall": Light("green"),
    }

    def as_cell(item):
        if isinstance(item, str):
            return v4.new_markdown_cell(item)
        return item if isinstance(item, dict) and "cell_type" in item else shown(item)

    return v4.new_notebook(cells=[as_cell(item) for item in (Cover(**fields | cover), *cells)])


@themed
def chart(caption="A chart", label="Gini"):
    figure, (axes,) = canvas()
    axes.plot([1, 3, 2], marker="o", label=label)
    legend(figure)
    wide = to_svg(figure)
    make_narrow(figure)
    return Figure(caption, wide, narrow=to_svg(figure))


def png():
    buffer = io.BytesIO()
    Image.new("RGB", (120, 60), "teal").save(buffer, "PNG")
    return buffer.getvalue()


class Files:
    """A written report, read back by other people's libraries."""

    def __init__(self, folder):
        self.folder = folder

    @cached_property
    def html(self):
        return BeautifulSoup((self.folder / "report.html").read_bytes(), "html.parser")

    @cached_property
    def pdf(self):
        return PdfReader(io.BytesIO((self.folder / "report.pdf").read_bytes()))

    @cached_property
    def pages(self):
        return [" ".join(page.extract_text().split()) for page in self.pdf.pages]

    @cached_property
    def xlsx(self):
        import openpyxl

        return openpyxl.load_workbook(self.folder / "report.xlsx")

    @cached_property
    def docx(self):
        import docx

        return docx.Document(str(self.folder / "report.docx"))

    def text(self, format):
        """All that a format prints, with no white space, which each lays out in its own way."""
        if format == "html":
            pieces = [self.html.body.get_text()]
        elif format == "pdf":
            pieces = self.pages
        elif format == "xlsx":
            pieces = [str(v) for sheet in self.xlsx for row in sheet.values for v in row if v]
        else:
            pieces = [run.text for run in self.docx.element.xpath("//w:r")]
        return "".join("".join(pieces).split())


@pytest.fixture(scope="session")
def make(tmp_path_factory):
    """The builders above, and `report`, which writes the notebook of some cells."""

    def report(*cells, formats=("html", "pdf"), templates=None, **cover):
        folder = tmp_path_factory.mktemp("report")
        write_report(notebook(*cells, **cover), folder, formats, templates)
        return Files(folder)

    return SimpleNamespace(shown=shown, notebook=notebook, chart=chart, png=png, report=report)
