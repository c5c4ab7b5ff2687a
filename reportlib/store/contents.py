"""What a published report says, read from its notebook without running anything."""

import json
from dataclasses import dataclass

from reportlib.render.outputs import sections_of, shown_results
from reportlib.results import Cover, Finding
from reportlib.store import manifest
from reportlib.store.versions import Version


@dataclass(frozen=True)
class Contents:
    """A report's cover, its findings by chapter, and the reason for its overall status."""

    cover: Cover | None
    findings: dict[str, list[Finding]]
    reason: str

    @property
    def chapters(self) -> dict[str, str]:
        """The titles of its chapters by name, with those that it did not declare last."""
        declared = self.cover.chapters if self.cover else {}
        return declared | {n: n.capitalize() for n in self.findings if n not in declared}

    @property
    def all_findings(self) -> list[Finding]:
        """The findings of every chapter, in reading order."""
        return [finding for own in self.findings.values() for finding in own]


def read_contents(version: Version) -> Contents:
    """The contents of a version that is known to be intact."""
    notebook = json.loads((version.folder / manifest.NOTEBOOK).read_bytes())
    results = [result for _, result in shown_results(notebook)]
    findings: dict[str, list[Finding]] = {}
    for section in sections_of(results):
        if section.findings:
            own = findings.setdefault(section.chapter, [])
            own += [finding for finding in section.findings if finding not in own]
    verdict = version.results().get(("overall", version.manifest.period, "", ""), {})
    cover = next((result for result in results if isinstance(result, Cover)), None)
    return Contents(cover, findings, verdict.get("reason", ""))
