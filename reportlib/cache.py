"""Results of slow functions, kept on disk under a hash of their arguments and of the code.

The cache is on only while the environment variable `CACHE_VARIABLE` names a folder, as a run
arranges for its kernels.
"""

import hashlib
import io
import os
import pickle
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import platformdirs

from reportlib.provenance import code_digest, versions

CACHE_VARIABLE = "REPORTLIB_CACHE"
MAX_CACHE_BYTES = 500_000_000
_CHECKSUM_BYTES = 32
_ENTRY = re.compile(r"[0-9a-f]{64}(-partial-\w+)?")  # a kill may leave one half written

P = ParamSpec("P")
T = TypeVar("T")


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Memoise a pure, module-level function of this package whose result holds no rows.

    An argument with a `cache_key` is known by it; any other by its pickle.
    """

    @wraps(function)
    def through_cache(*args: P.args, **kwargs: P.kwargs) -> T:
        if not (folder := os.environ.get(CACHE_VARIABLE)):
            return function(*args, **kwargs)
        key = _key(function.__module__, function.__qualname__, args, kwargs)
        path = Path(folder, key)
        with suppress(OSError):
            stored = path.read_bytes()
            payload = stored[_CHECKSUM_BYTES:]
            if stored[:_CHECKSUM_BYTES] == _checksum(key, payload):
                return pickle.loads(payload)
        result = function(*args, **kwargs)
        payload = pickle.dumps(result)
        with suppress(OSError):  # a full or read-only disk costs time, never a report
            _write(path, _checksum(key, payload) + payload)
        return result

    return through_cache


def cache_folder() -> Path | None:
    """A run's folder: the one that `CACHE_VARIABLE` names, none if it is empty, else the user's."""
    named = os.environ.get(CACHE_VARIABLE)
    if named is None:
        return platformdirs.user_cache_path("reportlib", appauthor=False)
    return Path(named).absolute() if named else None


def trim_cache(folder: Path, max_bytes: int = MAX_CACHE_BYTES) -> None:
    """Delete the entries that were used longest ago, and nothing else that the folder may hold."""
    with suppress(OSError):  # another run is trimming it
        entries = [(path.stat(), path) for path in folder.iterdir() if _ENTRY.fullmatch(path.name)]
        entries.sort(key=lambda entry: max(entry[0].st_atime, entry[0].st_mtime), reverse=True)
        for stat, path in entries:
            max_bytes -= max(stat.st_size, 4096)
            if max_bytes < 0:
                path.unlink(missing_ok=True)


class _KeyPickler(pickle.Pickler):
    def persistent_id(self, obj: Any) -> str | None:
        return obj.cache_key if hasattr(type(obj), "cache_key") else None


def _key(*call: object) -> str:
    buffer = io.BytesIO()
    pickler = _KeyPickler(buffer)
    pickler.fast = True  # without the memo, equal arguments give equal bytes
    pickler.dump((code_digest(), versions(), call))
    return hashlib.sha256(buffer.getbuffer()).hexdigest()


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    prefix = f"{path.name}-partial-"
    with tempfile.NamedTemporaryFile(prefix=prefix, dir=path.parent, delete=False) as file:
        file.write(content)
    Path(file.name).replace(path)
