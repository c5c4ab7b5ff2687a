"""Helper processes that talk over their standard streams, and end when their parent does.

They start as `python -m`, so a script needs no `__main__` guard. The end of a helper's input means
that its parent has gone, however that happened.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO

import psutil


def spawn(module: str, *arguments: str, log: IO[bytes] | None = None) -> subprocess.Popen[bytes]:
    """Run `module` with this interpreter and its import path, out of reach of Ctrl-C."""
    environment = {
        "OPENBLAS_NUM_THREADS": "1",
        **os.environ,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
    }
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=environment,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def take_streams() -> tuple[BinaryIO, BinaryIO]:
    """The pipes from and to the parent, moved to where no stray `print` or `input` meets them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, replies


@contextmanager
def quick_imports(without: Iterable[str] = ()) -> Iterator[None]:
    """Import with the garbage collector off, and slow optional packages hidden for the while."""
    hidden = [name for name in without if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
        gc.freeze()
        gc.enable()


def is_running(process: psutil.Process) -> bool:
    """Whether the process is alive. One that only waits to be reaped is not."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def kill_tree(process: psutil.Process) -> None:
    """Kill a process and all that it started."""
    family = []
    with suppress(psutil.Error):
        family = process.children(recursive=True)
    for member in [*family, process]:
        with suppress(psutil.Error):
            member.kill()
