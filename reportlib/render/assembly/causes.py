"""A report's amber and red findings, grouped so that those with one cause are told as one."""

from dataclasses import dataclass

from reportlib.checks import COLOURS, SEVERITY
from reportlib.results import Finding, Section


@dataclass(frozen=True)
class CauseGroup:
    """Findings by severity: those that a `remark` explains, or else those of one chapter."""

    findings: list[Finding]
    remark: Finding | None = None

    @property
    def action(self) -> str:
        """What the evidence points to: by the remark, or else by its two worst findings."""
        if self.remark and self.remark.action:
            return self.remark.action
        asking = [each for each in self.findings if each.action][:2]
        return " ".join(dict.fromkeys(f.action for f in asking if f.status == asking[0].status))


def by_severity(findings: list[Finding]) -> list[Finding]:
    """The most severe first. Among equals, overridden ones lead, and then the required ones."""
    return sorted(findings, key=lambda f: (-SEVERITY[f.status], not f.override, not f.required))


def group_raised(findings: list[Finding], sections: list[Section]) -> list[CauseGroup]:
    """The groups, the most severe first. An overridden finding is in none, as it is told alone."""
    chapters = {(f.title, f.text): s.chapter for s in sections for f in s.findings}
    remarks = {chapter: f for f in findings for chapter in f.explains}
    members: dict[Finding | str, list[Finding]] = {}
    for finding in by_severity(findings):
        if finding.status in COLOURS and not finding.override:
            chapter = chapters[finding.title, finding.text]
            # The findings of the user's own cells share a chapter, but not a cause.
            alike = finding.title if chapter == "custom" else chapter
            members.setdefault(remarks.get(chapter, alike), []).append(finding)
    return [
        CauseGroup(group, cause if isinstance(cause, Finding) else None)
        for cause, group in members.items()
    ]
