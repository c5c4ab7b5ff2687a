"""The report as an editable Word document.

python-docx keeps the package: its parts, pictures and links. Jinja writes what is in them.
"""

import io
import re
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt
from lxml import etree
from markupsafe import Markup

from reportlib.render.document import Document
from reportlib.render.environment import new_environment
from reportlib.render.escaping import printable
from reportlib.render.office.rasters import rasters
from reportlib.render.parts import Part
from reportlib.render.pictures import PAGE_WIDTH, Picture
from reportlib.render.table_layout import panels

_DATE = re.compile(r"(?<![\w-])\d{4}(-[A-Z\d]\d){1,2}(?![\w-])")
_MIN_WRAPPED_LENGTH = 30
_PAPER = {"a4": (595.3, 841.9), "letter": (612.0, 792.0)}


def to_docx(document: Document, fonts: Path | None = None) -> bytes:
    """A .docx file whose headings, captions, lists and tables are Word's own, in named styles."""
    word = docx.Document()
    images = rasters(document, fonts)
    numbering = word.part.numbering_part.element
    shapes = count(1)

    def drawing(picture: Picture, scale: float = 1.0) -> Markup:
        content = io.BytesIO(images[picture].content)
        inline = word.part.new_pic_inline(content, Pt(picture.width * scale))
        inline.attrib.update(dict.fromkeys(("distL", "distR", "distT", "distB"), "0"))
        inline.docPr.set("id", str(next(shapes)))
        inline.docPr.set("descr", picture.alt)
        return Markup(etree.tostring(inline, encoding="unicode"))

    def link(address: str) -> str:
        return word.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)

    def new_list(start: int | None, depth: int) -> int:
        """The id of a new numbering, so that each list counts by itself."""
        identity = len(numbering) + 100
        numbering.insert(0, parse_xml(f"{macros.list_look(identity, start, depth)}".strip()))
        return numbering.add_num(identity).numId

    jinja = new_environment()
    jinja.globals |= {"document": document, "namespaces": Markup(nsdecls("w", "r"))}
    jinja.globals |= {"drawing": drawing, "link": link, "new_list": new_list, "panels": panels}
    jinja.globals["new_pages"] = _new_pages(document)
    jinja.filters["hex"] = lambda colour: colour.removeprefix("#")
    jinja.filters["at_fixed_hyphens"] = _split_at_fixed_hyphens
    macros: Any = jinja.get_template("docx/macros.xml.j2").module

    def rendered(name: str) -> etree._Element:
        return parse_xml(jinja.get_template(f"docx/{name}.xml.j2").render(m=macros).strip())

    section = word.sections[0]
    width, height = _PAPER[document.style.paper]
    section.page_width, section.page_height = Pt(width), Pt(height)
    section.left_margin = section.right_margin = Pt((width - PAGE_WIDTH) / 2)
    section.top_margin = section.bottom_margin = Pt(54 if document.cover.compact else 66)
    section.header_distance = section.footer_distance = Pt(30)
    word.styles.element[:] = rendered("styles")
    section.header.part.element[:] = rendered("header")
    section.footer.part.element[:] = rendered("footer")
    body = rendered("body")  # moved whole: lxml takes quadratic time to move a large table alone
    body.append(word.element.body.sectPr)
    word.element.replace(word.element.body, body)
    for setting in word.settings.element.xpath("w:compat/*[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")  # or Word opens it as an old file

    properties = word.core_properties
    properties.title = printable(document.name)[:255]
    properties.author = printable(document.cover.institution)[:255]
    properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    buffer = io.BytesIO()
    word.save(buffer)
    return buffer.getvalue()


def _split_at_fixed_hyphens(line: str) -> list[str]:
    """The text around the hyphens of its dates and periods, at which no line may break.

    Word's search does not find such a hyphen, so text that is too short to wrap keeps its own.
    """
    if len(line) < _MIN_WRAPPED_LENGTH:
        return [line]
    return _DATE.sub(lambda date: date[0].replace("-", "\n"), line).split("\n")


def _new_pages(document: Document) -> list[Part]:
    """The headings that start a page: the first, the summary's and the one after it."""
    chapters = [] if document.cover.compact else document.chapters
    return [
        chapter.parts[0]
        for index, chapter in enumerate(chapters)
        if index == 0 or chapter.summary or chapters[index - 1].summary
    ]
