"""A document's drawings as PNG, for the formats that take no SVG."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from reportlib import theme
from reportlib.render.document import Document
from reportlib.render.escaping import literal
from reportlib.render.parts import Equation
from reportlib.render.pictures import Picture
from reportlib.render.typesetting import typeset


def rasters(document: Document, fonts: Path | None) -> dict[Picture, Picture]:
    """Each picture and formula of the document, and the same as PNG, JPEG or GIF."""
    formulas = [part.formula for part in document.parts if isinstance(part, Equation)]
    formulas += [span.formula for span in document.spans if span.formula]
    pictures = dict.fromkeys([*document.pictures, *(formula.picture for formula in formulas)])
    drawings = tuple(picture for picture in pictures if picture.is_svg)
    drawn = {
        picture: replace(picture, content=content, mime="image/png")
        for picture, content in zip(drawings, _draw(drawings, fonts), strict=True)
    }
    return {picture: drawn.get(picture, picture) for picture in pictures}


@lru_cache(maxsize=1)  # the workbook and the Word document ask for the same
def _draw(drawings: tuple[Picture, ...], fonts: Path | None) -> list[bytes]:
    pages = [
        f"#page(width: auto, height: auto, margin: 0pt, fill: none, "
        f"image({literal(picture.name)}, width: {literal(picture.width)}pt))"
        for picture in drawings
    ]
    source = "\n".join([f"#set text(font: {literal(theme.FONT)})", *pages])
    typeset(source, "pdf", drawings, fonts)  # only PDF/A refuses a missing glyph
    return typeset(source, "png", drawings, fonts)[: len(drawings)]
