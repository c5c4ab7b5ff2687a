"""A difference as a reader would have it: whether the verdict moved, why, and in which chapters."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from reportlib.checks import SEVERITY
from reportlib.errors import InputError
from reportlib.formats import in_words, light_words, listed
from reportlib.render.environment import environment
from reportlib.results import Finding
from reportlib.store.changed_figures import ResultChange
from reportlib.store.changed_inputs import InputChange
from reportlib.store.contents import Contents, read_contents
from reportlib.store.diff import Difference
from reportlib.store.locations import relative_path
from reportlib.store.manifest import Manifest
from reportlib.store.metric_names import metric_name, subject_name
from reportlib.store.versions import Version, refuse_inside_version
from reportlib.wording import Wording

_OWN_PAGE = re.compile(rb"<title>.*/v[0-9]+ against .*/v[0-9]+</title>(?s:.*)<h1>What changed</h1>")
_STYLE = "wording and style"
_CAUSES = {"code": "software", "libraries": "software", "logo": _STYLE, "templates": _STYLE}
_MOVE_NO_LIGHT = ("commentary", _STYLE)
_MIN_SCALE = 0.1  # or a PSI that goes from 0.001 to 0.003 would be among the largest changes
_RANKS: dict[str, int] = {status or "": rank for status, rank in SEVERITY.items()}


@dataclass(frozen=True)
class FindingChange:
    """A finding whose light or override differs, or that only one of the reports has."""

    title: str
    before: Finding | None
    after: Finding | None


@dataclass(frozen=True)
class ChapterChanges:
    """A chapter's changes, the largest first. `one_sided` figures are in only one report."""

    title: str
    findings: list[FindingChange]
    figures: list[ResultChange]
    one_sided: list[ResultChange]


@dataclass(frozen=True)
class Explanation:
    """What the command prints of a `difference`, and what its page shows."""

    difference: Difference

    @cached_property
    def _contents(self) -> tuple[Contents, Contents]:
        return read_contents(self.difference.before), read_contents(self.difference.after)

    @cached_property
    def _wording(self) -> Wording:
        cover = self._contents[1].cover
        return Wording(cover.nouns if cover else {})

    @property
    def verdict(self) -> str:
        """Sentences on the overall status, and on its override, the opinion and the signature."""
        old, new = self.difference.before.manifest, self.difference.after.manifest
        before, after = (light_words(about.summary.overall) for about in (old, new))
        text = f"The verdict moved from {before} to {after}."
        if before == after:
            text = f"The verdict did not move: it is {after} in both."
        if old.what_if or new.what_if:  # which has no opinion, override or signature
            return text
        then, now = _review(old), _review(new)
        for name in then:
            if then[name] != now[name]:
                text += f" The {name} went from {then[name]} to {now[name]}."
        return text

    @cached_property
    def inputs(self) -> dict[str, list[InputChange]]:
        """The changed inputs by cause: data, settings, limits, commentary, software and so on."""
        groups: dict[str, list[InputChange]] = {}
        for change in self.difference.inputs:
            if (change.kind, change.name) != ("settings", "what-if"):  # its keys are listed too
                groups.setdefault(_cause(change), []).append(change)
        return groups

    @property
    def cause(self) -> str:
        """Sentences on which inputs are behind the changed results. It names no cause by guess."""
        named = {cause: _with_parts(cause, own) for cause, own in self.inputs.items()}
        if not self.difference.figures:
            changed = listed([*named.values()], 9)
            return f"No figure or light moved. Changed: {changed}." if changed else ""
        causes = [text for cause, text in named.items() if cause not in _MOVE_NO_LIGHT]
        others = [text for cause, text in named.items() if cause in _MOVE_NO_LIGHT]
        if not causes:
            text = (
                "No recorded input explains the changes. A cell may read a file, or draw at random."
            )
        elif len(causes) == 1 and self.difference.note:  # the data may have changed unseen
            text = f"The only change found is in {causes[0]}."
        elif len(causes) == 1:
            text = f"The cause is a change in {causes[0]}."
        else:
            text = f"Changes in {listed(causes, 9)} came together, and each may be a cause."
        if not self.difference.numbers:
            text += " The figures are the same, and only their lights differ."
        if others:
            text += f" Also changed, with no effect on the tests: {listed(others)}."
        return text

    @cached_property
    def chapters(self) -> list[ChapterChanges]:
        """The chapters with any change, under the reports' titles, that with the largest first."""
        old, new = self._contents
        by_chapter: dict[str, list[ResultChange]] = {
            name: [] for name in new.findings | old.findings
        }
        for change in sorted(self.difference.figures, key=_figure_rank, reverse=True):
            if change.row["metric"] != "overall":
                by_chapter.setdefault(change.row.get("section", ""), []).append(change)
        chapters = [
            ChapterChanges(
                (old.chapters | new.chapters).get(name) or name.capitalize() or "Figures",
                _changed_findings(old.findings.get(name, []), new.findings.get(name, [])),
                [change for change in own if change.before and change.after],
                [change for change in own if not (change.before and change.after)],
            )
            for name, own in by_chapter.items()
        ]
        changed = [each for each in chapters if each.findings or each.figures or each.one_sided]
        return sorted(changed, key=_chapter_rank, reverse=True)

    def name(self, change: ResultChange) -> str:
        """A figure's metric, segment and subject, with the labels and words of the settings."""
        labels = self.difference.after.manifest.settings["model"].get("labels", {})
        column, equals, value = change.row["segment"].partition("=")
        segment = f"{labels.get(column, in_words(column))} {value}" if equals else column
        metric = change.row["metric"]
        where = ", ".join(
            filter(None, (segment, subject_name(metric, change.row["subject"], labels)))
        )
        return self._wording.text(metric_name(metric)) + f": {where}" * bool(where)

    def write_html(self, path: Path) -> None:
        """Write a page that holds every change. It may replace only another such page."""
        refuse_inside_version(path)
        if path.exists() and not (path.is_file() and _OWN_PAGE.search(path.read_bytes())):
            raise InputError(f"{path} exists and is left as it is. Name another with --html.")

        def link(version: Version) -> str:
            return quote(relative_path(version.folder / version.main_file, path.absolute().parent))

        template = environment().get_template("diff/diff.html.j2")
        page = template.render(explanation=self, difference=self.difference, link=link)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")


def _review(about: Manifest) -> dict[str, str]:
    return {
        "override": light_words(about.summary.override) or "none",
        "opinion": str(about.commentary.get("opinion") or "none"),
        "report": "draft" if about.summary.draft else "signed",
    }


def _cause(change: InputChange) -> str:
    key = change.name.partition(".")[0] if change.kind == "settings" else ""
    if key in ("report", "title", "labels", "words"):
        return _STYLE
    return "limits" if key == "policy" else _CAUSES.get(change.kind, change.kind)


def _with_parts(cause: str, changes: list[InputChange]) -> str:
    parts = [change.name for change in changes if change.name and cause not in _MOVE_NO_LIGHT]
    return f"the {cause}" + f" ({listed(parts, 3)})" * bool(parts and cause != "software")


def _changed_findings(before: list[Finding], after: list[Finding]) -> list[FindingChange]:
    old, new = ({f.name: f for f in findings if f.status} for findings in (before, after))
    changes = [
        FindingChange((old | new)[name].title, old.get(name), new.get(name)) for name in new | old
    ]
    moved = [each for each in changes if _light(each.before) != _light(each.after)]
    return sorted(moved, key=_finding_rank, reverse=True)


def _light(finding: Finding | None) -> tuple[str | None, str | None]:
    return (finding.status, finding.override) if finding else (None, None)


def _light_change(before: str | None, after: str | None) -> tuple[int, int]:
    """The graver of two lights that differ, and how far apart they are. None counts as green."""
    ranks = _RANKS[before or "green"], _RANKS[after or "green"]
    return (max(ranks), max(ranks) - min(ranks)) if ranks[0] != ranks[1] else (0, 0)


def _finding_rank(change: FindingChange) -> tuple[tuple[int, int], bool]:
    is_required = any(each.required for each in (change.before, change.after) if each)
    return _light_change(_light(change.before)[0], _light(change.after)[0]), is_required


def _figure_rank(change: ResultChange) -> tuple[tuple[int, int], int, float]:
    """How far its light moved, how grave that is, and its change over the larger value."""
    before, after = ((row or {}).get("value") or 0 for row in (change.before, change.after))
    relative = abs(after - before) / max(abs(before), abs(after), _MIN_SCALE)
    return _light_change(*change.lights), max(_RANKS[light] for light in change.lights), relative


def _chapter_rank(chapter: ChapterChanges) -> tuple[list[Any], list[Any]]:
    """That of its first finding, and then of its first figure."""
    return [*map(_finding_rank, chapter.findings[:1])], [*map(_figure_rank, chapter.figures[:1])]
