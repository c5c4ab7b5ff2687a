"""The parts of a page, in no format yet. A template knows each by its `type`."""

import base64
import hashlib
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar
from xml.etree import ElementTree

from reportlib.errors import ReportError
from reportlib.formats import STATUS_WORDS, Format
from reportlib.results import Finding, Light

PAGE_WIDTH = 482.0  # points between the margins
SVG = "image/svg+xml"
PICTURE_TYPES = (SVG, "image/png", "image/jpeg", "image/gif")

_MOST_HEIGHT = 560.0
_POINTS = {"": 0.75, "px": 0.75, "pt": 1.0, "in": 72.0, "cm": 28.35, "mm": 2.835}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Text with a space for each control character, which PDF/A and XML have no place for."""
    return _CONTROLS.sub(" ", text)


@dataclass(frozen=True)
class Picture:
    """An image file, with its size on the page in points."""

    content: bytes = field(repr=False)
    mime: str
    width: float
    height: float
    alt: str = ""

    def within(self, width: float, height: float) -> "Picture":
        """The same, made smaller if it does not fit."""
        scale = min(1.0, width / self.width, height / self.height)
        return replace(self, width=self.width * scale, height=self.height * scale)

    @property
    def is_svg(self) -> bool:
        return self.mime == SVG

    @property
    def uri(self) -> str:
        return f"data:{self.mime};base64,{base64.b64encode(self.content).decode()}"

    @property
    def name(self) -> str:
        """A file name that only the same content has."""
        suffix = self.mime.removeprefix("image/").removesuffix("+xml")
        return f"{hashlib.sha256(self.content).hexdigest()[:12]}.{suffix}"


@dataclass(frozen=True)
class Formula:
    """TeX, the same as Typst code, and as a picture that reaches `depth` below the baseline."""

    tex: str
    code: str
    picture: Picture
    depth: float


@dataclass(frozen=True)
class Span:
    """A run of text in one style, or a formula or picture that `text` stands for."""

    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    link: str = ""
    formula: Formula | None = None
    picture: Picture | None = None


@dataclass
class Paragraph:
    type: ClassVar = "paragraph"
    spans: list[Span]
    note: bool = False


@dataclass
class Title:
    """A heading. Those of levels 1 and 2 get a number and an anchor, and are in the contents."""

    type: ClassVar = "title"
    level: int
    spans: list[Span]
    number: str = ""
    anchor: str = ""

    @property
    def text(self) -> str:
        return plain(self.spans)


@dataclass
class Items:
    """A list: numbered from `start`, or with bullets."""

    type: ClassVar = "items"
    items: list[list["Part"]]
    start: int | None = None


@dataclass
class Aside:
    """A quotation, or the validator's own words under a label."""

    type: ClassVar = "aside"
    parts: list["Part"]
    label: str = ""
    warning: str = ""


@dataclass
class Code:
    type: ClassVar = "code"
    text: str


@dataclass
class Rule:
    type: ClassVar = "rule"


@dataclass
class Equation:
    type: ClassVar = "equation"
    formula: Formula


@dataclass(frozen=True)
class Entry:
    """A table's cell as it is printed, with the one or two unrounded numbers behind it."""

    text: str
    numbers: tuple[float, ...] = ()
    format: Format = "text"
    light: Light | None = None
    spans: list[Span] | None = None


@dataclass
class Grid:
    """A table. `align` holds "left", "center" or "right" for each column."""

    type: ClassVar = "grid"
    header: list[Entry]
    rows: list[list[Entry]]
    align: list[str]
    caption: str = ""
    note: str = ""
    strong: tuple[int, ...] = ()
    number: int = 0


@dataclass
class Plate:
    """A figure. A `chart` was drawn in the theme, so it takes the house colours and typeface."""

    type: ClassVar = "plate"
    picture: Picture
    caption: str = ""
    note: str = ""
    chart: bool = False
    number: int = 0


Part = Paragraph | Title | Items | Aside | Code | Rule | Equation | Grid | Plate | Finding


def plain(spans: Iterable[Span]) -> str:
    """The text of spans, without their styles."""
    return "".join(span.text for span in spans)


def is_overall(finding: Finding) -> bool:
    """Whether a finding is the verdict on the whole report."""
    return finding.key is not None and finding.key[0] == "overall"


def light_words(light: Light | Finding) -> str:
    """A light in words alone."""
    override = f" (override: {STATUS_WORDS[light.override]})" if light.override else ""
    word = STATUS_WORDS[light.status] if light.status else "Note"
    return word + "*" * light.within_chance + override


def walk(parts: Iterable[Part]) -> Iterator[Part]:
    """Each part, followed by those inside it."""
    for part in parts:
        yield part
        if isinstance(part, Aside):
            yield from walk(part.parts)
        elif isinstance(part, Items):
            for item in part.items:
                yield from walk(item)


def picture(content: bytes, mime: str, alt: str = "", pixels: float | None = None) -> Picture:
    """An image at its own size or `pixels` wide, made smaller if a page cannot hold it."""
    if mime not in PICTURE_TYPES:
        raise ReportError(f"A picture of type {mime} cannot be printed. Use PNG, JPEG, GIF or SVG.")
    try:
        if mime == SVG:
            width, height = _svg_size(content)
        else:
            mime, width, height = _raster_size(content)
        scale = pixels * _POINTS["px"] / width if pixels else 1.0
        sized = Picture(content, mime, width * scale, height * scale, printable(alt))
        return sized.within(PAGE_WIDTH, _MOST_HEIGHT)
    except (OSError, ValueError, SyntaxError, ZeroDivisionError) as error:
        raise ReportError(f"A picture cannot be read as {mime}. Save it again.") from error


def picture_at(uri: str, alt: str = "", pixels: float | None = None) -> Picture:
    """The image inside a base64 data URI."""
    kind, _, payload = uri.removeprefix("data:").partition(";base64,")
    try:
        return picture(base64.b64decode(payload), kind, alt, pixels)
    except ValueError as error:
        raise ReportError("A picture's data is not valid base64. Attach it again.") from error


def _raster_size(content: bytes) -> tuple[str, float, float]:
    from PIL import Image

    with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF")) as image:
        image.load()
        mime = "image/jpeg" if image.format == "MPO" else Image.MIME[image.format or ""]
        return mime, image.width * _POINTS["px"], image.height * _POINTS["px"]


def _svg_size(content: bytes) -> tuple[float, float]:
    root = ElementTree.fromstring(content)
    for image in root.iterfind(".//{*}image"):
        if any(key.endswith("href") and link[:5] != "data:" for key, link in image.items()):
            raise ReportError("An SVG picture refers to another file. Embed that file in it.")
    if root.find(".//{*}foreignObject") is not None:
        raise ReportError("An SVG picture holds HTML, which a PDF would leave out. Use PNG.")
    sizes = [re.fullmatch(r"([\d.]+)([a-z]*)", root.get(side, "")) for side in ("width", "height")]
    points = [float(size[1]) * _POINTS[size[2]] for size in sizes if size and size[2] in _POINTS]
    if len(points) < 2:
        box = root.get("viewBox", "").replace(",", " ").split()
        points = [float(side) * _POINTS["px"] for side in box[2:]]
    width, height = points
    return width, height
