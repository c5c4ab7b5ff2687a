"""The one-page summary, gathered from the notebook's sections."""

import re
from collections import Counter
from dataclasses import replace

from reportlib.checks import COLOURS, overall
from reportlib.config.kinds import KINDS
from reportlib.findings import gist, title_in_sentence
from reportlib.formats import Status, counted, light_words, listed
from reportlib.render.assembly import statements
from reportlib.render.assembly.causes import Group, by_severity, group_raised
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

MAX_REASONS = 3
MAX_TOLD = 3  # groups of findings, and as many overridden ones; the others are only named
MAX_CHARTS = 2
NOT_RUN_HEADING = "Tests not run"
TERMS = (
    "The Gini shows how well the score ranks: 0 is chance and 1 is perfect. The PSI is 0 if "
    "nothing has moved since the reference. A PD is a predicted probability."
)

_COUNTS = re.compile(r"\d+ (?:more|red findings?|amber findings?)")


def all_findings(cover: Cover, sections: list[Section]) -> list[Finding]:
    """The sections' findings, and one for each chapter or requested test that has no cell."""
    findings = list(dict.fromkeys(f for section in sections for f in section.findings))
    present = {section.chapter for section in sections if not section.options}
    decided = {s.chapter for s in sections if any(finding.required for finding in s.findings)}
    # Declaring other chapters is no way around those that a green report needs.
    needed = {name: name.capitalize() for name in (*cover.expected, *cover.required)}
    undeclared = {name: title for name, title in needed.items() if name not in cover.chapters}
    for chapter, title in (cover.chapters | undeclared).items():
        required = chapter in cover.required
        if chapter not in (decided if required else present):
            text = "Not assessed: this standard section is not in the notebook."
            findings.append(Finding(title, "not_assessable", text, chapter in needed))
    return findings + missing_tests(cover, sections)


def missing_tests(cover: Cover, sections: list[Section]) -> list[Finding]:
    """A finding for each test that the settings ask for, and that no cell has run."""
    called = {section.call for section in sections if not section.options}
    return [finding for call, finding in cover.requested.items() if call not in called]


def why(findings: list[Finding], sections: list[Section]) -> str:
    """The reason for the overall status, then what is inconclusive and what was not tested."""
    status = overall(findings)
    if status == "green":
        text = "The required findings are green, and no other is amber or red."
    elif status == "not_assessable":
        text = _too_weak(findings)
    else:
        parts = [
            f"{counted(len(raised), f'{colour} finding')} ({_titles(raised)})"
            for colour in ("red", "amber")
            if (raised := [f for f in by_severity(findings) if f.status == colour])
        ]
        text = f"There {'is' if parts[0].startswith('1 ') else 'are'} {listed(parts)}."
    return text + _caveats(findings, sections)


def _too_weak(findings: list[Finding]) -> str:
    needed = _titles(_unsettled(findings)) or "any test"
    return f"No finding is amber or red, but the evidence is too weak for a green in {needed}."


def _unsettled(findings: list[Finding]) -> list[Finding]:
    """The required findings that are inconclusive."""
    return [f for f in findings if f.required and f.status == "not_assessable"]


def _caveats(findings: list[Finding], sections: list[Section]) -> str:
    """Sentences, each after a space, on what is inconclusive and what was not tested."""
    made = {(finding.title, finding.text) for section in sections for finding in section.findings}
    absent = [f for f in findings if (f.title, f.text) not in made]  # chapters with no cell
    status, text = overall(findings), ""
    unsettled = [f for f in findings if f.status == "not_assessable" and f not in absent]
    if status != "green":  # an inconclusive status has named the required ones already
        unsettled = [f for f in unsettled if f.required == (status in COLOURS)]
    if unsettled:
        text += f" Inconclusive: {_titles(unsettled, 6)}."
    skipped = [name for section in sections for name in section.untested]
    if untested := list(dict.fromkeys([*(finding.title for finding in absent), *skipped])):
        text += f" Not tested: {listed(list(map(title_in_sentence, untested)), len(untested))}."
    return text


def blocks(cover: Cover, sections: list[Section], findings: list[Finding]) -> list[Block]:
    """The status and its reason, the opinion, the request, the news, and the main figures."""
    light = cover.overall
    assert light is not None
    groups = group_raised(findings, sections)
    reason = _reason(findings, groups, sections)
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


def _reason(findings: list[Finding], groups: list[Group], sections: list[Section]) -> str:
    """Why the status is what it is, in a few sentences with the numbers."""
    status = overall(findings)
    if status == "green":
        main = [gist(finding) for finding in findings if finding.required and finding.key]
        sentences = [*main[: MAX_REASONS - 1], "No finding is amber or red."]
    elif status == "not_assessable":
        gists = list(dict.fromkeys(map(gist, _unsettled(findings))))
        sentences = [_too_weak(findings), *gists[: MAX_REASONS - 1]]
    else:
        sentences = _gravest(findings, groups)
    raising = [f for f in findings if f.override in COLOURS and f.status not in COLOURS]
    if raising and status not in COLOURS:
        sentences.append(f"But the validator's override raises {_titles(raising)}.")
    return " ".join(filter(None, sentences)) + _caveats(findings, sections)


def _gravest(findings: list[Finding], groups: list[Group]) -> list[str]:
    """The gravest finding, then its cause or else the next finding, and how many there are."""
    raised = [finding for finding in by_severity(findings) if finding.status in COLOURS]
    leads = [group.findings[0] for group in groups]
    first, *others = sorted(raised, key=lambda f: (f.status != raised[0].status, f not in leads))
    causes = [group.remark for group in groups if group.remark and first in group.findings]
    told = [first, *causes, *others][: MAX_REASONS - 1]
    sentences = list(map(as_reason, told))
    if any(finding not in told for finding in raised):
        counts = Counter(finding.status for finding in raised)
        totals = [counted(count, f"{colour} finding") for colour, count in counts.items()]
        sentences.append(f"In all: {listed(totals)}.")
    return sentences


def as_reason(finding: Finding) -> str:
    """A finding or a remark in one sentence, with its title and light."""
    light = f" ({light_words(finding.status, finding.override)})" if finding.status else ""
    name, text = finding.title + light, gist(finding)
    return f"{name}: {_after_colon(text)}" if text else f"{name}."


def _after_colon(sentence: str) -> str:
    """In lower case if it opens with a small word. Any other may be a name."""
    return re.sub(r"^(?:The|In|On|From|Most|No) ", lambda word: word[0].lower(), sentence)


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


def _findings(findings: list[Finding], groups: list[Group], asked: str) -> list[Block]:
    """The gravest groups and the overridden findings, each in a few lines, and the rest by name."""
    ordered = by_severity(findings)
    alone = [Group([finding]) for finding in ordered if finding.override]
    told = [*groups[:MAX_TOLD], *alone[:MAX_TOLD]]
    named: dict[str, list[Finding]] = {}
    for finding in ordered:
        if finding.status and not any(finding in group.findings for group in told):
            named.setdefault(_lead(finding, finding.status), []).append(finding)
    others = " ".join(f"{lead}: {_titles(rest, len(rest))}." for lead, rest in named.items())
    return [
        Heading(statements.FINDINGS_HEADING),
        *(_as_one(group, asked) for group in told),
        *([Text(others, links=_links(findings, others))] if others else []),
    ]


def _as_one(group: Group, asked: str) -> Finding:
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


def _lead(finding: Finding, status: Status) -> str:
    """What the summary says of a finding that it only names."""
    if status in COLOURS and not finding.override:
        return f"Also {status}"
    return light_words(status, finding.override).capitalize()


def _titles(findings: list[Finding], max_titles: int = 4) -> str:
    return listed([title_in_sentence(finding.title) for finding in findings], max_titles)
