"""What changed between two versions: their inputs, their figures and their lights."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportlib.config.kinds import KINDS
from reportlib.formats import EMPTY, STATUS_WORDS, counted
from reportlib.render.environment import environment
from reportlib.store import manifest, results_csv
from reportlib.store.manifest import Manifest, Origin
from reportlib.store.notebooks import read_notebook
from reportlib.store.results_csv import Row
from reportlib.store.versions import Version, open_intact, refuse_inside_version

Results = dict[tuple[str, ...], Row]
_COMPARED = (*results_csv.NUMBERS, "status")


@dataclass(frozen=True)
class InputChange:
    """An input that differs, as text. `kind` is a key of the manifest's `inputs`."""

    kind: str
    name: str
    before: str
    after: str


@dataclass(frozen=True)
class ResultChange:
    """A row of results.csv that differs, or that only one of the versions has."""

    before: Row | None
    after: Row | None

    @property
    def row(self) -> Row:
        """The newer row, or the only one."""
        return self.after or self.before or {}

    @property
    def name(self) -> str:
        """The metric, period, segment and subject."""
        parts = (self.row["metric"], self.period, self.row["segment"], self.row["subject"])
        return " / ".join(filter(None, parts))

    @property
    def period(self) -> str:
        """Its period, or both if it compares one with another."""
        return " to ".join(dict.fromkeys(row["period"] for row in (self.before, self.after) if row))

    @property
    def lights(self) -> tuple[str, str]:
        """The status before and after, each empty if there is none."""
        return (self.before or {}).get("status", ""), (self.after or {}).get("status", "")

    @property
    def column(self) -> str:
        """The first column of results.csv that differs: the value, if that does."""
        if not (self.before and self.after):
            return "value"
        return next(name for name in _COMPARED if self.before[name] != self.after[name])

    @property
    def shown(self) -> tuple[str, str]:
        """`column` before and after, with enough digits to tell them apart."""
        for digits in (4, 8, 17):
            before, after = (_show(row, self.column, digits) for row in (self.before, self.after))
            if before != after:
                break
        return before, after


@dataclass(frozen=True)
class Difference:
    """Two versions and what differs. `lights` are those of the `figures` whose status does."""

    before: Version
    after: Version
    inputs: list[InputChange]
    figures: list[ResultChange]
    compared: int

    @property
    def lights(self) -> list[ResultChange]:
        """The changes of status. A green light that only one version has is not news."""
        return [
            change
            for change in self.figures
            if len({*change.lights}) > 1
            and ((change.before and change.after) or {*change.lights} != {"", "green"})
        ]

    @property
    def numbers(self) -> list[ResultChange]:
        """The changes of anything but the status alone, those of figures in both versions first."""
        changes = [change for change in self.figures if change.column != "status"]
        return sorted(changes, key=lambda change: not (change.before and change.after))

    @property
    def sentence(self) -> str:
        """All of it in a line."""
        if not (self.inputs or self.figures):
            return f"No differences: the inputs and all {self.compared:,} figures are the same."
        return (
            f"{counted(len(self.inputs), 'input')}, {counted(len(self.lights), 'light')} and "
            f"{len(self.numbers):,} of {counted(self.compared, 'figure')} changed."
        )

    def write_html(self, path: Path) -> None:
        """Write a page that holds every change."""
        refuse_inside_version(path)
        page = environment().get_template("diff/diff.html.j2").render(difference=self)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")


def compare(first: Path, second: Path) -> Difference:
    """The difference between the versions in two folders."""
    before, after = open_intact(first), open_intact(second)
    old, new = (
        results_csv.read_results((version.folder / results_csv.FILE).read_bytes())
        for version in (before, after)
    )
    old = _moved_on(old, new, before.manifest, after.manifest)
    inputs = list(_changed_inputs(before, after))
    return Difference(before, after, inputs, changed_figures(old, new), len(old | new))


def changed_figures(before: Results, after: Results) -> list[ResultChange]:
    """The rows in which any number, to the last bit, or the status differs."""
    pairs = ((before.get(key), after.get(key)) for key in after | before)
    return [
        ResultChange(old, new)
        for old, new in pairs
        if not (old and new and all(old[column] == new[column] for column in _COMPARED))
    ]


def changed_samples(before: Origin, after: Origin) -> list[InputChange]:
    """The reference and periods whose rows differ."""
    old, new = (
        {s.label: f"{counted(s.rows, 'row')}, hash {s.sha256[:8]}" for s in origin.data}
        for origin in (before, after)
    )
    return _differing("data", old, new)


def _moved_on(old: Results, new: Results, before: Manifest, after: Manifest) -> Results:
    """`old`, with its own period's figures standing against those of a later report's period."""
    later = {before.summary.judged: after.summary.judged}, {before.period: after.period}
    moved: Results = {}
    for (metric, period, *rest), row in old.items():
        keys = [(metric, periods.get(period) or period, *rest) for periods in later]
        successors = [key for key in keys if key in new and key not in old]
        moved |= dict.fromkeys(successors, row)
        if not successors or (metric, period, *rest) in new:
            moved[metric, period, *rest] = row
    return moved


def _changed_inputs(before: Version, after: Version) -> Iterator[InputChange]:
    old, new = before.manifest, after.manifest
    if old.inputs == new.inputs:
        return
    details = {
        "data": changed_samples(old, new),
        "settings": _differing("settings", _settings(old), _settings(new)),
        "commentary": _differing("commentary", _flat(old.commentary), _flat(new.commentary)),
        "notebook": _changed_cells(before, after),
        "templates": _differing("templates", _templates(before), _templates(after)),
        "libraries": _differing("libraries", old.libraries, new.libraries),
    }
    for kind in new.inputs | old.inputs:
        hashes = [f"hash {about.inputs.get(kind, '')[:8]}" for about in (old, new)]
        if kind == "settings" and old.format != new.format:  # each hashes them in its own shape
            yield from details[kind]
        elif old.inputs.get(kind) != new.inputs.get(kind):
            yield from details.get(kind) or [InputChange(kind, "", *hashes)]


def _settings(origin: Origin) -> dict[str, str]:
    """The settings as text, under the keys that --set takes, with the notebook by its name."""
    model = origin.settings["model"]
    model = model | {"notebook": model["notebook"] or KINDS[model["kind"]].notebook}
    own = {"model": origin.model, "what-if": list(origin.what_if)}
    return _flat(own | model | {"report": origin.settings["report"]})


def _templates(version: Version) -> dict[str, str]:
    return {
        name.removeprefix(manifest.TEMPLATES): f"hash {sha256[:8]}"
        for name, sha256 in version.manifest.files.items()
        if name.startswith(manifest.TEMPLATES)
    }


def _changed_cells(before: Version, after: Version) -> list[InputChange]:
    old, new = (
        [cell["source"] for cell in read_notebook(version.folder / manifest.NOTEBOOK)["cells"]]
        for version in (before, after)
    )
    edits = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [
        InputChange(
            "notebook", f"cell {c + 1}", *("\n".join(x) or EMPTY for x in (old[a:b], new[c:d]))
        )
        for edit, a, b, c, d in edits
        if edit != "equal"
    ]


def _flat(tables: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in tables.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = {str(number): entry for number, entry in enumerate(value, 1)}
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value not in (None, "", []):
            is_text = isinstance(value, str)
            flat[prefix + key] = value if is_text else json.dumps(value, ensure_ascii=False)
    return flat


def _differing(kind: str, old: dict[str, str], new: dict[str, str]) -> list[InputChange]:
    return [
        InputChange(kind, name, old.get(name, EMPTY), new.get(name, EMPTY))
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def _show(row: Row | None, column: str, digits: int) -> str:
    if row is None:
        return "not there"
    if (value := row[column]) in (None, ""):
        return EMPTY
    if column == "status":
        return STATUS_WORDS[value]
    return f"{value:,.0f}" if value.is_integer() else f"{value:.{digits}g}"
