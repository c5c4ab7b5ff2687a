"""The validator's words set against a report's results: what still holds, and how it is shown."""

import dataclasses
import hashlib
import json
from typing import Self, TypeVar

from reportlib.config.commentary import SHORT_HASH, Commentary, LogEntry, Override, Signature
from reportlib.formats import STATUS_WORDS, counted, in_words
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

OPINIONS = {
    1: "adequate",
    2: "adequate, with minor deficiencies",
    3: "major deficiencies",
    4: "severe deficiencies",
}
# Figures are hashed to this many digits, so that another machine's last bits void no signature.
HASHED_DIGITS = 9


@dataclasses.dataclass(frozen=True)
class Review:
    """A report's commentary, matched to its figures.

    `digests` hash the figures of the summary and of each chapter with a comment. `stamps` keep, by
    the hash of each comment's text, that of the figures it first appeared with. `targets` pair
    overrides with their measures, and `titles` name the measures that stand behind findings.
    """

    words: Commentary
    cover: Cover
    digests: dict[str, str]
    stamps: dict[str, str]
    targets: list[tuple[Override, Measure | None]]
    titles: dict[tuple[str, ...], str]
    of_record: bool

    @classmethod
    def of(
        cls,
        words: Commentary,
        cover: Cover,
        measures: list[tuple[str, Measure]],
        findings: list[Finding],
        earlier: dict[str, str],
        of_record: bool,
    ) -> Self:
        """The review that matches `words` to a report's measures, given by chapter."""
        digests = {
            name: _digest([m for c, m in measures if c == name]) for name in words.commentary
        }
        verdicts = sorted(f"{finding.title}: {finding.status}" for finding in findings)
        digests["summary"] = _digest([m for _, m in measures], cover.model, verdicts)
        first_seen = {_stamp(name, c.text): digests[name] for name, c in words.commentary.items()}
        judged = [measure for _, measure in measures if measure.status]
        targets = [(override, _target(override, judged, findings)) for override in words.overrides]
        titles: dict[tuple[str, ...], str] = {f.key: f.title for f in findings if f.key}
        return cls(words, cover, digests, first_seen | earlier, targets, titles, of_record)

    @property
    def results_digest(self) -> str:
        """The hash of every figure and light, which a signature names."""
        return self.digests["summary"]

    @property
    def is_signed(self) -> bool:
        """Whether the signatures hold. Neither a what-if nor a direct export is ever signed."""
        return self._signatures_hold() and self.of_record and not self.cover.what_if

    @property
    def open_findings(self) -> int:
        """The entries of the log that still call for work."""
        return sum(map(_is_open, self.words.findings))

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
        if not _same_hash(comment.figures or self.stamps[_stamp(chapter, comment.text)], now):
            warning = (
                "The figures have changed since this was written. Revise it, or confirm it for "
                f"the present figures, whose hash is {now[:SHORT_HASH]}."
            )
        label = f"Validator's commentary: {self.cover.chapters.get(chapter, chapter).lower()}"
        return [Markdown(comment.text, label, warning)]

    def in_summary(self, chapters: set[str], *, with_review: bool) -> list[Block]:
        """The state of the review, and any words that have no other place in the notebook."""
        unplaced = [name for name in self.words.commentary if name not in chapters]
        comments = [block for name in unplaced for block in self.comment_on(name)]
        state = self._state()
        if self.words.findings:
            overdue = sum(map(self._is_overdue, self.words.findings))
            state += f" The validator's log has {counted(self.open_findings, 'open finding')}"
            state += f", {overdue} overdue." if overdue else "."
        if unmatched := sum(measure is None for _, measure in self.targets):
            state += f" {counted(unmatched, 'override')} could not be matched to a light."
        if with_review:
            state += f" {self._hash_sentence()}"
        return [Text(state), *comments, *(self._overrides() if with_review else [])]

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
            self._log(),
            Heading("Overrides"),
            *(self._overrides() or [Text("The validator has overridden no light.")]),
            Heading("Opinion and sign-off"),
            Text(f"{self._state()} {self._hash_sentence()}"),
            *self._signatures(),
        ]

    def _state(self) -> str:
        opinion = self.words.opinion
        given = "The validator has not yet given an opinion."
        if opinion:
            given = (
                f"The validator's opinion is {opinion} on a scale of 1 to 4: {OPINIONS[opinion]}."
            )
        if self.is_signed:
            return f"{given} The report is signed."
        if self.cover.what_if:
            return f"{given} This is a what-if: it stays a draft, and no opinion was given on it."
        if self._signatures_hold():
            return f"{given} This copy was exported from a notebook, so it is a draft."
        if self.words.sign_off:
            return f"{given} It was signed for other results, so the report is a draft again."
        return f"{given} The report is a draft until it is signed."

    def _hash_sentence(self) -> str:
        short = self.results_digest[:SHORT_HASH]
        return f"The hash of the results, which a signature names, is {short}."

    def _log(self) -> Block:
        if not self.words.findings:
            return Text("The validator has logged no finding for this period.")
        rows: list[list[Cell]] = [
            [
                entry.id,
                entry.text,
                entry.severity.capitalize(),
                entry.owner or None,
                entry.raised,
                str(entry.due) if entry.due else None,
                entry.state.replace("_", " ").capitalize() + ", overdue" * self._is_overdue(entry),
            ]
            for entry in self.words.findings
        ]
        titles = ("ID", "Finding", "Severity", "Owner", "Raised", "Due", "State")
        note = f"Due dates are held against {self.cover.as_of}." if self.cover.as_of else ""
        return Table("The validator's findings", [Column(title) for title in titles], rows, note)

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
        titles = ("Signed by", "Role", "Date", "Hash signed", "Matches these results")
        return [Table("Sign-off", [Column(title) for title in titles], rows)] if rows else []

    def _signatures_hold(self) -> bool:
        return bool(self.words.sign_off) and all(map(self._holds, self.words.sign_off))

    def _holds(self, signature: Signature) -> bool:
        return _same_hash(signature.results, self.results_digest)

    def _is_overdue(self, entry: LogEntry) -> bool:
        return _is_open(entry) and entry.due is not None and str(entry.due) < self.cover.as_of


def _is_open(entry: LogEntry) -> bool:
    return entry.state in ("open", "in_progress")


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


def _digest(measures: list[Measure], *context: object) -> str:
    rows = [
        [
            f"{field:z.{HASHED_DIGITS}g}" if isinstance(field, float) else str(field)
            for field in (*m.key, m.value, m.lower, m.upper, m.p_value, m.n, m.events, m.status)
        ]
        for m in measures
    ]
    return hashlib.sha256(json.dumps([sorted(rows), context]).encode()).hexdigest()


def _stamp(chapter: str, text: str) -> str:
    return hashlib.sha256(f"{chapter} {text}".encode()).hexdigest()


def _same_hash(given: str, digest: str) -> bool:
    return len(given) >= SHORT_HASH and digest.startswith(given.lower())
