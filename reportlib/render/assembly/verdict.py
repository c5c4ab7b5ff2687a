"""The findings behind the overall status, and that status explained in sentences."""

import re
from collections import Counter

from reportlib.checks import COLOURS, overall
from reportlib.findings import gist, title_in_sentence
from reportlib.formats import counted, light_words, listed
from reportlib.render.assembly.causes import CauseGroup, by_severity
from reportlib.results import Cover, Finding, Section

MAX_REASONS = 3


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


def reason_for_status(findings: list[Finding], sections: list[Section]) -> str:
    """The reason in results.csv for the overall status, with what is inconclusive or untested."""
    status = overall(findings)
    if status == "green":
        text = "The required findings are green, and no other is amber or red."
    elif status == "not_assessable":
        text = _weak_evidence(findings)
    else:
        parts = [
            f"{counted(len(raised), f'{colour} finding')} ({listed_titles(raised)})"
            for colour in ("red", "amber")
            if (raised := [f for f in by_severity(findings) if f.status == colour])
        ]
        text = f"There {'is' if parts[0].startswith('1 ') else 'are'} {listed(parts)}."
    return text + _caveats(findings, sections)


def _weak_evidence(findings: list[Finding]) -> str:
    needed = listed_titles(_inconclusive(findings)) or "any test"
    return f"No finding is amber or red, but the evidence is too weak for a green in {needed}."


def _inconclusive(findings: list[Finding]) -> list[Finding]:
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
        text += f" Inconclusive: {listed_titles(unsettled, 6)}."
    skipped = [name for section in sections for name in section.untested]
    if untested := list(dict.fromkeys([*(finding.title for finding in absent), *skipped])):
        text += f" Not tested: {', '.join(map(title_in_sentence, untested))}."
    return text


def main_reasons(findings: list[Finding], groups: list[CauseGroup], sections: list[Section]) -> str:
    """Why the status is what it is, in a few sentences with the numbers."""
    status = overall(findings)
    if status == "green":
        main = [gist(finding) for finding in findings if finding.required and finding.key]
        sentences = [*main[: MAX_REASONS - 1], "No finding is amber or red."]
    elif status == "not_assessable":
        gists = list(dict.fromkeys(map(gist, _inconclusive(findings))))
        sentences = [_weak_evidence(findings), *gists[: MAX_REASONS - 1]]
    else:
        sentences = _most_severe(findings, groups)
    raising = [f for f in findings if f.override in COLOURS and f.status not in COLOURS]
    if raising and status not in COLOURS:
        sentences.append(f"But the validator's override raises {listed_titles(raising)}.")
    return " ".join(filter(None, sentences)) + _caveats(findings, sections)


def _most_severe(findings: list[Finding], groups: list[CauseGroup]) -> list[str]:
    """The most severe finding, then its cause or else the next finding, and how many there are."""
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


def listed_titles(findings: list[Finding], max_titles: int = 4) -> str:
    """The findings' titles as part of a sentence."""
    return listed([title_in_sentence(finding.title) for finding in findings], max_titles)
