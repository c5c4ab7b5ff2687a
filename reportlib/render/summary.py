"""The one-page summary, gathered from the notebook's sections."""

from reportlib.checks import SEVERITY, overall
from reportlib.formats import STATUS_WORDS, Status, counted, listed
from reportlib.results import (
    Block,
    Cell,
    Column,
    Cover,
    Finding,
    Heading,
    Quantity,
    Section,
    Table,
    Text,
)

MAX_FINDINGS_IN_FULL = 8
TERMS = (
    "The Gini shows how well the score ranks: 0 is chance and 1 is perfect. The PSI is 0 if "
    "nothing has moved since the reference. A PD is a predicted event rate."
)


def all_findings(cover: Cover, sections: list[Section]) -> list[Finding]:
    """The sections' findings, and one for each declared or required chapter that has no cell."""
    findings = list(dict.fromkeys(f for section in sections for f in section.findings))
    present = {section.chapter for section in sections}
    decided = {s.chapter for s in sections if any(finding.required for finding in s.findings)}
    # Declaring other chapters is no way around those that a green report needs.
    needed = {name: name.capitalize() for name in ("data", *cover.required)}
    undeclared = {name: title for name, title in needed.items() if name not in cover.chapters}
    for chapter, title in (cover.chapters | undeclared).items():
        required = chapter in cover.required
        if chapter not in (decided if required else present):
            text = "Not assessed: this standard section is not in the notebook."
            findings.append(Finding(title, "not_assessable", text, required or chapter == "data"))
    return findings


def why(findings: list[Finding], sections: list[Section]) -> str:
    """The reason for the overall status, then what is inconclusive and what was not tested."""
    status = overall(findings)
    made = {(finding.title, finding.text) for section in sections for finding in section.findings}
    absent = [f for f in findings if (f.title, f.text) not in made]  # chapters with no cell
    unsettled = [f for f in findings if f.status == "not_assessable" and f not in absent]
    if status == "green":
        text = "The required findings are green, and no other is amber or red."
    elif status == "not_assessable":
        needed = _titles([f for f in (*unsettled, *absent) if f.required]) or "any test"
        text = f"No finding is amber or red, but the evidence is too weak for a green in {needed}."
        unsettled = [finding for finding in unsettled if not finding.required]
    else:
        parts = [
            f"{counted(len(raised), f'{colour} finding')} ({_titles(raised)})"
            for colour in ("red", "amber")
            if (raised := [f for f in _by_severity(findings) if f.status == colour])
        ]
        text = f"There {'is' if parts[0].startswith('1 ') else 'are'} {listed(parts)}."
        unsettled = [finding for finding in unsettled if finding.required]
    if unsettled:
        text += f" Inconclusive: {_titles(unsettled, 6)}."
    skipped = [name for section in sections for name in section.untested]
    if untested := list(dict.fromkeys([*(finding.title for finding in absent), *skipped])):
        text += f" Not tested: {_in_sentence(untested, len(untested))}."
    return text


def blocks(cover: Cover, sections: list[Section], findings: list[Finding]) -> list[Block]:
    """The status and its reason, what was judged on which period, key figures and findings."""
    light = cover.overall
    assert light is not None
    return [
        Finding("Overall status", light.status, why(findings, sections), key=light.key),
        Text(_scope(cover)),
        *_key_figures(sections),
        *_findings(findings),
    ]


def _scope(cover: Cover) -> str:
    against = f"The reference is {cover.reference}."
    if cover.judged is None:
        return (
            f"Drift is judged on {cover.period}. No monitored period has mature outcomes, so "
            f"ranking and calibration are not judged and performance is only estimated. {against}"
        )
    first, _, last = (cover.window or cover.judged).partition("..")
    window = (
        f"{first} to {last} together, and on {last} alone" if last not in ("", first) else first
    )
    estimated = ", whose performance can only be estimated" * (cover.judged != cover.period)
    return (
        f"Ranking and calibration are judged on {window}. Drift is judged on "
        f"{cover.period}{estimated}. {against}"
    )


def _key_figures(sections: list[Section]) -> list[Table]:
    figures = dict.fromkeys(figure for section in sections for figure in section.key_figures)
    rows: list[list[Cell]] = [
        [
            figure.name,
            figure.period,
            *(
                Quantity(v, figure.format)
                for v in (figure.value, figure.previous, figure.reference)
            ),
            figure.light,
        ]
        for figure in figures
    ]
    numbers = [Column(title, "number") for title in ("Value", "Period before", "Reference")]
    columns = [Column("Figure"), Column("Period"), *numbers, Column("Status", "light")]
    return [Table("Key figures", columns, rows, TERMS)] if rows else []


def _findings(findings: list[Finding]) -> list[Block]:
    """The gravest findings and the main tests in full, and all others by name."""
    ordered = _by_severity(findings)
    notable = [f for f in ordered if f.required or f.override or f.status in ("amber", "red")]
    in_full = notable[:MAX_FINDINGS_IN_FULL]
    groups: dict[str, list[Finding]] = {}
    for finding in ordered:
        if finding.status and finding not in in_full:
            groups.setdefault(_lead(finding, finding.status), []).append(finding)
    others = " ".join(f"{lead}: {_titles(rest, len(rest))}." for lead, rest in groups.items())
    return [Heading("Findings"), *in_full, *([Text(others)] if others else [])]


def _by_severity(findings: list[Finding]) -> list[Finding]:
    return sorted(
        findings,
        key=lambda f: (-SEVERITY[f.status], not f.override, not f.required),
    )


def _lead(finding: Finding, status: Status) -> str:
    """What the summary says of a finding that it only names."""
    word = STATUS_WORDS[status]
    if finding.override:
        return f"{word}, overridden to {STATUS_WORDS[finding.override].lower()}"
    return f"Also {status}" if status in ("amber", "red") else word


def _titles(findings: list[Finding], max_titles: int = 4) -> str:
    return _in_sentence([finding.title for finding in findings], max_titles)


def _in_sentence(titles: list[str], max_titles: int) -> str:
    """Titles as words of a sentence. One that opens with a name or an abbreviation is kept."""
    keeps_capital = [title[1:2].isupper() or title.startswith("Gini") for title in titles]
    return listed(
        [
            t if keep else t[:1].lower() + t[1:]
            for t, keep in zip(titles, keeps_capital, strict=True)
        ],
        max_titles,
    )
