"""From a figure to its light. The rule for a light, and for too few events, lives here alone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from reportlib.config import Limit, Policy
from reportlib.formats import Format, Status, counted, show
from reportlib.results import Finding, Light, Measure

# A report runs many tests, and each could raise a false alarm. So the policy's p-value limits are
# shared out: a test is held to its share of them, and to a fifth of that share for red.
RANKING_SHARE = 0.8
CALIBRATION_SHARE = 0.4
GRADE_SHARE = 0.3
OTHER_SHARE = 0.1
RED_SHARE = 0.2

SEVERITY: dict[Status | None, int] = {
    None: 0,
    "green": 1,
    "not_assessable": 2,
    "amber": 3,
    "red": 4,
}


@dataclass(frozen=True, slots=True)
class Undefined:
    """In place of a figure that has no value, or cannot be tested."""

    reason: str


@dataclass(frozen=True, slots=True)
class Gap:
    """How far a figure lies on the bad side.

    Attributes
    ----------
    size
        On the scale of the rule's limit.
    p_value
        The chance of so large a gap if nothing were wrong. None if it is counted, not estimated.
    too_few
        Why the sample can show a fault but cannot rule one out, if that is so.
    """

    size: float
    p_value: float | None = None
    too_few: str = ""


@dataclass(frozen=True, slots=True)
class Rule:
    """How a gap is judged.

    Attributes
    ----------
    noun, format
        What a sentence calls the gap, and how it writes its limit.
    fault
        What an amber or red light means, as a sentence.
    cap
        The worst light that the figure can get.
    is_warning
        Whether a finding on it is amber at most, because it proves no loss of performance.
    required
        Whether a green report needs it to be green.
    share, tests
        Its share of the policy's p-value, which is divided among so many tests.
    """

    limit: Limit
    noun: str = "gap"
    format: Format = "percent"
    fault: str = ""
    cap: Status = "red"
    is_warning: bool = False
    required: bool = False
    share: float = OTHER_SHARE
    tests: int = 1


@dataclass(frozen=True, slots=True)
class Check:
    """One judged figure: a row of results.csv, a light in a table and a part of a finding.

    `name` is what a table calls it among others, and `detail` gives its numbers as a phrase.
    """

    measure: Measure
    gap: Gap | Undefined
    rule: Rule
    name: str = ""
    detail: str = ""

    @property
    def status(self) -> Status:
        """Its light."""
        return self.measure.status or "not_assessable"

    @property
    def is_raised(self) -> bool:
        """Whether the light is amber or red."""
        return self.status in ("amber", "red")

    @property
    def within_chance(self) -> bool:
        """Whether it is green for want of evidence only: its gap is past the limit."""
        is_past = isinstance(self.gap, Gap) and self.gap.size >= self.rule.limit.amber
        return is_past and self.status == "green"

    @property
    def light(self) -> Light:
        """Its light as a table's cell."""
        return Light(self.status, self.measure.key, within_chance=self.within_chance)

    @property
    def concern(self) -> tuple[int, float, float]:
        """A sort key: red, then amber, then by the evidence and the size of the gap."""
        if isinstance(self.gap, Undefined):
            return 1, 1, 0
        severity = SEVERITY[self.status] if self.is_raised else int(self.within_chance)
        return -severity, self.gap.p_value or 0, -self.gap.size


def judge(
    measure: Measure,
    gap: Gap | Undefined,
    rule: Rule,
    policy: Policy,
    *,
    name: str = "",
    detail: str = "",
) -> Check:
    """The check of `measure`, which gets its light and the reason for it."""
    if isinstance(gap, Gap) and (math.isnan(gap.size) or math.isnan(gap.p_value or 0)):
        gap = Undefined("It is undefined for these rows.")
    status, reason = _light(gap, rule, policy)
    return Check(replace(measure, status=status, reason=reason), gap, rule, name, detail)


def _light(gap: Gap | Undefined, rule: Rule, policy: Policy) -> tuple[Status, str]:
    if isinstance(gap, Undefined):
        return "not_assessable", gap.reason
    p_value = (gap.p_value or 0) * rule.tests / rule.share
    if gap.size > 0 and gap.size >= rule.limit.red and p_value < policy.p_value.red * RED_SHARE:
        return capped("red", rule.cap), rule.fault
    if gap.size > 0 and gap.size >= rule.limit.amber and p_value < policy.p_value.amber:
        return "amber", rule.fault
    if gap.too_few:
        return "not_assessable", gap.too_few
    if gap.size > 0 and gap.size >= rule.limit.amber:
        return "green", "Past the limit, but chance cannot be ruled out."
    return "green", ""


def too_few(noun: str, rows: float, effective: float, minimum: int, where: str) -> str:
    """Why so many `rows`, worth `effective` independent ones, are too few. Empty if they are not.

    Examples
    --------
    >>> too_few("event", 3, 3, 10, "May")
    'In May there are 3 events, and the policy asks for 10.'
    """
    if round(effective) >= minimum:
        return ""
    found = f"In {where} there {'is' if rows == 1 else 'are'} {counted(rows, noun)}"
    if round(effective) != rows:
        found += f", worth {show(effective, 'count')} given their weights and customers"
    return f"{found}, and the policy asks for {minimum}."


def too_few_events(
    rows: tuple[float, float], effective: tuple[float, float], policy: Policy, where: str
) -> str:
    """`too_few` for a pair of counts: the events and the non-events."""
    counts = zip(("event", "non-event"), rows, effective, strict=True)
    return next(filter(None, (too_few(*each, policy.min_events, where) for each in counts)), "")


def relative_gap(larger: float, smaller: float) -> float:
    """How far `larger` is above `smaller`, as a share of that."""
    return larger / smaller - 1 if smaller else math.inf if larger else 0.0


def capped(status: Status, cap: Status) -> Status:
    """`status`, or `cap` if that is the milder."""
    return min(status, cap, key=SEVERITY.__getitem__)


def worst(statuses: Iterable[Status | None]) -> Status:
    """The worst light among those that could be assessed."""
    assessed: list[Status] = [s for s in statuses if s and s != "not_assessable"]
    return max(assessed, key=SEVERITY.__getitem__, default="not_assessable")


def overall(findings: Iterable[Finding]) -> Status:
    """The worst finding. Green needs the required findings, and every one of them green."""
    findings = list(findings)
    status = worst(finding.status for finding in findings)
    required = {finding.status for finding in findings if finding.required}
    return "not_assessable" if status == "green" and required != {"green"} else status
