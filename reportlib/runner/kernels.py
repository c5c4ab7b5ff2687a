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
from reportlib.runner.launcher import CONNECTION_FILE
from reportlib.runner.processes import Helper, is_running, kill_tree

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

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._kernel: psutil.Process | None = None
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
            stack.callback(self._make_ready)
            yield self._launch(request | {"environment": environment}, folder / CONNECTION_FILE)

    def close(self) -> None:
        """End the kernel, if there is one, and the launcher."""
        self._end_kernel()
        self._launcher.end()

    def _start_launcher(self) -> None:
        way = "fork" if self._forks else "once"
        self._launcher = Helper(self._scratch, "reportlib.runner.launcher", way)

    def _launch(self, request: dict[str, object], connection_file: Path) -> Kernel:
        if self._launcher.has_ended:
            self._start_launcher()
        with suppress(OSError, ValueError, psutil.Error):
            self._launcher.send(json.dumps(request).encode() + b"\n")
            self._kernel = psutil.Process(int(self._launcher.replies.readline()))
            deadline = time.monotonic() + START_SECONDS
            while is_running(self._kernel) and time.monotonic() < deadline:
                if connection_file.exists():
                    return Kernel(self._kernel, connection_file)
                time.sleep(0.005)
        raise ReportError(f"The kernel did not start. {self._launcher.last_words()}")

    def _end_kernel(self) -> None:
        if kernel := self._kernel:
            kill_tree(kernel)
            while is_running(kernel):  # or it could take the next request for itself
                time.sleep(0.002)

    def _make_ready(self) -> None:
        self._end_kernel()
        if not self._forks:
            self._launcher.end()
            self._start_launcher()
