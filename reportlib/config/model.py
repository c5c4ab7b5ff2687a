"""The settings of the reports, and of one model."""

from collections import Counter
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from reportlib.config import irb
from reportlib.config.amounts import amount_conflicts
from reportlib.config.base import Label, Strict
from reportlib.config.kinds import KINDS, Kind, Traits
from reportlib.config.limits import Policy
from reportlib.config.scorecard import scorecard_conflicts, scorecard_traits
from reportlib.config.sources import Reading, Source, folded
from reportlib.config.style import Style
from reportlib.config.words import Words
from reportlib.errors import SettingsError
from reportlib.formats import in_words
from reportlib.periods import Frequency

OutputFormat = Literal["html", "pdf", "xlsx", "docx"]


class ReportSettings(Style):
    """The [report] table."""

    title: str = "Model validation report"
    institution: str = ""
    notice: str = ""
    commentary: str | None = None
    formats: tuple[OutputFormat, ...] = ("html", "pdf")
    timeout: float = Field(1800, gt=0)


class Reference(Strict):
    """The rows that later periods are compared with."""

    until: Label | None = None
    column: str | None = None
    value: Label | None = None
    data: Source | None = None
    sheet: Label | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = [way for way in (self.until, self.column, self.data) if way is not None]
        if len(ways) != 1 or (self.column is None) != (self.value is None):
            raise ValueError(
                'write one of { until = "2023-Q4" }, { column = "sample", value = "test" } or '
                '{ data = "development.csv" }.'
            )
        return self


class Scaling(Strict):
    """A scorecard gives `points` at `odds` good to bad, and `pdo` more points double the odds."""

    points: float
    odds: float = Field(gt=0)
    pdo: float = Field(gt=0)


class Model(Reading):
    """A [models.NAME] table, with the defaults and the bank's policy merged in."""

    kind: Kind = "pd"
    target: Label | None
    score: Label
    score_kind: Literal["probability", "higher_is_riskier", "higher_is_safer"] = "probability"
    period: Label | None = None
    frequency: Frequency | None = None
    reference: Reference
    outcome_months: int = Field(ge=0, le=1200)
    outcomes_as_of: date | None = None
    event_date: Label | None = None
    exit_date: Label | None = None
    horizons: dict[Annotated[int, Field(ge=1, le=1200)], Label] = Field(default_factory=dict)
    survival_estimator: Literal["aalen_johansen", "kaplan_meier"] = "aalen_johansen"

    window_months: int = Field(12, ge=1, le=1200)
    philosophy: Literal["point_in_time", "through_the_cycle"] = "point_in_time"
    title: str | None = None
    features: tuple[Label, ...] = ()
    segments: tuple[Label, ...] = ()
    challengers: tuple[Label, ...] = ()
    id: Label | None = None
    weight: Label | None = None
    weight_kind: Literal["sampling", "frequency"] = "sampling"
    exposure: Label | None = None
    lgd: float | str | None = None
    grade: Label | None = None
    grades: tuple[Label, ...] = ()
    overridden: Label | None = None
    outdated: Label | None = None
    cutoff: float | None = None
    where: str | None = None
    ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)
    words: Words = Field(default_factory=Words)
    initial_auc: float | None = Field(None, gt=0, le=1)
    estimation: Literal["auto", "constant", "drift_signal", "cbpe", "pape"] = "auto"
    confidence: float = Field(0.95, ge=0.5, lt=1)
    seed: int = Field(42, ge=0, lt=2**31)
    notebook: str = ""  # the kind's own
    policy: Policy = Policy()

    # An IRB rating system
    cohort_month: int | None = Field(None, ge=1, le=12)
    master_scale: dict[Label, float] = Field(default_factory=dict)
    grade_before_override: Label | None = None
    asset_class: Literal["corporate", "mortgage", "revolving", "other_retail"] | None = None
    transferred: Label | None = None
    deficient: Label | None = None
    technical_default: Label | None = None

    # A scorecard
    decision: Label | None = None
    scaling: Scaling | None = None
    bins: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    protected: dict[str, Label] = Field(default_factory=dict)

    # LGD and CCF
    resolved: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_implied_settings(cls, given: Any) -> Any:
        """Dates need no target. A lifetime PD's shortest horizon gives its score and window."""
        if not isinstance(given, dict):
            return given
        given = irb.with_grades(given)
        if given.get("kind") != "lifetime_pd":
            return {"target": None} | given if given.get("event_date") else given
        horizons = given.get("horizons")
        if not (
            isinstance(horizons, dict) and horizons and all(str(m).isdecimal() for m in horizons)
        ):
            raise ValueError(
                'a lifetime PD needs horizons, in months: { 12 = "pd_1y", 36 = "pd_3y" }.'
            )
        months, column = min({int(m): column for m, column in horizons.items()}.items())
        return given | {"target": None, "score": column, "outcome_months": months}

    @model_validator(mode="before")
    @classmethod
    def _with_direction_of_scaling(cls, given: Any) -> Any:
        """`scaling` states the score's direction."""
        is_scaled = isinstance(given, dict) and given.get("scaling")
        return {"score_kind": "higher_is_safer"} | given if is_scaled else given

    @model_validator(mode="after")
    def _refuse_conflicts(self) -> Self:
        problems = [
            *self._conflicts(),
            *self._outcome_conflicts(),
            *amount_conflicts(self),
            *irb.conflicts(vars(self)),
            *scorecard_conflicts(self),
        ]
        if problems:
            raise SettingsError(*problems)
        return self

    def _conflicts(self) -> list[str]:
        problems = []
        if not self.period and (self.reference.until or self.frequency or self.outcome_months):
            problems.append(
                "period is missing: reference.until, frequency and outcome_months above 0 need it. "
                "With no dates, name the reference by a column or a file."
            )
        if self.outcome_months and self.outcomes_as_of is None:
            problems.append(
                "outcomes_as_of is missing: give the day up to which the outcomes are known, as "
                "2025-03-31."
            )
        if self.grade and not self.grades:
            problems.append('grades is missing: list the scale, safest first, as ["A", "B"].')
        if self.grades and not self.grade:
            problems.append("grade is missing: name the column that holds the grades.")
        if self.lgd is not None and not self.exposure:
            problems.append("exposure is missing: lgd needs the column of amounts.")
        if isinstance(self.lgd, float) and not 0 < self.lgd <= 1:
            problems.append(f"lgd is {self.lgd:g}, but must be a share, such as 0.45, or a column.")
        for key in ("features", "segments", "challengers", "grades"):
            if twice := [name for name, n in Counter(getattr(self, key)).items() if n > 1]:
                problems.append(f"{key} lists {twice[0]!r} twice. Remove one.")
        shown = {folded(name) for name in (*self.features, *self.segments, *self.challengers)}
        shown |= {folded(name) for name in (self.score, self.grade) if name}
        if self.id and folded(self.id) in shown | {folded(self.period or "")}:
            problems.append(
                f"the id column {self.id!r} cannot be a feature, segment, score, grade or period: "
                "its values would be printed. Remove it there."
            )
        if self.target and folded(self.target) in shown:
            problems.append(
                f"the target {self.target!r} cannot be a feature, segment, score or grade too: "
                "it would reveal outcomes that are not mature. Remove it there."
            )
        dates = [folded(name) for name in (self.event_date, self.exit_date) if name]
        if len({*dates} - shown - {folded(self.period or "")}) < len(dates):
            problems.append(
                "event_date and exit_date each need a column of their own. As a feature, segment, "
                "score, grade or period it would reveal outcomes. Remove it there."
            )
        if self.is_probability and self.cutoff is not None and not 0 <= self.cutoff <= 1:
            problems.append(
                f"cutoff is {self.cutoff:g}, but a probability lies from 0 to 1. If the score is "
                'points, set score_kind to "higher_is_safer" or "higher_is_riskier".'
            )
        for column, (low, high) in self.ranges.items():
            if column not in (*self.features, self.score, self.exposure):
                problems.append(f"ranges names {column!r}, which is no feature, score or exposure.")
            if low > high:
                problems.append(f"the range of {column!r} must run from low to high.")
        return problems

    def _outcome_conflicts(self) -> list[str]:
        problems = []
        if self.kind != "lifetime_pd" and (self.horizons or not self.exits_compete):
            problems.append('horizons and survival_estimator need kind = "lifetime_pd".')
        elif self.horizons and (
            self.challengers or self.is_through_the_cycle or not self.is_probability
        ):
            problems.append(
                "a lifetime PD is a point-in-time probability, and has no challengers. Set "
                'challengers = [], philosophy = "point_in_time" and score_kind = "probability".'
            )
        if self.horizons and not self.event_date:
            problems.append("event_date is missing: name the column that dates each row's event.")
        elif not (self.target or self.event_date):
            problems.append("target is missing. Add it, or name the event's date in event_date.")
        if self.exit_date and not self.event_date:
            problems.append("event_date is missing: exit_date needs it.")
        if not (self.exit_date or self.exits_compete):
            problems.append("exit_date is missing: kaplan_meier censors the rows that have left.")
        if self.event_date and not self.outcome_months:
            problems.append("outcome_months is 0, but event_date needs the window's length, as 12.")
        return problems

    @property
    def follow_up_months(self) -> int:
        """For how long a row's dates are read: its outcome window, or the longest horizon."""
        return max(self.horizons, default=self.outcome_months)

    @property
    def exits_compete(self) -> bool:
        """Whether a row that has left counts as one with no event. Otherwise it is censored."""
        return self.survival_estimator == "aalen_johansen"

    @property
    def traits(self) -> Traits:
        """What follows from the model's kind."""
        return scorecard_traits(self, KINDS[self.kind])

    @property
    def is_probability(self) -> bool:
        """Whether the score is the probability of the event."""
        return self.score_kind == "probability" and self.traits.has_events

    @property
    def has_pds(self) -> bool:
        """Whether each row has a PD: its score, or that of its points by the `scaling`."""
        return self.is_probability or self.scaling is not None

    @property
    def is_through_the_cycle(self) -> bool:
        """Whether the PD is meant as an average over good and bad years."""
        return self.philosophy == "through_the_cycle"

    @property
    def nouns(self) -> dict[str, tuple[str, str]]:
        """The reader's singular and plural for each plain word of the chapters."""
        return self.words.over(self.traits.words)

    @property
    def is_irb(self) -> bool:
        """Whether the report gives the supervisor's figures for a PD."""
        return bool(self.cohort_month or self.master_scale)

    def label(self, column: str) -> str:
        """What the report calls a column."""
        return self.labels.get(column, in_words(column))


class Setup(Strict):
    """All that one model's reports are built from. Paths are relative to the file at `path`."""

    name: str
    model: Model
    report: ReportSettings
    what_if: dict[str, str] = Field(default_factory=dict)
    path: Path = Field(exclude=True)

    def locate(self, relative: str) -> Path:
        """A path of the settings, as seen from here."""
        return self.path.parent / Path(relative).expanduser()
