"""The one-page summary, gathered from the notebook's sections."""

import re
from dataclasses import replace

from reportlib.checks import COLOURS
from reportlib.config.kinds import KINDS
from reportlib.findings import gist, title_in_sentence
from reportlib.formats import Status, light_words, listed
from reportlib.render.assembly import statements
from reportlib.render.assembly.causes import CauseGroup, by_severity, group_raised
from reportlib.render.assembly.verdict import listed_titles, main_reasons
from reportlib.results import (
    Block,
    Cell,
    Column,
    Cover,
    Figure,
    Finding,
    Heading,
    Links,
    Quantity,
    Section,
    Table,
    Text,
)

MAX_TOLD = 3  # groups of findings, and as many overridden ones; the others are only named
MAX_CHARTS = 2
NOT_RUN_HEADING = "Tests not run"
TERMS = (
    "The Gini shows how well the score ranks: 0 is chance and 1 is perfect. The PSI is 0 if "
    "nothing has moved since the reference. A PD is a predicted probability."
)

_COUNTS = re.compile(r"\d+ (?:more|red findings?|amber findings?)")


def blocks(cover: Cover, sections: list[Section], findings: list[Finding]) -> list[Block]:
    """The status and its reason, the opinion, the request, the news, and the main figures."""
    light = cover.overall
    assert light is not None
    groups = group_raised(findings, sections)
    reason = main_reasons(findings, groups, sections)
    links = (*_links(findings, reason), ("Not tested", NOT_RUN_HEADING))
    links += tuple((more, statements.FINDINGS_HEADING) for more in _COUNTS.findall(reason))
    asked = statements.requests(cover, findings, groups)
    charts: dict[str, Figure] = {}
    for section in (section for section in sections if section.key_charts):
        charts.setdefault(section.chapter, section.key_charts[0])
    return [
        Finding("Overall status", light.status, reason, key=light.key, links=links),
        statements.opinion(cover),
        asked,
        *statements.changes(cover, sections, findings),
        *list(charts.values())[:MAX_CHARTS],
        _key_figures(cover, sections),
        *_findings(findings, groups, " ".join(asked.items)),
    ]


def _scope(cover: Cover) -> str:
    against = f"The reference is {cover.reference}."
    is_estimated = KINDS[cover.kind].has_events
    if cover.judged is None:
        return (
            f"Drift is judged on {cover.period}. No monitored period has mature outcomes, so "
            "ranking and calibration are not judged"
            f"{' and performance is only estimated' * is_estimated}. {against}"
        )
    first, _, last = (cover.window or cover.judged).partition("..")
    window = (
        f"{first} to {last} together, and on {last} alone" if last not in ("", first) else first
    )
    is_estimated &= cover.judged != cover.period
    estimated = ", whose performance can only be estimated" * is_estimated
    booked = ", with booked rows only" * ("decisions" in cover.expected)
    return (
        f"Ranking and calibration are judged on {window}{booked}. Drift is judged on "
        f"{cover.period}{estimated}. {against}"
    )


def _key_figures(cover: Cover, sections: list[Section]) -> Table | Text:
    figures = dict.fromkeys(figure for section in sections for figure in section.key_figures)
    rows: list[list[Cell]] = [
        [
            figure.name,
            figure.period,
            *(
                Quantity(v, figure.format)
                for v in (figure.value, figure.reference, figure.previous)
            ),
            figure.light,
        ]
        for figure in figures
    ]
    numbers = [Column(title, "number") for title in ("Value", "Reference", "Period before")]
    columns = [Column("Figure"), Column("Period"), *numbers, Column("Status", "light")]
    scope, terms = _scope(cover), KINDS[cover.kind].terms or TERMS
    return Table("Key figures", columns, rows, f"{scope} {terms}") if rows else Text(scope)


def _findings(findings: list[Finding], groups: list[CauseGroup], asked: str) -> list[Block]:
    """The worst groups and the overridden findings, each in a few lines, and the rest by name."""
    ordered = by_severity(findings)
    alone = [CauseGroup([finding]) for finding in ordered if finding.override]
    told = [*groups[:MAX_TOLD], *alone[:MAX_TOLD]]
    named: dict[str, list[Finding]] = {}
    for finding in ordered:
        if finding.status and not any(finding in group.findings for group in told):
            named.setdefault(_heading_for(finding, finding.status), []).append(finding)
    others = " ".join(f"{lead}: {listed_titles(rest, len(rest))}." for lead, rest in named.items())
    return [
        Heading(statements.FINDINGS_HEADING),
        *(_merged(group, asked) for group in told),
        *([Text(others, links=_links(findings, others))] if others else []),
    ]


def _merged(group: CauseGroup, asked: str) -> Finding:
    """A group as one finding. An action that is `asked` for above is not said again."""
    first = group.remark or group.findings[0]
    text, others = gist(first), [f for f in group.findings if f is not first]
    if others:
        names = [f"{title_in_sentence(f.title)} ({f.status})" for f in others]
        lead = "It accounts for" if group.remark else "With it:"
        text += f" {lead} {listed(names, len(names))}."
    action = "" if group.action in asked else group.action
    status, links = group.findings[0].status, _links(others, text)
    return replace(first, status=status, text=text, action=action, explains=(), links=links)


def _links(findings: list[Finding], text: str) -> Links:
    """A link to each finding that `text` names."""
    spellings = ((s, f.title) for f in findings for s in (f.title, title_in_sentence(f.title)))
    return tuple(dict.fromkeys(link for link in spellings if link[0] in text))


def _heading_for(finding: Finding, status: Status) -> str:
    """What the summary says of a finding that it only names."""
    if status in COLOURS and not finding.override:
        return f"Also {status}"
    return light_words(status, finding.override).capitalize()
