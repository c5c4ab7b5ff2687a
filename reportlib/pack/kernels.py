"""A fresh kernel for each report, from a launcher that was started ahead of time."""

import json
import os
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from reportlib.errors import ReportError
from reportlib.pack.launcher import CONNECTION_FILE
from reportlib.pack.processes import is_running, kill_tree, spawn

PORTABLE_VARIABLE = "REPORTLIB_PORTABLE"
START_SECONDS = 300
_LONGEST_SOCKET_FOLDER = 70  # bytes: a socket's whole path may have about 100


@dataclass(frozen=True)
class Kernel:
    """A kernel that is listening."""

    process: psutil.Process
    connection_file: Path


class Kernels:
    """Starts kernels one after another. `PORTABLE_VARIABLE` makes it work as on Windows."""

    def __init__(self) -> None:
        portable = bool(os.environ.get(PORTABLE_VARIABLE))
        self._forks = not portable and sys.platform == "linux" and hasattr(os, "fork")
        self._has_sockets = not portable and os.name == "posix" and hasattr(socket, "AF_UNIX")
        self._start_launcher()

    @contextmanager
    def started(
        self, folder: Path, spooled: Path, cwd: Path, environment: dict[str, str]
    ) -> Iterator[Kernel]:
        """A kernel that holds the `spooled` portfolio. `folder` must be private to the user."""
        with ExitStack() as stack:
            sockets = str(folder) if self._has_sockets else ""
            if len(os.fsencode(sockets)) > _LONGEST_SOCKET_FOLDER:
                sockets = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
            paths = {"folder": folder, "spooled": spooled, "cwd": cwd, "sockets": sockets}
            request = {name: str(path) for name, path in paths.items()}
            process = self._launch(request | {"environment": environment})
            stack.callback(self._end, process)
            kernel = Kernel(process, folder / CONNECTION_FILE)
            deadline = time.monotonic() + START_SECONDS
            while not kernel.connection_file.exists():
                if not is_running(process) or time.monotonic() > deadline:
                    raise ReportError("The kernel did not start.")
                time.sleep(0.005)
            yield kernel

    def close(self) -> None:
        """End the launcher, and any kernel."""
        with suppress(psutil.Error):
            if self._launcher.poll() is None:
                for kernel in psutil.Process(self._launcher.pid).children():
                    kill_tree(kernel)
        self._launcher.kill()
        self._launcher.wait()

    def _start_launcher(self) -> None:
        self._launcher = spawn("reportlib.pack.launcher", "fork" if self._forks else "once")

    def _launch(self, request: dict[str, object]) -> psutil.Process:
        if self._launcher.poll() is not None:
            self._start_launcher()
        assert self._launcher.stdin and self._launcher.stdout
        try:
            self._launcher.stdin.write(json.dumps(request).encode() + b"\n")
            self._launcher.stdin.flush()
            return psutil.Process(int(self._launcher.stdout.readline()))
        except (OSError, ValueError, psutil.Error):
            raise ReportError("The kernel did not start.") from None

    def _end(self, process: psutil.Process) -> None:
        kill_tree(process)
        if not self._forks:
            self.close()
            self._start_launcher()
        while is_running(process):  # or it could take the next request for itself
            time.sleep(0.002)
