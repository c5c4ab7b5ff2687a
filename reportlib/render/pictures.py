"""Image files, checked and sized for a page."""

import base64
import hashlib
import io
import re
from dataclasses import dataclass, field, replace
from xml.etree import ElementTree

from reportlib.errors import ReportError
from reportlib.render.escaping import printable

PAGE_WIDTH = 482.0  # points between the margins
SVG = "image/svg+xml"
PICTURE_TYPES = (SVG, "image/png", "image/jpeg", "image/gif")

_MAX_HEIGHT = 560.0
_POINTS = {"": 0.75, "px": 0.75, "pt": 1.0, "in": 72.0, "cm": 28.35, "mm": 2.835}


@dataclass(frozen=True)
class Picture:
    """An image file, with its size on the page in points."""

    content: bytes = field(repr=False)
    mime: str
    width: float
    height: float
    alt: str = ""

    def within(self, width: float, height: float) -> "Picture":
        """This picture, made smaller if it does not fit."""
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
        return sized.within(PAGE_WIDTH, _MAX_HEIGHT)
    except (OSError, ValueError, SyntaxError, ZeroDivisionError) as error:
        raise ReportError(f"A picture cannot be read as {mime}. Save it again.") from error


def picture_from_uri(uri: str, alt: str = "", pixels: float | None = None) -> Picture:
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
