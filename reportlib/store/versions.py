"""Published versions, as they are found on disk: outputs/<model>/<period>/v<number>."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from reportlib.errors import InputError
from reportlib.store import manifest, results_csv
from reportlib.store.manifest import DamagedError, Manifest, read_manifest, sha256
from reportlib.store.notebooks import content_digest

CURRENT = ".current"
_NUMBERED = re.compile(r"v([1-9][0-9]*)")
_UNFIT = re.compile(r'[\\/:*?"<>|%\x00-\x1f]|^\.|[. ]$')
_FIRST_CHOICE = ("report.html", "report.pdf", "report.docx", "report.xlsx", "results.csv")
_CHECKPOINT = ".ipynb_checkpoints/report-checkpoint.ipynb"
# What Jupyter, Office and file managers put beside a file that is only looked at.
_LEFT_BY_VIEWERS = re.compile(
    r"(.*/)?(\.ipynb_checkpoints/[^/]*-checkpoint\.\w+|~\$[^/]*|\.~lock\.[^/]*#"
    r"|\.DS_Store|Thumbs\.db|desktop\.ini)"
)


@dataclass(frozen=True)
class Version:
    """A version's folder, wherever it now is, and its manifest."""

    folder: Path
    manifest: Manifest

    @property
    def subpath(self) -> str:
        """Its path within a folder of outputs: model/period/v1."""
        about = self.manifest
        return (period_folder(Path(), about.model, about.period) / f"v{about.version}").as_posix()

    @property
    def main_file(self) -> str:
        """The name of the file that a link to the version opens."""
        return next(name for name in _FIRST_CHOICE if name in self.manifest.files)

    @property
    def is_in_outputs(self) -> bool:
        """Whether it lies in a folder of outputs, and is no copy that was taken out of one."""
        return self.folder.as_posix().endswith(f"/{self.subpath}")

    def results(self) -> results_csv.Results:
        """The rows of its results.csv."""
        return results_csv.read_results((self.folder / results_csv.FILE).read_bytes())

    def faults(self, *, added: bool = True) -> list[str]:
        """A sentence for each file that was changed or removed, or else `added`."""
        found = {
            path.relative_to(self.folder).as_posix(): path
            for path in self.folder.rglob("*")
            if not path.is_dir()
        }
        faults = []
        for name in self.manifest.files:
            if name not in found or not found[name].is_file():
                faults.append(f"{name} is missing.")
            elif self.published(name) is None:
                faults.append(f"{name} was changed.")
        extra = found.keys() - self.manifest.files.keys() - {manifest.FILE} if added else ()
        unknown = sorted(name for name in extra if not _LEFT_BY_VIEWERS.fullmatch(name))
        return faults + [f"{name} was added." for name in unknown]

    def published(self, name: str) -> bytes | None:
        """The content of one of its files, or None if that was changed.

        A notebook that Jupyter has only saved again is unchanged. Its checkpoint then stands for
        it, if that has the very bytes that were published.
        """
        content, expected = (self.folder / name).read_bytes(), self.manifest.files[name]
        if sha256(content) == expected:
            return content
        if name != manifest.NOTEBOOK or not (cells := content_digest(content)):
            return None
        with suppress(OSError):
            original = (self.folder / _CHECKPOINT).read_bytes()
            if sha256(original) == expected and content_digest(original) == cells:
                return original
        return content if cells == self.manifest.notebook_content else None


def open_version(folder: Path) -> Version:
    """The version in `folder`. A DamagedError if its manifest is not as it was written."""
    if not is_version(folder):
        inside = [version.as_posix() for version in version_folders(folder)[-1:]]
        example = inside[0] if inside else "outputs/MODEL/PERIOD/v1"
        raise InputError(f"{folder} is not a report's folder. Name one such as {example}.")
    return Version(folder.absolute(), read_manifest(folder))


def open_intact(folder: Path) -> Version:
    """The version in `folder`, whose own files must all be as they were published."""
    try:
        version = open_version(folder)
        if faults := version.faults(added=False):
            raise DamagedError(*faults)
    except DamagedError as error:
        raise DamagedError(
            f"{folder} is damaged. {' '.join(error.args)} Restore it from a copy."
        ) from None
    return version


def faults_of(folder: Path) -> list[str]:
    """A sentence for each way in which the version in `folder` is not as it was published."""
    try:
        return open_version(folder).faults()
    except DamagedError as error:
        return list(error.args)


def is_version(folder: Path) -> bool:
    """Whether `folder` holds a version, or what is left of one."""
    return any((folder / n).exists() for n in (manifest.FILE, manifest.NOTEBOOK, results_csv.FILE))


def refuse_inside_version(path: Path) -> None:
    """For a path that is about to be written."""
    for folder in path.resolve().parents:
        if number_of(folder) and (folder / manifest.FILE).exists():
            raise InputError(f"{path} is inside a version, which is never changed. Name another.")


def version_folders(folder: Path) -> list[Path]:
    """The versions below a folder of outputs, a model's or a period's."""
    found = [path for depth in ("", "*/", "*/*/") for path in folder.glob(f"{depth}v[0-9]*")]
    numbered = [(path.parent, n) for path in found if (n := number_of(path)) and is_version(path)]
    return [parent / f"v{number}" for parent, number in sorted(numbered)]


def number_of(folder: Path) -> int:
    """The number in a version's name, or 0 for any other name."""
    return int(found[1]) if (found := _NUMBERED.fullmatch(folder.name)) else 0


def period_folder(out: Path, model: str, period: str) -> Path:
    """Where a period's versions are. What a folder's name cannot hold is written as in a URL."""
    return out / model / _UNFIT.sub(lambda unfit: quote(unfit[0], "").replace(".", "%2E"), period)


def read_versions(folders: Sequence[Path]) -> list[Version]:
    """The versions among `folders` whose manifests can be trusted."""
    versions = []
    for folder in folders:
        with suppress(InputError):
            versions.append(Version(folder, read_manifest(folder)))
    return versions


def read_outputs(out: Path) -> tuple[list[Version], set[Path]]:
    """The versions in a folder of outputs, and the folders of those unreadable or misplaced."""
    folders = version_folders(out)
    versions = [v for v in read_versions(folders) if v.folder == out / v.subpath]
    return versions, {*folders} - {version.folder for version in versions}


def in_time_order(version: Version) -> tuple[str, str, int, int]:
    """A key that sorts versions by model, period and number."""
    about = version.manifest
    return about.model, about.period_end, about.period_position, about.version


def in_run_order(versions: Sequence[Version]) -> list[Version]:
    """A period's plain versions, ending with the one that the last run built or found.

    That is by number, unless the file `CURRENT` lists them in another order.
    """
    plain = [version for version in versions if not version.manifest.what_if]
    names: list[str] = []
    with suppress(OSError, IndexError):
        names = (plain[0].folder.parent / CURRENT).read_text("utf-8", errors="replace").split()
    places = {name: place for place, name in enumerate(names)}
    return sorted(plain, key=lambda version: places.get(version.folder.name, -1))


def latest(versions: Sequence[Version]) -> Version | None:
    """The one of a period's versions that the last plain run built or found."""
    return next(reversed(in_run_order(versions)), None)


def current(versions: Sequence[Version]) -> Version | None:
    """The record of a period: the latest signed version, and without any the latest draft."""
    return latest([v for v in versions if not v.manifest.summary.draft] or versions)


def currents(versions: Sequence[Version]) -> list[Version]:
    """The `current` version of every period."""
    periods: dict[Path, list[Version]] = {}
    for version in versions:
        periods.setdefault(version.folder.parent, []).append(version)
    return [standing for own in periods.values() if (standing := current(own))]
