"""The private folders of a run: scratch space, and the cache of computed figures."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

from reportlib.cache import CACHE_VARIABLE

MOST_CACHE_BYTES = 500_000_000
_PREFIX = "reportlib-run-"
_LOCK = "owner.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that only this user can read. Those of killed runs are removed."""
    _remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    try:
        with FileLock(folder / _LOCK, thread_local=False):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # in use, or another user's
            if time.time() - folder.stat().st_mtime > 60:  # a new one may not be locked yet
                with FileLock(folder / _LOCK, blocking=False):
                    pass
                shutil.rmtree(folder)


def cache_folder() -> Path | None:
    """The folder that `CACHE_VARIABLE` names, or else the user's. Set but empty, it means none."""
    named = os.environ.get(CACHE_VARIABLE)
    if named is None:
        return platformdirs.user_cache_path("reportlib", appauthor=False)
    return Path(named).absolute() if named else None


def trim_cache(folder: Path, most_bytes: int = MOST_CACHE_BYTES) -> None:
    """Delete the entries that were used longest ago, and nothing else that the folder may hold."""
    with suppress(OSError):  # another run is trimming it
        entries = [
            (path.stat(), path)
            for path in folder.iterdir()
            if re.fullmatch("[0-9a-f]{64}", path.name)
        ]
        entries.sort(key=lambda entry: max(entry[0].st_atime, entry[0].st_mtime), reverse=True)
        for stat, path in entries:
            most_bytes -= max(stat.st_size, 4096)
            if most_bytes < 0:
                path.unlink(missing_ok=True)
