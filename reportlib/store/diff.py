"""What changed between two versions: their inputs, their figures and their lights."""

from dataclasses import dataclass
from pathlib import Path

from reportlib.formats import counted
from reportlib.store.changed_figures import (
    ResultChange,
    align_periods,
    changed_figures,
    only_counts_differ,
)
from reportlib.store.changed_inputs import InputChange, archived_model, changed_inputs, same_columns
from reportlib.store.versions import Version, open_intact


@dataclass(frozen=True)
class Difference:
    """Two versions and what differs. `lights` are those of the `figures` whose status does.

    Unless they read the `same_columns`, their data can be compared only by its number of rows.
    """

    before: Version
    after: Version
    inputs: list[InputChange]
    figures: list[ResultChange]
    compared: int
    same_columns: bool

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

    @property
    def note(self) -> str:
        """What could not be compared, if anything."""
        if not self.same_columns:
            why = "The settings read different columns"
        elif self.before.manifest.format != self.after.manifest.format:
            why = "The versions are of different formats"
        else:
            return ""
        return f"{why}, so the data is compared by row counts alone."


def compare(first: Path, second: Path) -> Difference:
    """The difference between the versions in two folders."""
    before, after = open_intact(first), open_intact(second)
    new = after.results()
    old = align_periods(before.results(), new, before.manifest, after.manifest)
    alike = same_columns(archived_model(before.manifest), archived_model(after.manifest))
    same_format = before.manifest.format == after.manifest.format  # which hash rows alike
    inputs = list(changed_inputs(before, after, by_hash=alike and same_format))
    figures = [change for change in changed_figures(old, new) if not only_counts_differ(change)]
    return Difference(before, after, inputs, figures, len(old | new), alike)
