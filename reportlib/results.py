"""What a notebook cell shows: sections made of measures, findings, tables and figures.

A result displays itself as JSON under `MIME`, beside HTML for JupyterLab. Renderers read that JSON
from the executed notebook and nothing else. All strings are plain text, but for `Markdown.source`.
"""

import dataclasses
import datetime
import math
import numbers
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)
from pydantic.dataclasses import dataclass

from reportlib.arguments import PlainErrors, cells_of, is_frame, not_a_list, svg_of
from reportlib.errors import InputError
from reportlib.formats import Format, Status, counted
from reportlib.views import VIEWS

if TYPE_CHECKING:
    import polars as pl

MIME = "application/vnd.reportlib+json"
REFERENCE = "reference"
CHAPTERS = {
    "data": "Data",
    "ranking": "Ranking",
    "segments": "Segments",
    "challengers": "Challengers",
    "calibration": "Calibration",
    "rating": "Rating system",
    "stability": "Stability",
    "drift": "Drift",
    "features": "Features",
    "estimation": "Estimated performance",
}
PLACEHOLDER = "to be filled: "

_LAZY = ConfigDict(defer_build=True, extra="forbid")
Number = Annotated[
    float | None, AfterValidator(lambda x: x if x is None or math.isfinite(x) else None)
]
Links = tuple[tuple[str, str], ...]  # a phrase, and the finding or heading to which it leads


class _Displayed(metaclass=PlainErrors):
    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return to_bundle(self)  # type: ignore[arg-type]


@dataclass(frozen=True, config=_LAZY)
class Measure(metaclass=PlainErrors):
    """One figure of the report: a row of results.csv."""

    metric: str
    value: Number = None
    period: str = ""
    segment: str = ""
    subject: str = ""
    lower: Number = None
    upper: Number = None
    p_value: Number = None
    n: int | None = None
    events: int | None = None
    status: Status | None = None
    reason: str = ""

    @property
    def key(self) -> tuple[str, str, str, str]:
        """The unique key: metric, period, segment and subject."""
        return self.metric, self.period, self.segment, self.subject

    @property
    def interval(self) -> tuple[float, float] | None:
        """`lower` and `upper`, if it has them."""
        return None if self.lower is None or self.upper is None else (self.lower, self.upper)


@dataclass(frozen=True, config=_LAZY)
class Light:
    """A status in a table, with the key of its measure and the validator's override, if any."""

    status: Status
    key: tuple[str, str, str, str] | None = None
    override: Status | None = None
    within_chance: ClassVar = False  # copies of the first release's PDF macros ask for it


@dataclass(frozen=True, config=_LAZY)
class Finding(_Displayed):
    """A verdict in plain sentences that state the numbers. Findings alone set `overall`.

    `status` is None for a remark. `overall` is green only if every `required` finding is.
    `key` names the measure behind it, so that an override shows beside it. `action` is a sentence
    on what it points to. A remark on a cause lists the chapters whose findings it `explains`.
    The summary quotes its `gist`, or else its first sentence.
    """

    title: str
    status: Status | None
    text: str
    required: bool = False
    key: tuple[str, str, str, str] | None = None
    override: Status | None = None
    action: str = ""
    explains: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()  # the captions of its tables and figures
    links: Links = ()
    gist: str = ""
    plain_title: str = ""  # before the reader's words were put in, if that changed it
    type: Literal["finding"] = "finding"

    @property
    def name(self) -> str:
        """What identifies it from one report to the next, whatever the reader's words."""
        return self.plain_title or self.title


@dataclass(frozen=True, config=_LAZY)
class Text(_Displayed):
    """A paragraph. A note is set smaller."""

    text: str
    note: bool = False
    links: Links = ()
    type: Literal["text"] = "text"


@dataclass(frozen=True, config=_LAZY)
class Statement(_Displayed):
    """A paragraph or a list under a `label`. A paragraph with a `tone` stands out in its colour."""

    label: str
    items: list[str]
    tone: Status | None = None
    links: Links = ()
    type: Literal["statement"] = "statement"


@dataclass(frozen=True, config=_LAZY)
class Markdown(_Displayed):
    """The validator's own words, set apart under `label`, with a `warning` if they may be stale."""

    source: str
    label: str = ""
    warning: str = ""
    type: Literal["markdown"] = "markdown"


@dataclass(frozen=True, config=_LAZY)
class Heading(_Displayed):
    """A heading inside a chapter."""

    text: str
    type: Literal["heading"] = "heading"


@dataclass(frozen=True, config=_LAZY)
class Column(metaclass=PlainErrors):
    """A table's column: its title, and how its numbers are written."""

    title: str
    format: Format = "text"


@dataclass(frozen=True, config=_LAZY)
class Quantity:
    """A number whose format is not its column's."""

    value: Number
    format: Format


Cell = Light | Quantity | str | int | Number | tuple[Number, Number]


def _as_cell(value: Any) -> Any:
    """A value of Python, NumPy or pandas as a `Cell`. Flags and dates become their text."""
    if isinstance(value, float) and math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if type(value) in (str, float, int) or isinstance(value, dict | Light | Quantity | None):
        return value
    if isinstance(value, str):
        return str(value)
    if str(value) in ("NaT", "<NA>"):
        return None
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta | bool):
        return str(value).removesuffix(" 00:00:00")
    if getattr(value, "shape", None) == ():  # a NumPy scalar
        return str(value) if value.dtype.kind in "mM" else _as_cell(value.item())
    if isinstance(value, numbers.Real | Decimal):
        return float(value)
    if not isinstance(value, tuple | list) and getattr(value, "shape", None) != (2,):
        raise TypeError(
            f"A cell of a Table cannot be a {type(value).__name__}. Give a number, a (lower, "
            "upper) pair or text, as with str(...)."
        )
    if len(value) != 2 or any(isinstance(end, str) for end in value):
        raise TypeError("A list in a cell of a Table must be two numbers. Join others into text.")
    return value


def _no_frame(value: Any) -> Any:
    """Refuse a frame, which Pydantic would take for a list of its titles or columns."""
    if is_frame(value):
        raise ValueError(not_a_list(value))
    return value


def _as_column(value: Any) -> Any:
    return Column(value) if isinstance(value, str) else value


@dataclass(frozen=True, config=_LAZY)
class Table(_Displayed):
    """Cells are unrounded numbers, (lower, upper) pairs, text, flags, dates, lights or None.

    Rows whose index is in `strong` are emphasised. A table without a caption is not numbered, and
    one whose columns have no titles has no header.
    """

    caption: str
    columns: list[Annotated[Column, BeforeValidator(_as_column)]]
    rows: Annotated[
        list[list[Annotated[Cell, BeforeValidator(_as_cell)]]], BeforeValidator(_no_frame)
    ]
    note: str = ""
    strong: tuple[int, ...] = ()
    type: Literal["table"] = "table"

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError(f"Each row of {self.caption!r} needs {len(self.columns)} cells.")

    @classmethod
    def from_frame(cls, frame: Any, caption: str = "", note: str = "") -> "Table":
        """A pandas or Polars frame as a table."""
        if not is_frame(frame):
            raise InputError(f"frame must be a data frame, but is a {type(frame).__name__}.")
        titles, rows = cells_of(frame)
        return cls(caption, [Column(title) for title in titles], rows, note)


@dataclass(frozen=True, config=_LAZY)
class Figure(_Displayed):
    """A chart as SVG. `narrow` is the same chart laid out for a phone."""

    caption: str
    svg: str = Field(repr=False)
    note: str = ""
    narrow: str = Field(default="", repr=False)
    type: Literal["figure"] = "figure"


Block = Annotated[
    Finding | Text | Statement | Markdown | Heading | Table | Figure, Field(discriminator="type")
]


def _as_blocks(given: Any) -> Any:
    """Frames become tables, and matplotlib's figures charts. One of them needs no list."""
    is_list = isinstance(given, list | tuple | Iterator)
    return [_as_block(each) for each in (given if is_list else [given])]


def _as_block(value: Any) -> Any:
    if is_frame(value):
        return Table.from_frame(value)
    return Figure("", svg) if (svg := svg_of(value)) else value


Blocks = Annotated[list[Block], BeforeValidator(_as_blocks)]


@dataclass(frozen=True, config=_LAZY)
class KeyFigure:
    """A line of the summary: a figure against the reference and the period before."""

    name: str
    format: Format
    period: str
    value: Number
    reference: Number = None
    previous: Number = None
    light: Light | None = None


@dataclass(frozen=True, config=_LAZY)
class Note:
    """A line of the appendix: how a statistic is computed, or why a test was not run."""

    name: str
    text: str


@dataclass(frozen=True, config=_LAZY)
class Section(_Displayed):
    """What one notebook cell adds to a chapter, to the summary, the appendix and results.csv.

    `blocks` show in place, after `findings`. `details` move to the appendix. Both take data frames
    and matplotlib figures too. The headline names what is `untested`. A section that was called
    with `options` stands beside the standard one, and never for it. `about` is the model, period
    and what-if of its portfolio, which must be the cover's. `supervisory` tables go to the
    supervisor's workbook alone, and each caption opens with the number of its section there.
    `call` names the built-in chapter that made it, as in "rating.capital".
    """

    chapter: str
    blocks: Blocks = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list)
    measures: list[Measure] = Field(default_factory=list)
    key_figures: list[KeyFigure] = Field(default_factory=list)
    details: Blocks = Field(default_factory=list)
    methods: list[Note] = Field(default_factory=list)
    not_run: list[Note] = Field(default_factory=list)
    quiet: bool = False
    untested: list[str] = Field(default_factory=list)
    key_charts: list[Figure] = Field(default_factory=list)
    options: str = ""
    about: tuple[str, ...] = ()
    supervisory: list[Table] = Field(default_factory=list)
    call: str = ""
    type: Literal["section"] = "section"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython's plain text. It is one line, since a notebook stores it beside the JSON."""
        lights = [f"{each.title}: {each.status}" for each in self.findings if each.status]
        about = "; ".join([*lights, counted(len(self.measures), "measure")])
        printer.text(f"<Section {self.chapter!r}: {about}>")

    @property
    def shown(self) -> list[Block]:
        """What is printed where the cell stands."""
        return [*([] if self.quiet else self.findings), *self.blocks]

    def to_frame(self) -> "pl.DataFrame":
        """The measures as a Polars frame, under the names that results.csv gives its columns."""
        import polars as pl

        schema = {
            **dict.fromkeys(("metric", "period", "segment", "subject"), pl.String),
            **dict.fromkeys(("value", "lower", "upper", "p_value"), pl.Float64),
            **dict.fromkeys(("n", "events"), pl.Int64),
            **dict.fromkeys(("status", "reason"), pl.String),
        }
        return pl.DataFrame([vars(measure) for measure in dict.fromkeys(self.measures)], schema)

    def brief(self, figures: int = 0) -> "Section":
        """The same verdicts and measures for the summary, showing only the first few figures."""
        charts: list[Block] = [block for block in self.blocks if isinstance(block, Figure)]
        return dataclasses.replace(
            self, blocks=charts[:figures], details=[], methods=[], supervisory=[], quiet=True
        )


@dataclass(frozen=True, config=_LAZY)
class EarlierReport:
    """What a report recalls of one for an earlier period.

    `raised` holds its amber and red findings by their `name`, and `headline` its value of that
    metric in the period `judged`.
    """

    period: str
    version: int
    overall: Status
    raised: dict[str, Status] = Field(default_factory=dict)
    headline: Number = None
    opinion: int | None = None
    signers: tuple[str, ...] = ()
    signed_on: str = ""
    override: Status | None = None
    judged: str | None = None


@dataclass(frozen=True, config=_LAZY)
class Cover(_Displayed):
    """What the report is about, and how it is to look. `overall` is set after execution.

    `style` is the settings' house style with the logo inlined, and `commentary` the validator's
    entries for this model and period. A `compact` report has no cover page or contents. `chapters`
    are the titles of those that the notebook declares, and `required` names the ones without whose
    required finding the report cannot be green. Nor can it be without those that are `expected`.
    `headline` is the metric that the index shows, and its label. `as_of` is the day against which
    due dates are held. `limits` are the policy's. `requested` holds, by a section's `call`, the
    finding that stands for a test which the settings ask for, should it have no cell.
    """

    title: str
    institution: str
    model: str
    model_name: str
    period: str
    reference: str
    judged: str | None
    facts: list[tuple[str, str]]
    style: dict[str, Any]
    commentary: dict[str, Any]
    required: tuple[str, ...] = ()
    expected: tuple[str, ...] = ("data",)
    chapters: dict[str, str] = Field(default_factory=CHAPTERS.copy)
    window: str | None = None
    headline: tuple[str, str] = ("gini", "Gini")
    as_of: str = ""
    limits: dict[str, Any] = Field(default_factory=dict)
    what_if: list[str] = Field(default_factory=list)
    notice: str = ""
    compact: bool = False
    overall: Light | None = None
    draft: bool = True
    report_version: int = 0  # its number in the outputs, if it is published
    previous: EarlierReport | None = None
    last_signed: EarlierReport | None = None
    id_column: str = ""
    nouns: dict[str, tuple[str, str]] = Field(default_factory=dict)  # as `Model.nouns`
    kind: str = "pd"
    requested: dict[str, Finding] = Field(default_factory=dict)
    type: Literal["cover"] = "cover"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython's plain text, which would otherwise repeat the commentary and the logo."""
        printer.text(f"<Cover of {self.model} for {self.period}>")


Result = Annotated[Section | Cover | Block, Field(discriminator="type")]


@cache
def _adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)


@cache
def _section_adapter() -> TypeAdapter[Section]:
    """Older pydantic cannot leave fields out of a member of a union."""
    return TypeAdapter(Section)


def to_bundle(result: Result, shown: Result | None = None) -> dict[str, Any]:
    """A result as the data of a notebook output. Its views are of `shown`, if that is given."""
    views = {mime: view(_viewed(shown or result)) for mime, view in VIEWS.items()}
    if not isinstance(result, Section):
        return {MIME: _adapter().dump_python(result, mode="json"), **views}
    fields = _section_adapter().dump_python(result, mode="json", exclude={"measures"})
    # It may have thousands, and most of their fields are empty.
    sparse = _section_adapter().dump_python(result, include={"measures"}, exclude_defaults=True)
    return {MIME: fields | {"measures": sparse.get("measures", [])}, **views}


def _viewed(result: Result) -> Result:
    """The result to view. A section that prints nothing shows why its tests were not run."""
    if not isinstance(result, Section) or result.quiet or result.shown:
        return result
    reasons = [Text(f"{note.name}: not run. {note.text}", note=True) for note in result.not_run]
    return dataclasses.replace(result, blocks=list(reasons))


def from_bundle(data: dict[str, Any]) -> Result | None:
    """The result in the data of a notebook output, if it holds one."""
    if MIME not in data:
        return None
    try:
        return _adapter().validate_python(data[MIME])
    except ValidationError:
        return _adapter().validate_python(_migrated(data[MIME]))


def _migrated(value: Any) -> Any:
    """Without the stars of format 1, which marked a green whose gap was past the limit."""
    if isinstance(value, list):
        return [_migrated(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: _migrated(item) for key, item in value.items() if key != "within_chance"}
