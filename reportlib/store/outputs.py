"""Writing to a folder of outputs, which several runs may do at once and any of them may die in."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from reportlib.config import Setup
from reportlib.errors import InputError
from reportlib.store import index, locations, manifest
from reportlib.store.manifest import Manifest, Origin, Summary, seal, sha256
from reportlib.store.notebooks import content_digest
from reportlib.store.standing import LAST_RUN, LastRun, read_last_run
from reportlib.store.versions import (
    CURRENT,
    Version,
    in_run_order,
    latest,
    number_of,
    period_folder,
    read_versions,
    refuse_inside_version,
    version_folders,
)

LOCK = ".lock"
STAGING = ".staging"
FAILED = "_failed"


class NumberTakenError(Exception):
    """A report prints a version number that another run has published meanwhile."""


class Outputs:
    """A folder of outputs. All writing is done under one lock, in `STAGING`, and then renamed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()

    def versions(self, origin: Origin) -> list[Version]:
        """The versions of a model and period, in order."""
        return read_versions(version_folders(self._period_folder(origin)))

    def same(self, origin: Origin) -> Version | None:
        """The version that was built from these very inputs, if it is still whole."""
        alike = [v for v in self.versions(origin) if v.manifest.inputs == origin.inputs]
        return next((v for v in reversed(alike) if not v.faults(added=False)), None)

    def next_number(self, origin: Origin) -> int:
        """The number that the period's next version will have."""
        return 1 + max(map(number_of, self._period_folder(origin).glob("v*")), default=0)

    def check_writable(self) -> None:
        """Refuse before any work is done, if it could not be published."""
        refuse_inside_version(self.folder / LOCK)
        if self._has_foreign_index():
            raise InputError(
                f"{self.folder / index.FILE} is no index of reports, and is left as it is. Name "
                "another folder with --out."
            )
        try:
            with self._staging():
                pass
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.folder}: {error.strerror}. Name another folder with --out."
            ) from None

    def publish(
        self,
        origin: Origin,
        summary: Summary,
        files: dict[str, bytes],
        source: Setup,
        *,
        number: int,
        displaces: bool,
    ) -> tuple[Version, bool]:
        """The version of `origin`, and whether it is new: another run may have been quicker.

        `source` are the settings with their real paths, which only a private note keeps. Unless
        the version `displaces` the period's latest one, that stays the latest.
        """
        folder = self._period_folder(origin)
        with self._staging() as staging:
            if version := self.same(origin):
                return version, False
            if number != self.next_number(origin):
                raise NumberTakenError
            about = Manifest(
                **dict(origin),
                version=number,
                created=datetime.now(UTC).isoformat(timespec="seconds"),
                summary=summary,
                files={name: sha256(content) for name, content in files.items()},
                notebook_content=content_digest(files[manifest.NOTEBOOK]),
            )
            for name, content in (files | {manifest.FILE: seal(about)}).items():
                _write(staging / "version" / name, content)
            version = Version(folder / f"v{number}", about)
            folder.mkdir(parents=True, exist_ok=True)
            if not about.what_if:
                others = in_run_order(self.versions(about))
                _write_order([*others, version] if displaces else [version, *others], staging)
            (staging / "version").rename(version.folder)
        locations.remember(version, source)
        return version, True

    def make_latest(self, version: Version) -> None:
        """Note that a run went back to a plain version. Nothing is written if it is the latest."""
        if version.manifest.what_if or latest(self.versions(version.manifest)) == version:
            return
        with self._staging() as staging:
            others = [v for v in in_run_order(self.versions(version.manifest)) if v != version]
            _write_order([*others, version], staging)

    def note_run(self, model: str, run: LastRun) -> None:
        """Keep what a run found, if that is news and the folder holds any report."""
        if run != read_last_run(self.folder / model) and version_folders(self.folder):
            with self._staging() as staging:
                (self.folder / model).mkdir(exist_ok=True)
                _replace(self.folder / model / LAST_RUN, run.model_dump_json().encode(), staging)

    def note_refusal(self, model: str) -> None:
        """Keep that a model's run was refused, beside what the run before it found."""
        changed = read_last_run(self.folder / model).changed
        self.note_run(model, LastRun(stopped="refused", changed=changed))

    def keep_failure(self, origin: Origin, notebook: bytes) -> Path | None:
        """Keep the notebook of a failed report for its owner alone: a traceback may show rows."""
        path = self._failure(origin)
        with suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            path.touch(mode=0o600)
            path.write_bytes(notebook)
            return path
        self.forget_failure(origin)  # half a notebook is of no use
        return None

    def forget_failure(self, origin: Origin) -> None:
        """Remove the notebook of a failure, if one was kept."""
        with suppress(OSError):
            self._failure(origin).unlink()
            (self.folder / FAILED).rmdir()

    def refresh_index(self) -> None:
        """Write the index if it is missing or stale, and clear up after a run that was killed."""
        path = self.folder / index.FILE
        if not (index.is_index(path) or version_folders(self.folder)):
            return
        is_fresh = path.is_file() and path.read_bytes() == index.index_of(self.folder)
        if is_fresh and not (self.folder / STAGING).exists():
            return
        with self._staging() as staging:
            if not is_fresh:  # drawn again, with whatever was published during the wait
                _replace(path, index.index_of(self.folder), staging)

    def _has_foreign_index(self) -> bool:
        path = self.folder / index.FILE
        return path.exists() and not (index.is_index(path) or version_folders(self.folder))

    def _period_folder(self, origin: Origin) -> Path:
        return period_folder(self.folder, origin.model, origin.period)

    def _failure(self, origin: Origin) -> Path:
        return self.folder / FAILED / f"{origin.model}-{self._period_folder(origin).name}.ipynb"

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        """An empty folder, under the lock. Whatever is found there is a dead run's."""
        staging = self.folder / STAGING
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / LOCK):
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            try:
                yield staging
            finally:
                shutil.rmtree(staging, ignore_errors=True)


def _write_order(versions: list[Version], staging: Path) -> None:
    """Keep the order of a period's versions for `in_run_order`, unless it is by number."""
    path, numbers = versions[0].folder.with_name(CURRENT), [v.manifest.version for v in versions]
    if numbers == sorted(numbers):
        path.unlink(missing_ok=True)
    else:
        _replace(path, "\n".join(f"v{number}" for number in numbers).encode(), staging)


def _write(path: Path, content: bytes) -> None:
    """Through to the disk, so that a rename after it cannot outlast the content in a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _replace(path: Path, content: bytes, staging: Path) -> None:
    _write(staging / path.name, content)
    (staging / path.name).replace(path)
