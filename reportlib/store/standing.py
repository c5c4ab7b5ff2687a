"""How a version stands today, by its neighbours and by what the model's last run found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from reportlib.formats import STATUS_WORDS, listed
from reportlib.store.manifest import Origin, digest
from reportlib.store.versions import (
    Version,
    current,
    latest,
    number_of,
    read_versions,
    version_folders,
)

LAST_RUN = ".last-run.json"
OUTDATED = "outdated"


class LastRun(BaseModel):
    """What a model's last plain run found. It is kept in the model's folder, and quotes no data.

    `changed` names the inputs that are no longer those of a version, under its `inputs_key`.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    stopped: Literal["", "refused", "failed"] = ""
    changed: dict[str, list[str]] = {}

    @property
    def sentence(self) -> str:
        """Why the model may lack its latest report, if it may."""
        words = {"refused": "The last run was refused.", "failed": "The last run failed."}
        return words.get(self.stopped, "")


@dataclass(frozen=True)
class Standing:
    """A version's place in its period. Only a current one has a `newer_draft` and a `last_run`.

    `outdated` are sentences that say why its status can no longer be relied on.
    """

    version: Version
    place: Literal["current", "newer draft", "superseded", "what-if", "copy"]
    newer_draft: "Standing | None" = None
    outdated: list[str] = field(default_factory=list)
    last_run: LastRun = field(default_factory=LastRun)

    @property
    def status(self) -> str:
        """The overall status, or `OUTDATED`."""
        return OUTDATED if self.outdated else self.version.manifest.summary.overall

    @property
    def remarks(self) -> list[str]:
        """What a reader of the version must know, as sentences."""
        if not self.newer_draft:
            return self.outdated
        draft = self.newer_draft.version.manifest
        status = "out of date" if self.newer_draft.outdated else STATUS_WORDS[draft.summary.overall]
        return [*self.outdated, f"A newer draft differs: v{draft.version}, {status}."]


def inputs_key(origin: Origin) -> str:
    """The hash of the user's inputs, which a version shares with a rerun of it."""
    return digest([origin.inputs[name] for name in ("data", "settings", "commentary", "notebook")])


def read_last_run(model_folder: Path) -> LastRun:
    """What the last run found, which is nothing if it left no file."""
    try:
        return LastRun.model_validate_json((model_folder / LAST_RUN).read_bytes())
    except (OSError, ValidationError):
        return LastRun()


def standings(versions: Sequence[Version]) -> list[Standing]:
    """How each stands among all the versions of its period, whether or not they are given."""
    known = {version.folder: version for version in versions}
    found: dict[Path, Standing] = {}
    for period in {version.folder.parent for version in versions if version.is_in_outputs}:
        folders = version_folders(period)
        others = {v.folder: v for v in read_versions([f for f in folders if f not in known])}
        own = [v for f in folders if (v := known.get(f) or others.get(f)) and v.is_in_outputs]
        unread = {*folders} - {version.folder for version in own}
        last_run = read_last_run(period.parent)
        found |= {each.version.folder: each for each in _of_period(own, unread, last_run)}
    return [
        found.get(v.folder) or Standing(v, "what-if" if v.manifest.what_if else "copy")
        for v in versions
    ]


def _of_period(versions: list[Version], unread: set[Path], last_run: LastRun) -> list[Standing]:
    """The standing of a period's plain versions."""
    record, newest = current(versions), latest(versions)
    if record is None:
        return []

    def outdated(version: Version) -> list[str]:
        changed = last_run.changed.get(inputs_key(version.manifest))
        reasons = [f"Changed since: {listed(changed)}."] if changed else []
        if any(number_of(folder) > version.manifest.version for folder in unread):
            reasons.append("A later version cannot be read.")
        return reasons

    found = {v.folder: Standing(v, "superseded") for v in versions if not v.manifest.what_if}
    draft = None
    if newest and newest is not record:
        found[newest.folder] = draft = Standing(newest, "newer draft", None, outdated(newest))
    found[record.folder] = Standing(record, "current", draft, outdated(record), last_run)
    return list(found.values())
