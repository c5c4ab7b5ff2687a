"""From limits to lights, and from lights to the overall status."""

from collections.abc import Iterable

from reportlib.config import Limit, Policy
from reportlib.formats import Status
from reportlib.results import WITHIN_CHANCE, Finding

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


def judge_size(gap: float, limit: Limit) -> Status:
    """The light of a gap that is counted, not estimated, and so needs no test."""
    return "red" if gap >= limit.red else "amber" if gap >= limit.amber else "green"


def judge(
    gap: float,
    limit: Limit,
    p_value: float,
    policy: Policy,
    *,
    tests: int = 1,
    share: float = OTHER_SHARE,
) -> Status:
    """The light of an estimated gap, which must both matter and be no noise.

    `tests` is the number of grades, features or segments that are tested together.
    """
    if not (gap == gap and p_value == p_value):
        return "not_assessable"
    level = share / tests
    if gap >= limit.red and p_value < policy.p_value.red * level * RED_SHARE:
        return "red"
    return "amber" if gap >= limit.amber and p_value < policy.p_value.amber * level else "green"


def doubt(status: Status, gap: float, limit: Limit) -> str:
    """The reason to give a light that is green only because the evidence is weak."""
    return WITHIN_CHANCE if status == "green" and gap >= limit.amber else ""


def worst(statuses: Iterable[Status | None]) -> Status:
    """The worst light among those that could be assessed."""
    assessed: list[Status] = [s for s in statuses if s and s != "not_assessable"]
    return max(assessed, key=SEVERITY.__getitem__, default="not_assessable")


def at_most_amber(status: Status) -> Status:
    """For warnings that prove no loss of performance."""
    return "amber" if status == "red" else status


def overall(findings: Iterable[Finding]) -> Status:
    """The worst finding. Green needs the required findings, and every one of them green."""
    findings = list(findings)
    status = worst(finding.status for finding in findings)
    required = {finding.status for finding in findings if finding.required}
    return "not_assessable" if status == "green" and required != {"green"} else status
