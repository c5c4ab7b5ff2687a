"""From a figure to its light. The rule for a light, and for too few events, lives here alone."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any, Literal, Self

from reportlib.config import Limit, Policy
from reportlib.formats import Status, counted, show, show_limit
from reportlib.results import Finding, Light, Measure

SEVERITY: dict[Status | None, int] = {
    None: 0,
    "green": 1,
    "not_assessable": 2,
    "amber": 3,
    "red": 4,
}
COLOURS: tuple[Literal["amber", "red"], ...] = ("amber", "red")
_NORMAL = NormalDist()
_CERTAIN = 1e-300  # a p-value of 0 or 1 has no z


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
    upper
        Its one-sided upper confidence bound, given the chance that the truth lies above that.
        Without one, it is green whenever it is not raised.
    count, unit
        How many events, or rows, it rests on.
    fixed_share
        The share of its variance that comes from the reference, and that no new event lessens.
    too_few
        Why the sample can show a fault but cannot rule one out, if that is so.
    """

    size: float
    p_value: float | None = None
    upper: Callable[[float], float] | None = None
    count: float = 0
    unit: str = "event"
    fixed_share: float = 0
    too_few: str = ""

    @classmethod
    def normal(cls, size: float, error: float, *, null: float = 0, **fields: Any) -> Self:
        """A gap with a standard `error`, tested on one side against the `null`."""
        p_value = (
            _NORMAL.cdf((null - size) / error) if error > 1e-12 else float(size <= null + 1e-12)
        )
        gap = cls(size, p_value, lambda level: size + z_of(level) * error)
        return replace(gap, **fields)


@dataclass(frozen=True, slots=True)
class Rule:
    """How a gap is judged.

    Attributes
    ----------
    noun, write
        What a sentence calls the gap, and how it writes a limit.
    fault
        What an amber or red light means, as a sentence.
    cap
        The worst light that the figure can get.
    is_warning
        Whether a finding on it is amber at most, because it proves no loss of performance.
    is_main
        Whether its light passes to a finding as it is, with no allowance for other tests.
    required
        Whether a green report needs its finding to be green.
    action
        What an amber or red finding points to, if not the chapter's usual action.
    """

    limit: Limit
    noun: str = "gap"
    write: Callable[[float], str] = show_limit
    fault: str = ""
    cap: Status = "red"
    is_warning: bool = False
    is_main: bool = False
    required: bool = False
    action: str = ""


@dataclass(frozen=True, slots=True)
class Check:
    """One judged figure: a row of results.csv, a light in a table and a part of a finding.

    Attributes
    ----------
    name, detail
        What a table calls it among others, and its numbers as a phrase.
    p_value
        The evidence for its light, if it is estimated.
    doubt
        Why a gap at the red limit is not ruled out. Empty if it is.
    """

    measure: Measure
    gap: Gap | Undefined
    rule: Rule
    policy: Policy = field(repr=False)
    name: str = ""
    detail: str = ""
    p_value: float | None = None
    doubt: str = ""

    @property
    def status(self) -> Status:
        """Its light."""
        return self.measure.status or "not_assessable"

    @property
    def is_raised(self) -> bool:
        """Whether the light is amber or red."""
        return self.status in ("amber", "red")

    @property
    def light(self) -> Light:
        """Its light as a table's cell."""
        return Light(self.status, self.measure.key)

    @property
    def concern(self) -> tuple[int, float, float]:
        """A sort key: red, amber, inconclusive and green, each by the evidence and the gap."""
        if isinstance(self.gap, Undefined):
            return 0, 1, 0
        return -SEVERITY[self.status], self.p_value or 0, -self.gap.size


def judge(
    measure: Measure,
    gap: Gap | Undefined,
    rule: Rule,
    policy: Policy,
    *,
    name: str = "",
    detail: str = "",
) -> Check:
    """The check of `measure`, which gets its light and the reason for it.

    Amber and red need a gap past that limit, and a p-value under the policy's. Green needs the red
    limit to be ruled out. The rest is inconclusive.
    """
    if isinstance(gap, Gap) and (math.isnan(gap.size) or math.isnan(gap.p_value or 0)):
        gap = Undefined("It is undefined for these rows.")
    status: Status
    if isinstance(gap, Undefined):
        p_value, doubt = None, gap.reason
        status, reason = "not_assessable", doubt
    else:
        p_value, doubt = _inflated_p_value(gap, policy), _doubt(gap, rule, policy)
        status, reason = ("not_assessable" if doubt else "green"), doubt
        for colour in COLOURS:
            is_past = gap.size > 0 and gap.size >= getattr(rule.limit, colour)
            if is_past and (p_value or 0) < getattr(policy.p_value, colour):
                status, reason = capped(colour, rule.cap), rule.fault
    judged = replace(measure, status=status, reason=reason)
    return Check(judged, gap, rule, policy, name, detail, p_value, doubt)


def gravest(checks: Iterable[Check]) -> Check:
    """The check with the worst light and, among those, the strongest evidence."""
    return min(checks, key=lambda check: check.concern)


def only_if_raised(check: Check) -> Check:
    """The check of a test that looks for a fault and rules none out: no light, unless raised."""
    if check.is_raised:
        return check
    return replace(check, measure=replace(check.measure, status=None, reason=""))


def either_side(low: Check, high: Check) -> Check:
    """The check of a figure that can err both ways, from those of its two sides."""
    worse = gravest((low, high))
    if worse.is_raised:
        return replace(worse, doubt=low.doubt or high.doubt)
    return high if high.doubt and not low.doubt else low


def _inflated_p_value(gap: Gap, policy: Policy) -> float | None:
    if gap.p_value is None or policy.variance_inflation == 1:
        return gap.p_value
    return _NORMAL.cdf(-z_of(gap.p_value) / math.sqrt(policy.variance_inflation))


def _doubt(gap: Gap, rule: Rule, policy: Policy) -> str:
    """Why the red limit is not ruled out, and what would settle it. Empty if it is."""
    if gap.upper is None:
        return gap.too_few
    margin = (gap.upper(policy.p_value.amber) - gap.size) * math.sqrt(policy.variance_inflation)
    if gap.size + margin < rule.limit.red:
        return gap.too_few
    # Either the red limit comes to be ruled out, or a gap past the amber one comes to be shown.
    allowed = (rule.limit.red - gap.size) / margin if margin else 0
    if gap.size >= rule.limit.amber:
        allowed = max(
            allowed, z_of(_inflated_p_value(gap, policy) or 0) / z_of(policy.p_value.amber)
        )
    cause = f"The red limit of {rule.write(rule.limit.red)} cannot be ruled out."
    if gap.too_few and gap.unit == "event":  # the policy's least number must be reached too
        allowed = min(allowed, math.sqrt(gap.count / policy.min_events))
    more = more_needed(gap.count, allowed, gap.fixed_share, gap.unit)
    return f"{gap.too_few or cause} {more}".strip()


def more_needed(count: float, allowed: float, fixed_share: float, unit: str = "event") -> str:
    """A sentence on how many more events would shrink a margin to the `allowed` share of itself.

    Examples
    --------
    >>> more_needed(100, 0.5, 0)
    'About 300 more events would settle it.'
    """
    if not (count and 0 < allowed < 1):
        return ""
    if allowed**2 <= fixed_share:
        return f"More {unit}s would hardly settle it: the reference has too few."
    more = count * (1 - fixed_share) / (allowed**2 - fixed_share) - count
    rounded = float(f"{math.ceil(more):.2g}")
    return f"About {counted(rounded, f'more {unit}')} would settle it."


def z_of(tail: float) -> float:
    """The value that the standard normal law exceeds with the chance `tail`."""
    return -_NORMAL.inv_cdf(min(max(tail, _CERTAIN), 1 - 1e-16))


def critical_z(confidence: float) -> float:
    """The half-width of a two-sided normal interval, in standard errors: 1.96 at 0.95."""
    return z_of((1 - confidence) / 2)


def normal_interval(value: float, error: float, confidence: float) -> tuple[float, float]:
    """The two-sided interval of a `value` with this standard `error`."""
    margin = critical_z(confidence) * error
    return value - margin, value + margin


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
    """How far `larger` is above `smaller`, as a share of that. Infinite if that is 0 or less."""
    if smaller <= 0:
        return math.inf if larger > smaller else 0.0
    return larger / smaller - 1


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
