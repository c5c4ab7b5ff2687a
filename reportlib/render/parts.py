"""The parts of a page, in no format yet. A template knows each by its `type`.

House styles hold copies of the built-in templates, so a `type` or an attribute cannot be renamed.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from reportlib.formats import STATUS_WORDS, Format, Status
from reportlib.render.pictures import PAGE_WIDTH, Picture
from reportlib.results import Finding, Light

ACTION_LABEL = "Next step"


@dataclass(frozen=True)
class Formula:
    """TeX, the same as Typst code, and as a picture that reaches `depth` below the baseline."""

    tex: str
    code: str
    picture: Picture
    depth: float


@dataclass(frozen=True)
class Span:
    """A run of text in one style, or a formula or picture that `text` stands for.

    `link` leads out of the report. `target` is the `link_id` of the part that it `refers_to`.
    """

    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    link: str = ""
    formula: Formula | None = None
    picture: Picture | None = None
    refers_to: str = ""
    target: str = ""


@dataclass
class Paragraph:
    type: ClassVar = "paragraph"
    spans: list[Span]
    note: bool = False


@dataclass
class HeadingPart:
    """A heading. Those of levels 1 and 2 get a number and an anchor, and are in the contents."""

    type: ClassVar = "title"
    level: int
    spans: list[Span]
    number: str = ""
    anchor: str = ""
    link_id: str = ""

    @property
    def text(self) -> str:
        return plain(self.spans)


@dataclass
class ListPart:
    """A list: numbered from `start`, or with bullets."""

    type: ClassVar = "items"
    items: list[list["Part"]]
    start: int | None = None


@dataclass
class Aside:
    """A quotation, the validator's own words under a label, or a statement of the summary."""

    type: ClassVar = "aside"
    parts: list["Part"]
    label: str = ""
    warning: str = ""
    is_statement: bool = False
    tone: Status | None = None


@dataclass
class Code:
    type: ClassVar = "code"
    text: str


@dataclass
class ThematicBreak:
    type: ClassVar = "rule"


@dataclass
class Equation:
    type: ClassVar = "equation"
    formula: Formula


@dataclass(frozen=True)
class TableCell:
    """A table's cell as it is printed, with the one or two unrounded numbers behind it."""

    text: str
    numbers: tuple[float, ...] = ()
    format: Format = "text"
    light: Light | None = None
    spans: list[Span] | None = None


@dataclass
class TablePart:
    """A table. `align` holds "left", "center" or "right" for each column."""

    type: ClassVar = "grid"
    header: list[TableCell]
    rows: list[list[TableCell]]
    align: list[str]
    caption: str = ""
    note: str = ""
    strong: tuple[int, ...] = ()
    number: int = 0
    link_id: str = ""


@dataclass
class FigurePart:
    """A figure. A `chart` was drawn in the theme, so it takes the house colours and typeface."""

    type: ClassVar = "plate"
    picture: Picture
    caption: str = ""
    note: str = ""
    chart: bool = False
    number: int = 0
    link_id: str = ""
    narrow: Picture | None = None  # the same chart for a phone

    @property
    def is_small(self) -> bool:
        """Whether it is a chart that can stand beside another."""
        return self.chart and self.picture.width <= PAGE_WIDTH / 2


@dataclass
class FindingPart:
    """A finding. `spans` are its text with links, and `exhibits` the links to its `evidence`.

    In the summary, `target` is the `link_id` of the place where it is told in full.
    """

    type: ClassVar = "finding"
    within_chance: ClassVar = False  # copies of the first release's PDF macros ask for it
    title: str
    status: Status | None
    text: str
    spans: list[Span]
    required: bool = False
    key: tuple[str, str, str, str] | None = None
    override: Status | None = None
    action: str = ""
    evidence: tuple[str, ...] = ()
    exhibits: list[Span] = field(default_factory=list)
    target: str = ""
    link_id: str = ""


Part = (
    Paragraph
    | HeadingPart
    | ListPart
    | Aside
    | Code
    | ThematicBreak
    | Equation
    | TablePart
    | FigurePart
    | FindingPart
)


def plain(spans: Iterable[Span]) -> str:
    """The text of spans, without their styles."""
    return "".join(span.text for span in spans)


def read_table_cell(text: str) -> TableCell:
    """A cell of a user's table, with its number if it is plainly one. "007" is a label."""
    number = r"[-+]?(0|[1-9]\d{0,14}|[1-9]\d{0,2}(,\d{3}){1,4})(\.\d+)?(e[-+]?\d\d?)?%?"
    if not re.fullmatch(number, digits := text.replace("−", "-")):
        return TableCell(text)
    value = float(digits.replace(",", "").removesuffix("%"))
    return TableCell(text, (value / 100,), "percent") if "%" in text else TableCell(text, (value,))


def is_overall(finding: Finding | FindingPart) -> bool:
    """Whether a finding is the verdict on the whole report."""
    return finding.key is not None and finding.key[0] == "overall"


def light_label(light: Light | FindingPart) -> str:
    """A light as the text of a cell, as in "Amber (override: Green)"."""
    override = f" (override: {STATUS_WORDS[light.override]})" if light.override else ""
    word = STATUS_WORDS[light.status] if light.status else "Note"
    return word + override


def walk(parts: Iterable[Part]) -> Iterator[Part]:
    """Each part, followed by those inside it."""
    for part in parts:
        yield part
        if isinstance(part, Aside):
            yield from walk(part.parts)
        elif isinstance(part, ListPart):
            for item in part.items:
                yield from walk(item)
