"""Worker processes on this machine."""

import os
import pickle
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from reportlib.pack.processes import kill_tree, spawn

if TYPE_CHECKING:  # a worker is started before anything slow is imported
    from reportlib.pack.job import Built, Failed, Job


class Pool:
    """Lends a worker to each thread that calls `build`, and keeps it for the next."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._lock = threading.Lock()
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._closed = False

    def start(self, count: int) -> None:
        """Have `count` workers, which then import their libraries while the caller goes on."""
        with self._lock:
            while len(self._workers) < count:
                self._idle.insert(0, self._add())

    def build(
        self, job: "Job", cache: Path | None, on_step: Callable[[str], None]
    ) -> "Built | Failed":
        """Build a report in a worker, and wait for it."""
        from reportlib.pack.job import Failed

        with self._lock:
            if self._closed:
                return Failed("The run was stopped.")
            worker = self._idle.pop() if self._idle else self._add()
        try:
            worker.send(pickle.dumps((job, cache)))
            while isinstance(reply := worker.receive(), str):
                on_step(reply)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return Failed(
                "The process that built the report ended early, as it does when memory runs out. "
                + worker.last_words()
            )
        with self._lock:
            self._idle.append(worker)
        return reply

    def close(self) -> None:
        """End every worker and its kernel, busy or not."""
        with self._lock:
            self._closed = True
        for worker in self._workers:
            with suppress(OSError, ValueError):
                worker.send(None)
        for worker in self._workers:
            worker.wait()

    def _add(self) -> "_Worker":
        self._workers.append(_Worker(self.scratch))
        return self._workers[-1]


class _Worker:
    def __init__(self, scratch: Path) -> None:
        handle, name = tempfile.mkstemp(suffix=".log", dir=scratch)
        self._log = Path(name)
        with os.fdopen(handle, "wb") as log:
            self._process = spawn("reportlib.pack.worker", str(scratch), log=log)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout

    def send(self, request: bytes | None) -> None:
        self._requests.write(pickle.dumps(request))
        self._requests.flush()

    def receive(self) -> "str | Built | Failed":
        return pickle.load(self._replies)

    def last_words(self) -> str:
        with suppress(OSError, IndexError):
            return self._log.read_text(encoding="utf-8", errors="replace").splitlines()[-1]
        return ""

    def wait(self) -> None:
        try:
            self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            kill_tree(psutil.Process(self._process.pid))
            self._process.wait()
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()
