"""What the workers and the kernels' launchers both need as processes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


@contextmanager
def quick_imports() -> Iterator[None]:
    """Import with the garbage collector off, and keep it from scanning those modules afterwards."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def stderr_tail(log: Path) -> str:
    """The last line of a process's log, which after a crash is the error, or else ""."""
    with suppress(OSError, IndexError):
        return log.read_text(encoding="utf-8", errors="replace").splitlines()[-1]
    return ""


def is_running(process: psutil.Process) -> bool:
    """Whether the process is alive. One that only waits to be reaped is not."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def kill_descendants(process: psutil.Process) -> None:
    """Kill all that a process started."""
    with suppress(psutil.Error):
        for child in process.children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def kill_tree(process: psutil.Process) -> None:
    """Kill a process and all that it started."""
    kill_descendants(process)
    with suppress(psutil.Error):
        process.kill()
