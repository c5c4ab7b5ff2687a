"""The validator's own words: a file beside the settings that reports read and never write."""

import datetime
import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from functools import cmp_to_key
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from reportlib.config.base import Label, Strict, read_toml, validated
from reportlib.config.model import Setup
from reportlib.errors import InputError, SettingsError, nearest
from reportlib.formats import Status
from reportlib.periods import parse_periods, period_of
from reportlib.resources import BUILT_IN

DEFAULT_FILE = "commentary.toml"
SHORT_HASH = 12
OPINIONS = {
    1: "adequate",
    2: "adequate, with minor deficiencies",
    3: "major deficiencies",
    4: "severe deficiencies",
}
OPINION_LIGHTS: dict[int | None, Status] = {3: "amber", 4: "red"}  # how major and severe ones rank

_NOTE_OR_CODE = re.compile(
    r"(?P<code>^ {0,3}(?P<fence>```+(?=[^`\n]*$)|~~~+).*?(?:^ {0,3}(?P=fence)|\Z)"
    r"|\\[\\`<]|(?<!`)(?P<ticks>`+)(?!`)(?:(?!\n\s*\n|\n *<!--).)+?(?<!`)(?P=ticks)(?!`))"
    r"|<!--.*?(?:-->|\Z)|^\[[^\]\n]+\]: *(?:#|<>) +[(\"'][^\n]*",
    re.DOTALL | re.MULTILINE,
)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# What TOML makes of \beta, \frac, \rho and \times between double quotes.
_LOST_BACKSLASH = re.compile(r"[\b\f\r][a-z]|\$[^$\n]*\t[a-z][^$\n]*\$")


def without_private_notes(markdown: str) -> str:
    """Markdown without `<!-- notes -->` and `[//]: # (notes)`, which Jupyter hides outside code."""
    return _NOTE_OR_CODE.sub(lambda found: found["code"] or "", markdown)


def _as_published(text: Any) -> Any:
    """Text without its private notes, or the indentation that Markdown would take for code."""
    if not isinstance(text, str):
        return text
    if _LOST_BACKSLASH.search(text := without_private_notes(text)):
        raise ValueError(
            "a backslash was read as an escape. Put the text between 'single quotes', or three of "
            "them, where a backslash stays as it is."
        )
    return textwrap.dedent(text).strip()


def _as_list(tables: Any) -> Any:
    return [tables] if isinstance(tables, dict) else tables


Prose = Annotated[str, BeforeValidator(_as_published)]
RequiredProse = Annotated[str, StringConstraints(min_length=1), BeforeValidator(_as_published)]


class Comment(Strict):
    """Markdown on a chapter. `figures` is the hash of the figures that it was written on."""

    text: Prose
    figures: Label | None = None


class Override(Strict):
    """The validator's light for the measure that these columns of results.csv name."""

    metric: str
    period: Label | None = None
    segment: str = ""
    subject: Label = ""
    status: Status
    reason: RequiredProse


class Signature(Strict):
    """It holds for as long as `results` is the report's hash to sign."""

    name: RequiredProse
    role: Prose = ""
    date: datetime.date
    results: Label


class Update(Strict):
    """News of a finding on a `date`, or in a period. It may revise the `due` date or `action`."""

    date: Label
    text: RequiredProse
    due: datetime.date | None = None
    action: Prose = ""


class LogEntry(Strict):
    """A finding of the validator's, carried from the period `raised` to the period `closed`.

    `test` is the one that raised it, and `due` the original date. In a period's `Commentary`,
    `updates` are those so far in time order, and `action` is the latest.
    """

    id: Label
    text: RequiredProse
    severity: Literal["low", "medium", "high"]
    owner: Prose = ""
    raised: Label
    due: datetime.date | None = None
    state: Literal["open", "in_progress", "accepted", "closed"] = "open"
    closed: Label | None = None
    test: Prose = ""
    action: Prose = ""
    updates: Annotated[tuple[Update, ...], BeforeValidator(_as_list)] = ()

    @model_validator(mode="after")
    def _closed_in_a_period(self) -> Self:
        if self.state == "closed" and self.closed is None:
            raise ValueError('add the period in which it was closed, as closed = "2025-Q1".')
        return self

    @property
    def is_open(self) -> bool:
        """Whether it still calls for work."""
        return self.state in ("open", "in_progress")

    @property
    def current_due(self) -> datetime.date | None:
        """The due date as last revised, or else the original."""
        return next((update.due for update in reversed(self.updates) if update.due), self.due)

    def is_overdue(self, as_of: str) -> bool:
        """Whether it is open after its current due date. `as_of` is an ISO date, or empty."""
        return self.is_open and self.current_due is not None and str(self.current_due) < as_of


class _ModelFacts(Strict):
    id: Label = ""
    version: Label = ""
    owner: Prose = ""
    tier: Label = ""
    purpose: Prose = ""
    limitations: Prose = ""
    findings: tuple[LogEntry, ...] = ()


class _PeriodEntries(Strict):
    commentary: dict[
        str, Annotated[Comment, BeforeValidator(lambda c: {"text": c} if isinstance(c, str) else c)]
    ] = Field(default_factory=dict)
    overrides: tuple[Override, ...] = ()
    opinion: int | None = Field(None, ge=1, le=4, strict=True)
    sign_off: Annotated[tuple[Signature, ...], BeforeValidator(_as_list)] = ()

    @field_validator("commentary")
    @classmethod
    def _with_text(cls, comments: dict[str, Comment]) -> dict[str, Comment]:
        return {chapter: comment for chapter, comment in comments.items() if comment.text}

    @model_validator(mode="after")
    def _opinion_before_signature(self) -> Self:
        if self.sign_off and self.opinion is None:
            raise ValueError("a sign-off needs an opinion. Add opinion = 1, 2, 3 or 4.")
        return self


class _ModelEntries(_ModelFacts):
    periods: dict[str, _PeriodEntries] = Field(default_factory=dict)


class _File(Strict):
    format: Literal[1] = 1
    models: dict[str, _ModelEntries] = Field(default_factory=dict)


class Commentary(_ModelFacts, _PeriodEntries):
    """What concerns one model and period, with each finding in the state that it had then."""

    def on_the_model(self) -> "Commentary":
        """The model's facts and findings log, without what was said of the period's results."""
        return Commentary.model_validate(self.model_dump(include=set(_ModelFacts.model_fields)))

    def check_chapters(self, chapters: Iterable[str]) -> None:
        """Refuse a comment that is not on the summary, the diagnosis or one of `chapters`."""
        known = ["summary", "diagnosis", *chapters]
        for name in self.commentary:
            if name not in known:
                raise SettingsError(
                    f"There is commentary on {name!r}, which is no chapter of the notebook. "
                    + nearest(name, known)
                )


def load_commentary(setup: Setup, period: str) -> Commentary:
    """The entries for the model of `setup` in `period`. Later entries do not change them."""
    path = setup.locate(setup.report.commentary or DEFAULT_FILE)
    if setup.report.commentary is None and not path.exists():
        return Commentary()
    models = validated(_File, read_toml(path), path.name).models
    entries = models.get(setup.name, _ModelEntries())
    try:
        _refuse_misspelt(setup, list(models))
        own = [
            entry
            for key, entry in entries.periods.items()
            if _compare_with_period(key, period) == 0
        ]
        if len(own) > 1:
            raise InputError(f"the period {period} has two tables. Join them.")
        log = [then for entry in entries.findings if (then := _as_it_stood(entry, period))]
    except InputError as error:
        raise SettingsError(f"{path.name}: in models.{setup.name}, {error}") from None
    about = entries.model_dump(exclude={"periods"}) | {"findings": log}
    words = Commentary.model_validate(about | (own[0].model_dump() if own else {}))
    if (setup.model.notebook or setup.model.traits.notebook) in BUILT_IN:
        words.check_chapters(setup.model.traits.chapters)
    return words


def _refuse_misspelt(setup: Setup, names: list[str]) -> None:
    """Other settings files may share the commentary, so only a near miss is taken for a slip."""
    if setup.name in names or not setup.path.is_file():
        return
    unknown_names = set(names) - read_toml(setup.path).get("models", {}).keys()
    if close := get_close_matches(setup.name, unknown_names, n=1, cutoff=0.85):
        raise InputError(f"there is no entry, but there is one for {close[0]!r}. Correct its name.")


def _as_it_stood(entry: LogEntry, period: str) -> LogEntry | None:
    since_closed = -_compare_with_period(entry.closed, period) if entry.closed else -1
    if _compare_with_period(entry.raised, period) > 0 or since_closed > 0:
        return None
    updates = _updates_until(entry, period)
    action = next((update.action for update in reversed(updates) if update.action), entry.action)
    entry = entry.model_copy(update={"updates": updates, "action": action})
    if since_closed == 0:
        return entry.model_copy(update={"state": "closed"})
    state = "open" if entry.state == "closed" else entry.state
    return entry.model_copy(update={"state": state, "closed": None})


def _updates_until(entry: LogEntry, period: str) -> tuple[Update, ...]:
    """The updates up to the end of `period`, in time order."""
    known = [update for update in entry.updates if _compare_with_period(update.date, period) <= 0]
    for update in known:
        if _compare_dates(update.date, entry.raised) < 0:
            raise InputError(
                f"finding {entry.id} has an update of {update.date}, but was raised in "
                f"{entry.raised}. Correct the date."
            )
    in_time = cmp_to_key(_compare_dates)
    return tuple(sorted(known, key=lambda update: in_time(update.date)))


def _compare_dates(first: str, second: str) -> int:
    """Below 0 if `first` is the earlier of two dates or periods, and 0 if one holds the other."""
    if not _DAY.fullmatch(second):
        return _compare_with_period(first, second)
    if not _DAY.fullmatch(first):
        return -_compare_with_period(second, first)
    return (first > second) - (first < second)


def _compare_with_period(written: str, period: str) -> int:
    """Below 0 if `written` is before `period`, and 0 if it is that period or a date in it."""
    (own,) = parse_periods([period])
    with suppress(ValueError):
        if own.last_day and written.count("-") == 2:
            return period_of(datetime.date.fromisoformat(written), own.kind).position - own.position
    try:
        a, b = parse_periods([written, period])
    except InputError:
        raise InputError(
            f"{written!r} does not mix with the periods of this model, which are {own.kind}s. "
            "Write it as the reports do."
        ) from None
    return a.position - b.position
