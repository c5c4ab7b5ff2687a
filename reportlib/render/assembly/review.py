"""The validator's words set against a report's results: what still holds, and how it is shown."""

import dataclasses
import hashlib
from typing import Self, TypeVar

from reportlib.config.commentary import OPINIONS, SHORT_HASH, Commentary, Override, Signature
from reportlib.formats import STATUS_WORDS, counted, in_words, listed
from reportlib.render.assembly import findings_log
from reportlib.render.assembly.digests import Digest
from reportlib.render.assembly.signing import figures_digest, lights, signed_facts
from reportlib.results import (
    Block,
    Cell,
    Column,
    Cover,
    Finding,
    Heading,
    Light,
    Markdown,
    Measure,
    Section,
    Table,
    Text,
)

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Review:
    """A report's commentary, matched to its figures.

    `to_sign` is the digest that a signature names, and `digests` are those of the figures under
    each comment. `stamps` keep, by the hash of each comment's text, that of the figures it first
    appeared with. `targets` pair overrides with their measures, and `titles` name the measures
    that stand behind findings.
    """

    words: Commentary
    cover: Cover
    to_sign: Digest
    digests: dict[str, Digest]
    stamps: dict[str, str]
    targets: list[tuple[Override, Measure | None]]
    titles: dict[tuple[str, ...], str]
    of_record: bool
    knows_hash: bool

    @classmethod
    def of(
        cls,
        words: Commentary,
        cover: Cover,
        measures: list[tuple[str, Measure]],
        findings: list[Finding],
        own_numbers: list[float] | None,
        earlier: dict[str, str],
        of_record: bool,
    ) -> Self:
        """The review that matches `words` to a report's measures, given by chapter.

        `own_numbers` are those that cells show without a measure. If they are not known, neither
        is the hash to sign.
        """
        everything = [measure for _, measure in measures]
        to_sign = figures_digest(
            everything, signed_facts(words, cover, findings), own_numbers or ()
        )
        digests = {
            name: figures_digest(everything, lights(findings))
            if name == "summary"
            else figures_digest(measure for chapter, measure in measures if chapter == name)
            for name in words.commentary
        }
        stamps = {_stamp(name, c.text): digests[name].hex for name, c in words.commentary.items()}
        judged = [measure for measure in everything if measure.status]
        targets = [(override, _target(override, judged, findings)) for override in words.overrides]
        titles: dict[tuple[str, ...], str] = {f.key: f.title for f in findings if f.key}
        stamps, knows_hash = stamps | earlier, own_numbers is not None
        return cls(words, cover, to_sign, digests, stamps, targets, titles, of_record, knows_hash)

    @property
    def hash_to_sign(self) -> str:
        """The hash that a signature names: the one already signed, if that holds."""
        signed = (self.to_sign.matching(signature.results) for signature in self.words.sign_off)
        return next(filter(None, signed), self.to_sign.hex)

    @property
    def is_signed(self) -> bool:
        """Whether the signatures hold. Neither a what-if nor a direct export is ever signed."""
        return self._signatures_hold() and self.of_record and not self.cover.what_if

    @property
    def open_findings(self) -> int:
        """The entries of the log that still call for work."""
        return sum(entry.is_open for entry in self.words.findings)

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

    def comment_on(self, chapter: str) -> list[Block]:
        """The commentary on a chapter, flagged if its figures have changed since."""
        if (comment := self.words.commentary.get(chapter)) is None:
            return []
        now = self.digests[chapter]
        warning = ""
        if not now.matching(comment.figures or self.stamps[_stamp(chapter, comment.text)]):
            warning = (
                "The figures have changed since this was written. Revise it, or confirm it for "
                f"the present figures, whose hash is {now.hex[:SHORT_HASH]}."
            )
        label = f"Validator's commentary: {self.cover.chapters.get(chapter, chapter).lower()}"
        return [Markdown(comment.text, label, warning)]

    def in_summary(self, chapters: set[str], *, with_review: bool) -> list[Block]:
        """The state of the review, and any words that have no other place in the notebook."""
        unplaced = [name for name in self.words.commentary if name not in chapters]
        comments = [block for name in unplaced for block in self.comment_on(name)]
        # The summary opens with the opinion, so this only says why a signature does not hold.
        state = self._state() if self.words.sign_off and not self.is_signed else ""
        if unmatched := sum(measure is None for _, measure in self.targets):
            state += f" {counted(unmatched, 'override')} could not be matched to a light."
        if with_review:
            state += self._how_to_sign()
        notes = [Text(state.strip(), note=True)] if state else []
        return [*notes, *comments, *(self._overrides() if with_review else [])]

    def about_model(self) -> list[Block]:
        """The model's identity, purpose and limitations."""
        words = self.words
        facts = {"Model ID": words.id, "Version": words.version, "Owner": words.owner}
        facts = {"Name": self.cover.model_name, **facts, "Tier": words.tier}
        texts = {"Purpose": words.purpose, "Limitations": words.limitations}
        rows: list[list[Cell]] = [[name, fact] for name, fact in facts.items() if fact]
        blocks: list[Block] = [Table("", [Column(""), Column("")], rows)]
        blocks += [Markdown(text, label) for label, text in texts.items() if text]
        if absent := [
            name[0].lower() + name[1:] for name, text in (facts | texts).items() if not text
        ]:
            blocks.append(Text(f"Not yet recorded by the validator: {', '.join(absent)}.", True))
        return blocks

    def blocks(self) -> list[Block]:
        """The findings log, the overrides, and the opinion with its signatures."""
        return [
            Heading("Findings log"),
            *self._log(),
            Heading("Overrides"),
            *(self._overrides() or [Text("The validator has overridden no light.")]),
            Heading("Opinion and sign-off"),
            Text(self._state() + self._how_to_sign()),
            *(self._signatures() if self.knows_hash else []),
            *self._last_signed(),
        ]

    def _state(self) -> str:
        if self.cover.what_if:
            return (
                "This is a what-if, so it stays a draft. The opinion, overrides, commentary and "
                "signatures of the report of record are not about it, and are left out."
            )
        opinion = self.words.opinion
        given = "The validator has not yet given an opinion."
        if opinion:
            given = (
                f"The validator's opinion is {opinion} on a scale of 1 to 4: {OPINIONS[opinion]}."
            )
        if not self.knows_hash:
            return f"{given} In a notebook, the report is a draft."
        if self.is_signed:
            return f"{given} The report is signed."
        if self._signatures_hold():
            return f"{given} This copy was exported from a notebook, so it is a draft."
        if self.words.sign_off:
            return f"{given} A signature names other content, so the report is a draft again."
        return f"{given} The report is a draft until it is signed."

    def _how_to_sign(self) -> str:
        if self.cover.what_if:
            return ""
        if not self.knows_hash:
            return " A built report gives the hash to sign, and checks the signatures."
        if self.words.opinion is None:
            return (
                " To sign it, first add the opinion to the commentary file and run again. The "
                "report then prints the hash to sign."
            )
        covers = "the figures, lights, limits, opinion, overrides, findings and commentary"
        short = self.hash_to_sign[:SHORT_HASH]
        if self.is_signed:
            return f" A signature covers {covers}, whose hash is {short}."
        return (
            f" The hash to sign is {short}. It covers {covers}. Give it as the results of each "
            "sign_off in the commentary file, and run again."
        )

    def _log(self) -> list[Block]:
        if not self.words.findings:
            return [Text("The validator has logged no finding for this period.")]
        as_of = self.cover.as_of
        rows = [findings_log.row(entry, as_of) for entry in self.words.findings]
        note = f"Due dates are held against {as_of}." if as_of else ""
        log = Table("The validator's findings", findings_log.COLUMNS, rows, note)
        return [log, *findings_log.updates(self.words.findings)]

    def _last_signed(self) -> list[Block]:
        if not (last := self.cover.last_signed) or not last.opinion:
            return []
        return [
            Text(
                f"The last signed opinion before this period is {last.opinion}: "
                f"{OPINIONS[last.opinion]}. It was given on report v{last.version} for "
                f"{last.period}, and signed by {listed(last.signers)} on {last.signed_on}."
            )
        ]

    def _overrides(self) -> list[Block]:
        rows: list[list[Cell]] = [
            [
                self._name(measure) if measure else f"{entry.metric} {entry.subject}".strip(),
                Light(measure.status) if measure and measure.status else "No such light",
                Light(entry.status) if measure else f"{STATUS_WORDS[entry.status]}, not applied",
                entry.reason,
            ]
            for entry, measure in self.targets
        ]
        lights = [Column("Computed", "light"), Column("Override", "light")]
        note = "An override stands beside the computed light, and does not change the overall one."
        columns = [Column("Figure"), *lights, Column("Reason")]
        return [Table("Lights that the validator overrode", columns, rows, note)] if rows else []

    def _name(self, measure: Measure) -> str:
        metric, *where = map(in_words, measure.key)
        return ", ".join(filter(None, [self.titles.get(measure.key, metric), *where]))

    def _signatures(self) -> list[Block]:
        rows: list[list[Cell]] = [
            [s.name, s.role or None, str(s.date), s.results, "Yes" if self._holds(s) else "No"]
            for s in self.words.sign_off
        ]
        titles = ("Signed by", "Role", "Date", "Hash signed", "Matches this report")
        return [Table("Sign-off", [Column(title) for title in titles], rows)] if rows else []

    def _signatures_hold(self) -> bool:
        return bool(self.words.sign_off) and all(map(self._holds, self.words.sign_off))

    def _holds(self, signature: Signature) -> bool:
        return self.to_sign.matching(signature.results) is not None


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
