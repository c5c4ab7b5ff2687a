"""Worker processes on this machine."""

import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reportlib.runner.processes import Helper

if TYPE_CHECKING:  # a worker is started before anything slow is imported
    from reportlib.runner.job import Built, Failed, Job


class Pool:
    """Lends a worker to each thread that calls `build`, and keeps it for the next."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._lock = threading.Lock()
        self._workers: list[Helper] = []
        self._idle: list[Helper] = []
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
        from reportlib.runner.job import Failed

        with self._lock:
            if self._closed:
                return Failed("The run was stopped.")
            worker = self._idle.pop() if self._idle else self._add()
        try:
            worker.send(pickle.dumps(pickle.dumps((job, cache))))
            while isinstance(reply := pickle.load(worker.replies), str):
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
                worker.send(pickle.dumps(None))
        for worker in self._workers:
            worker.end(grace=5)

    def _add(self) -> Helper:
        self._workers.append(Helper(self.scratch, "reportlib.runner.worker", str(self.scratch)))
        return self._workers[-1]
