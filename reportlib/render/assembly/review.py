"""The validator's words set against a report's results: which of them still hold."""

import dataclasses
import hashlib
from typing import Self, TypeVar

from reportlib.config.commentary import Commentary, Override, Signature
from reportlib.render.assembly.digests import Digest
from reportlib.render.assembly.signing import figures_digest, lights, signed_facts
from reportlib.results import Cover, Finding, Light, Measure, Section, Table

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Review:
    """A report's commentary, matched to its figures.

    `to_sign` is the digest that a signature names, and `digests` are those of the figures under
    each comment. `stamps` keep, by the hash of each comment's text, that of the figures it first
    appeared with. `targets` pair overrides with their measures, and `titles` name the measures
    that stand behind findings.
    """

    commentary: Commentary
    cover: Cover
    to_sign: Digest
    digests: dict[str, Digest]
    stamps: dict[str, str]
    targets: list[tuple[Override, Measure | None]]
    titles: dict[tuple[str, ...], str]
    of_record: bool
    is_hash_known: bool

    @classmethod
    def of(
        cls,
        commentary: Commentary,
        cover: Cover,
        measures: list[tuple[str, Measure]],
        findings: list[Finding],
        own_numbers: list[float] | None,
        earlier: dict[str, str],
        of_record: bool,
    ) -> Self:
        """The review that matches `commentary` to a report's measures, given by chapter.

        `own_numbers` are those that cells show without a measure. If they are not known, neither
        is the hash to sign.
        """
        everything = [measure for _, measure in measures]
        to_sign = figures_digest(
            everything, signed_facts(commentary, cover, findings), own_numbers or ()
        )
        digests, stamps = {}, {}
        for name, comment in commentary.commentary.items():
            if name == "summary":
                digests[name] = figures_digest(everything, lights(findings))
            else:
                digests[name] = figures_digest(m for chapter, m in measures if chapter == name)
            stamps[_stamp(name, comment.text)] = digests[name].hex
        judged = [measure for measure in everything if measure.status]
        targets = [(each, _target(each, judged, findings)) for each in commentary.overrides]
        titles: dict[tuple[str, ...], str] = {f.key: f.title for f in findings if f.key}
        stamps, is_hash_known = stamps | earlier, own_numbers is not None
        return cls(
            commentary, cover, to_sign, digests, stamps, targets, titles, of_record, is_hash_known
        )

    @property
    def hash_to_sign(self) -> str:
        """The hash that a signature names: the one already signed, if that holds."""
        signed = (self.to_sign.matching(each.results) for each in self.commentary.sign_off)
        return next(filter(None, signed), self.to_sign.hex)

    @property
    def is_signed(self) -> bool:
        """Whether it is signed. Neither a what-if nor a direct export is ever signed."""
        return self.signatures_hold and self.of_record and not self.cover.what_if

    @property
    def open_findings(self) -> int:
        """The entries of the log that still call for work."""
        return sum(entry.is_open for entry in self.commentary.findings)

    def overridden(self, result: T) -> T:
        """`result` with each override set beside its computed light."""
        if not self.targets:
            return result
        if isinstance(result, Light | Finding):
            lights = {measure.key: entry.status for entry, measure in self.targets if measure}
            override = lights.get(result.key) if result.key else None
            return dataclasses.replace(result, override=override)
        if isinstance(result, Table):
            rows = [[self.overridden(cell) for cell in row] for row in result.rows]
            return dataclasses.replace(result, rows=rows)
        if isinstance(result, Section):
            blocks = [self.overridden(block) for block in result.blocks]
            findings = [self.overridden(finding) for finding in result.findings]
            return dataclasses.replace(result, blocks=blocks, findings=findings)
        return result

    @property
    def signatures_hold(self) -> bool:
        """Whether there is a signature, and each names this report's hash."""
        return bool(self.commentary.sign_off) and all(map(self.matches, self.commentary.sign_off))

    def matches(self, signature: Signature) -> bool:
        """Whether a signature names this report's hash."""
        return self.to_sign.matching(signature.results) is not None

    def is_stale(self, chapter: str) -> bool:
        """Whether a chapter's figures have changed since its commentary was written."""
        comment = self.commentary.commentary[chapter]
        written_on = comment.figures or self.stamps[_stamp(chapter, comment.text)]
        return not self.digests[chapter].matching(written_on)


def _target(override: Override, judged: list[Measure], findings: list[Finding]) -> Measure | None:
    """With no period named: the measure behind a finding, or else the latest."""
    named = override.metric, override.segment, override.subject
    matches = [
        measure
        for measure in judged
        if (measure.metric, measure.segment, measure.subject) == named
        and override.period in (None, measure.period)
    ]
    behind = {finding.key for finding in findings}
    return max(reversed(matches), key=lambda measure: measure.key in behind, default=None)


def _stamp(chapter: str, text: str) -> str:
    return hashlib.sha256(f"{chapter} {text}".encode()).hexdigest()
