"""A tested group as a line of a table, and the verdict on several, whatever the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportlib.checks import Check
from reportlib.findings import finding, untested
from reportlib.results import Finding, Measure, Section
from reportlib.sections.common import section


@dataclass(frozen=True, slots=True)
class Line:
    """A group's title in a table, its check, and its other measures by metric."""

    title: str
    check: Check
    others: dict[str, Measure]

    @property
    def measures(self) -> list[Measure]:
        """All of its measures."""
        return [self.check.measure, *self.others.values()]


def in_sentence(noun: str, name: str) -> str:
    """A grade's name, after its `noun` if it could be read as a count.

    Examples
    --------
    >>> in_sentence("grade", "1 to 3"), in_sentence("pool", "7"), in_sentence("grade", "AA")
    ('grades 1 to 3', 'pool 7', 'AA')
    """
    if not name[:1].isdigit():
        return name
    return f"{noun}{'s' * (' to ' in name)} {name}"


def verdict_on(title: str, noun: str, lines: Sequence[Line], lead: str = "") -> Section:
    """One finding on the lines, each a `noun`, with their measures and why any is inconclusive."""
    checks = [line.check for line in lines]
    verdict = Finding(title, "not_assessable", f"No {noun} is large enough to be named.")
    return section(
        "",
        finding(title, checks, lead, noun=noun) if checks else verdict,
        [line.measures for line in lines],
        not_run=untested(title, checks),
    )
