"""Helper processes that talk over their standard streams, and end when their parent does.

They start as `python -m`, so a script needs no `__main__` guard. The end of a helper's input means
that its parent has gone, however that happened.
"""

import gc
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil


class Helper:
    """`module`, run with this interpreter and its import path, out of reach of Ctrl-C.

    What it prints goes to a file in `scratch`.
    """

    def __init__(self, scratch: Path, module: str, *arguments: str) -> None:
        # Jupyter's own variables would tie a kernel to the notebook that called `run`.
        inherited = {name: text for name, text in os.environ.items() if not name.startswith("JPY_")}
        environment = {
            "OPENBLAS_NUM_THREADS": "1",
            **inherited,
            "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
        }
        handle, name = tempfile.mkstemp(suffix=".log", dir=scratch)
        self._log = Path(name)
        with os.fdopen(handle, "wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        assert self._process.stdin and self._process.stdout
        self._requests, self.replies = self._process.stdin, self._process.stdout

    @property
    def has_ended(self) -> bool:
        """Whether the process is gone."""
        return self._process.poll() is not None

    def send(self, request: bytes) -> None:
        """Write to its input."""
        self._requests.write(request)
        self._requests.flush()

    def last_words(self) -> str:
        """The last line that it printed, which after a crash is the error."""
        with suppress(OSError, IndexError):
            return self._log.read_text(encoding="utf-8", errors="replace").splitlines()[-1]
        return ""

    def end(self, grace: float = 0) -> None:
        """Kill it and its children, unless it ends within `grace` seconds."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        if not self.has_ended:
            with suppress(psutil.Error):
                kill_tree(psutil.Process(self._process.pid))
            self._process.wait()
        for pipe in (self._requests, self.replies):
            with suppress(OSError):
                pipe.close()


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
