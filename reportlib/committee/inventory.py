"""Which report stands for each model in a folder of outputs, and whether it can be relied on."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from reportlib.checks import SEVERITY
from reportlib.config.base import validated
from reportlib.config.commentary import OPINION_LIGHTS, Commentary, LogEntry
from reportlib.errors import InputError
from reportlib.formats import counted, light_words
from reportlib.periods import add_months
from reportlib.results import EarlierReport, Light
from reportlib.store.contents import Contents, read_contents
from reportlib.store.history import recall
from reportlib.store.locations import models_beside
from reportlib.store.manifest import Manifest
from reportlib.store.standing import LAST_RUN, Standing, read_last_run, standings
from reportlib.store.versions import Version, in_time_order, read_outputs, version_folders

RECENT_MONTHS = 3
_LONGER_TEXTS = {"commentary", "purpose", "limitations"}  # format 1 allowed more in them
NO_REPORT, NOT_RECENT, OUT_OF_DATE = "No report", "No recent report", "Out of date"


@dataclass(frozen=True)
class Entry:
    """A model with the report that stands for it, and the records before that.

    `lapse` says why the report is not current, if it is not, and `remarks` are sentences that its
    reader must know. A damaged report has empty `contents`.
    """

    manifest: Manifest
    contents: Contents
    previous: EarlierReport | None
    last_signed: EarlierReport | None
    lapse: str = ""
    remarks: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        """The model's title."""
        return self.manifest.summary.title

    @cached_property
    def commentary(self) -> Commentary:
        """What the validator had recorded when the report was built, but for the longer texts."""
        about = self.manifest
        used = {key: about.commentary[key] for key in about.commentary.keys() - _LONGER_TEXTS}
        return validated(Commentary, used, f"{about.model}/{about.period}/v{about.version}")

    @property
    def light(self) -> Light:
        """The report's overall status, beside any override of it."""
        return Light(self.manifest.summary.overall, override=self.manifest.summary.override)

    @property
    def is_signed(self) -> bool:
        """Whether the report is signed."""
        return not self.manifest.summary.draft

    @property
    def severity(self) -> int:
        """That of its report. A grave opinion that was signed holds until another is."""
        last = None if self.is_signed or not self.last_signed else self.last_signed.opinion
        return max(self.manifest.severity, SEVERITY[OPINION_LIGHTS.get(last)])


@dataclass(frozen=True)
class Inventory:
    """Every model on the day `as_of`, the worst first. `unreported` gives a reason by name."""

    as_of: date
    months: int
    entries: list[Entry]
    unreported: dict[str, str]

    def __len__(self) -> int:
        return len(self.entries) + len(self.unreported)

    @property
    def current(self) -> list[Entry]:
        """The models whose report can be relied on."""
        return [entry for entry in self.entries if not entry.lapse]

    @property
    def open_findings(self) -> list[tuple[Entry, LogEntry]]:
        """The logged findings that still call for work, each with its model."""
        return [
            (e, logged) for e in self.entries for logged in e.commentary.findings if logged.is_open
        ]

    def name(self, entry: Entry) -> str:
        """A model's title, with its name if another has the same."""
        is_shared = sum(other.title == entry.title for other in self.entries) > 1
        return f"{entry.title} ({entry.manifest.model})" if is_shared else entry.title


def open_inventory(
    outputs: str | Path = "outputs", as_of: str | date = "", months: int = RECENT_MONTHS
) -> Inventory:
    """Read the latest report of every model in a folder of outputs.

    Parameters
    ----------
    outputs
        The folder, or an unpacked bundle.
    as_of
        The paper's date. Reports for later periods are left out. By default it is the last day of
        the latest period that has a report, or today if that is earlier.
    months
        A report is recent if its period ended less than so long before `as_of`. One for a yearly
        period has at least twelve.
    """
    out, asked = Path(outputs).absolute(), check_arguments(Path(outputs), as_of, months)
    versions, unread = read_outputs(out)
    unread = {folder for folder in unread if folder.parents[2] == out}
    names = {folder.parents[1].name for folder in unread} | {v.manifest.model for v in versions}
    names |= {path.parent.name for path in out.glob(f"*/{LAST_RUN}")}
    one_of_each = {version.manifest.model: version for version in versions}
    names |= {name for version in one_of_each.values() for name in models_beside(version)}
    ends = [v.manifest.period_end for v in versions if not v.manifest.what_if]
    day = asked or min(date.fromisoformat(max(ends, default="") or "9999-12-31"), date.today())

    entries, unreported = [], {}
    for name in sorted(names):
        own = [version for version in versions if version.manifest.model == name]
        damaged = [folder for folder in unread if folder.parents[1].name == name]
        known = [v for v in own if not asked or v.manifest.period_end <= str(asked)]
        if records := [each for each in standings(known) if each.place == "current"]:
            record = max(records, key=lambda each: in_time_order(each.version))
            entries.append(_entry(record, own, damaged, day, months))
        else:
            unreported[name] = _why_unreported(out / name, own, damaged)
    entries.sort(key=lambda e: (bool(e.lapse), -e.severity, e.commentary.tier or "~", e.title))
    return Inventory(day, months, entries, unreported)


def check_arguments(outputs: Path, as_of: str | date, months: int) -> date | None:
    """`as_of` as a date, if it is given and the other arguments of `open_inventory` are sound."""
    if not (folders := version_folders(outputs.absolute())):
        raise InputError(f"There is no report in {outputs}. Name a folder of outputs.")
    if not any(folder.parents[2] == outputs.absolute() for folder in folders):
        raise InputError(f"{outputs} holds only one model's reports. Name the folder of outputs.")
    if not 1 <= months <= 120:
        raise InputError(f"months must be from 1 to 120, but is {months}.")
    try:
        return date.fromisoformat(str(as_of)) if as_of else None
    except ValueError:
        raise InputError(f"{as_of!r} is no date. Write it as 2025-12-31.") from None


def _entry(
    record: Standing, versions: list[Version], unread: list[Path], day: date, months: int
) -> Entry:
    """The entry of a model whose latest period has this `record`."""
    shown, remarks = _record_or_draft(record)
    about, faults = shown.version.manifest, shown.version.faults(added=False)
    doubts = [*filter(None, [record.last_run.sentence]), *shown.outdated]
    if faults:
        doubts.append(f"Report v{about.version} is damaged: {' '.join(faults)}")
    # A period with no version that can be read may be later than any other.
    periods = {v.folder.parent.name for v in versions if not v.manifest.what_if}
    if unknown := sorted({folder.parent.name for folder in unread} - periods):
        doubts.append(f"The report for {', '.join(unknown)} cannot be read.")
    age = _too_old(about, day, months)
    return Entry(
        about,
        Contents(None, {}, "") if faults else read_contents(shown.version),
        *recall(about, versions, about.summary.headline.metric),
        lapse=NOT_RECENT if age else OUT_OF_DATE if doubts else "",
        remarks=[*age, *doubts, *remarks],
    )


def _record_or_draft(record: Standing) -> tuple[Standing, list[str]]:
    """The record, or its newer draft if worse or alone up to date, with a word on the other."""
    if not (draft := record.newer_draft):
        return record, []
    signed, newer = record.version.manifest, draft.version.manifest
    if newer.severity > signed.severity or (record.outdated and not draft.outdated):
        word = light_words(signed.summary.overall, signed.summary.override)
        return draft, [f"This draft is newer than the signed v{signed.version}, which was {word}."]
    word = light_words(newer.summary.overall, newer.summary.override)
    return record, [f"There is a newer draft, v{newer.version}, which is {word}."]


def _too_old(about: Manifest, day: date, months: int) -> list[str]:
    """A sentence if it is not recent. Periods with no calendar go by the cut-off, or the build."""
    months = max(months, 12) if about.period_kind == "year" else months
    since = about.period_end or about.settings["model"].get("outcomes_as_of") or about.created[:10]
    if day < add_months(date.fromisoformat(since), months):
        return []
    return [
        f"Its latest report dates from {since}, {counted(months, 'month')} or more before {day}."
    ]


def _why_unreported(folder: Path, versions: list[Version], unread: list[Path]) -> str:
    if stopped := read_last_run(folder).sentence:
        return stopped
    if unread:
        return "Its reports cannot be read."
    if any(not version.manifest.what_if for version in versions):
        return "Its reports are all for later periods."
    return "It has only what-ifs." if versions else "This folder holds no report of it."
