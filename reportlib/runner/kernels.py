"""A fresh kernel process for each report, from a `launcher` that was started ahead of time."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import psutil

from reportlib.errors import ReportError
from reportlib.runner.processes import is_running, kill_tree, stderr_tail

PORTABLE_VARIABLE = "REPORTLIB_PORTABLE"
START_SECONDS = 300
_MAX_SOCKET_FOLDER_BYTES = 70  # a socket's whole path may have about 100


class Start(NamedTuple):
    """How a kernel starts. If it `prefetches`, a second process fills the cache for it."""

    cwd: Path
    environment: dict[str, str]
    prefetches: bool = False


class Kernels:
    """Starts kernels one after another. `PORTABLE_VARIABLE` makes it work as on Windows.

    The launcher ends, with its kernel, when this process does.
    """

    def __init__(self, scratch: Path) -> None:
        self.process: psutil.Process | None = None
        self._log = scratch / f"{uuid4().hex}.log"
        self._temporary = ExitStack()
        portable = bool(os.environ.get(PORTABLE_VARIABLE))
        self._forks = not portable and sys.platform == "linux" and hasattr(os, "fork")
        self._has_sockets = not portable and os.name == "posix" and hasattr(socket, "AF_UNIX")
        self._launcher = self._start_launcher()

    def start(self, connection_file: Path, start: Start) -> None:
        """Start `process`, and wait until it has written `connection_file`, in a private folder."""
        sockets = str(connection_file.parent) if self._has_sockets else ""
        if len(os.fsencode(sockets)) > _MAX_SOCKET_FOLDER_BYTES:
            sockets = self._temporary.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        request = {
            "connection_file": str(connection_file),
            "sockets": sockets,
            "cwd": str(start.cwd),
            "environment": start.environment,
            "prefetches": start.prefetches and self._forks,
        }
        if self._launcher.poll() is not None:
            self._replace_launcher()
        assert self._launcher.stdin and self._launcher.stdout
        with suppress(OSError, ValueError, psutil.Error):
            print(json.dumps(request), file=self._launcher.stdin, flush=True)
            self.process = psutil.Process(int(self._launcher.stdout.readline()))
            deadline = time.monotonic() + START_SECONDS
            while is_running(self.process) and time.monotonic() < deadline:
                if connection_file.exists():
                    return
                time.sleep(0.005)
        problem = stderr_tail(self._log)
        self.stop()
        raise ReportError(f"The kernel did not start. {problem}")

    def stop(self) -> None:
        """Kill the kernel, if there is one, and all that it started. Get ready for the next."""
        if self.process:
            kill_tree(self.process)
            while is_running(self.process):
                time.sleep(0.002)
            self.process = None
            if not self._forks:
                self._replace_launcher()
        self._temporary.close()

    def close(self) -> None:
        """End the kernel and the launcher, in a process that goes on."""
        self.stop()
        self._end_launcher()

    def _end_launcher(self) -> None:
        self._launcher.kill()
        with suppress(OSError), self._launcher:  # which closes its pipes and waits
            pass

    def _replace_launcher(self) -> None:
        self._end_launcher()
        self._launcher = self._start_launcher()

    def _start_launcher(self) -> subprocess.Popen[str]:
        # Jupyter's own variables would tie a kernel to the notebook that called `run`.
        inherited = {name: text for name, text in os.environ.items() if not name.startswith("JPY_")}
        import_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        way = "fork" if self._forks else "once"
        with self._log.open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "reportlib.runner.launcher", way],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
                env=inherited | {"PYTHONPATH": import_path},
                start_new_session=True,  # out of reach of Ctrl-C
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
