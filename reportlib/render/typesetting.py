"""Running Typst, with no font from the system."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import typst

from reportlib import theme
from reportlib.errors import ReportError
from reportlib.render.pictures import Picture

_PIXELS_PER_INCH = 200


class TypesettingError(ReportError):
    """Typst refused its source."""


class MissingGlyphError(TypesettingError):
    """No font has the characters `text`."""

    def __init__(self, text: str) -> None:
        super().__init__(f"No font of the report has {text!r}.")
        self.text = text


def typeset(
    source: str,
    format: Literal["pdf", "svg", "png"],
    pictures: Iterable[Picture] = (),
    fonts: Path | None = None,
) -> list[bytes]:
    """A PDF/A file, or a picture of each page. `source` can read `pictures`, and no other file."""
    options: dict[str, Any] = {"pdf": {"pdf_standards": "a-2b"}, "png": {"ppi": _PIXELS_PER_INCH}}
    with tempfile.TemporaryDirectory() as root:
        for picture in pictures:
            Path(root, picture.name).write_bytes(picture.content)
        main = Path(root, "report.typ")
        main.write_text(source, encoding="utf-8")
        book = font_book(fonts)
        try:
            pages = typst.compile(
                main, root=Path(root), font_paths=book, format=format, **options.get(format, {})
            )
        except typst.TypstError as error:
            if missing := re.search(r'the text `"(.+?)"` (could not be|contains)', error.message):
                text = re.sub(r"\\u\{(\w+)\}", lambda code: chr(int(code[1], 16)), missing[1])
                raise MissingGlyphError(text) from error
            raise TypesettingError(error.message) from error
    return pages if isinstance(pages, list) else [pages]


def font_book(house: Path | None = None) -> typst.Fonts:
    """The fonts in `house`, the theme's, and Typst's own for code and formulas."""
    return typst.Fonts(include_system_fonts=False, font_paths=[*filter(None, [house]), theme.FONTS])
