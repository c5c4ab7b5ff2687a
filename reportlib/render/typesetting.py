"""Running Typst, with no font from the system."""

import re
import tempfile
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import typst

from reportlib import theme
from reportlib.errors import ReportError
from reportlib.render.escaping import literal
from reportlib.render.pictures import Picture

_PIXELS_PER_INCH = 200


class TypesettingError(ReportError):
    """Typst refused its source."""


class MissingGlyphError(TypesettingError):
    """No font has the characters `text`."""

    def __init__(self, text: str) -> None:
        super().__init__(f"No font of the report has {text!r}.")
        self.text = text

    def explained(self, place: str) -> str:
        """The message, with the `place` that holds the text, and the fix."""
        letter = self.text[0]
        code = f"U+{ord(letter):04X} {unicodedata.name(letter, '')}".strip()
        return (
            f"{place} holds {self.text!r} ({code}), which no font of the report has. Replace it, "
            "or put a font that has it in the folder 'fonts' of the house templates "
            "(report.templates)."
        )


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


def missing_glyphs(texts: dict[str, str], fonts: Path | None = None) -> list[str]:
    """A message for each text, by its place, that holds a character which no font has."""
    places = {text: place for place, text in texts.items() if not text.isascii()}
    problems = []
    while places:
        try:
            words = dict.fromkeys(word for text in places for word in text.split(" "))
            typeset(
                f"#text(font: {literal(theme.FONT)}, {literal(' '.join(words))})", "pdf", (), fonts
            )
            break
        except MissingGlyphError as error:
            culprits = [text for text in places if error.text[0] in text] or list(places)
            problems += [error.explained(places.pop(text)) for text in culprits]
    return problems


def font_book(house: Path | None = None) -> typst.Fonts:
    """The fonts in `house`, the theme's, and Typst's own for code and formulas."""
    return typst.Fonts(include_system_fonts=False, font_paths=[*filter(None, [house]), theme.FONTS])
