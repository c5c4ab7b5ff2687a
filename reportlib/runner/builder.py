"""Build many reports at once, on this machine or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import psutil

from reportlib.cache import cache_folder, trim_cache
from reportlib.errors import InputError
from reportlib.runner.pool import Pool
from reportlib.runner.scratch import scratch_folder

if TYPE_CHECKING:
    from reportlib.runner.job import Job, JobResult
    from reportlib.runner.plan import Planned

_WORKER_BYTES = 500_000_000  # its processes, before any data
_COPIES_OF_DATA = 2  # a kernel's peak, as a multiple of its rows
_MAX_PREFETCHED_BYTES = 3_000_000_000


@dataclass(frozen=True)
class Options:
    """How reports are built, which never changes their figures.

    `jobs` is how many at once: by default one for each core, as far as memory allows.
    `scheduler` is the address of a Dask scheduler. `cache` lets reports reuse computed figures.
    """

    jobs: int | None = None
    scheduler: str | None = None
    cache: bool = True

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be 1 or more, but is {self.jobs}.")


class Builder(ExitStack):
    """Takes each model's jobs with `add`, then builds them all. Leaving it ends every process."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self._options = options
        self._models: list[list[Job]] = []
        self._again: list[Job] = []
        self._largest = 0

    def __enter__(self) -> "Builder":
        if not self._options.scheduler:
            self._pool = Pool(self.enter_context(scratch_folder()))
            self.callback(self._pool.close)
        return self

    def get_ready(self) -> None:
        """Let a worker import its libraries while the caller reads the data."""
        if not self._options.scheduler:
            self._pool.start(1)

    def __len__(self) -> int:
        return sum(map(len, self._models))

    def add(self, planned: Sequence["Planned"]) -> None:
        """Queue the reports of one model, in time order. Their rows need not be kept after."""
        from reportlib.runner.spool import Spool

        jobs = [each.job for each in planned]
        if jobs and not self._options.scheduler:
            self.get_ready()
            spool = Spool(self._pool.scratch)
            jobs = [replace(each.job, spooled=spool.write(each)) for each in planned]
            self._largest = max(self._largest, spool.size)
        if jobs:
            self._models.append(jobs)

    def again(self, job: "Job") -> None:
        """Build a job once more, ahead of those in the queue, while `results` is being read."""
        self._again.append(job)

    def results(self, on_step: Callable[["Job", str], None]) -> Iterator[tuple["Job", "JobResult"]]:
        """Each job with its result, as it ends.

        A model's latest report goes first, and alone. It leaves every period's figures in the
        cache, so that the earlier reports need compute none of them.
        """
        from reportlib.runner.job import Failed

        if not self._models:
            return
        executor, build, slots = self._executor(on_step)
        prefetches = self._has_spare_cores()
        queue = deque(
            (replace(latest, prefetches=prefetches), earlier) for *earlier, latest in self._models
        )
        running: dict[Future[JobResult], tuple[Job, list[Job]]] = {}
        while queue or running:
            while queue and len(running) < slots:
                job, waiting = queue.popleft()
                running[executor.submit(build, job)] = job, waiting
            # Without a timeout, Windows would not let Ctrl-C through.
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                job, waiting = running.pop(future)
                queue.extendleft((other, []) for other in reversed(waiting))
                try:
                    result = future.result()
                except Exception as error:  # such as a cluster that lost the job too often
                    result = Failed(f"{type(error).__name__}: {error}")
                yield job, result
                while self._again:
                    queue.appendleft((self._again.pop(), []))

    def _executor(
        self, on_step: Callable[["Job", str], None]
    ) -> tuple[Executor, Callable[["Job"], "JobResult"], int]:
        """An executor, the function to give it with each job, and how many jobs at a time."""
        if self._options.scheduler:
            from reportlib.runner.cluster import connect

            cluster = self.enter_context(connect(self._options.scheduler, self._options.cache))
            return *cluster, len(self)
        if cache := cache_folder() if self._options.cache else None:
            self.callback(trim_cache, cache)
        workers = min(self._options.jobs or self._workers_that_fit(), len(self))
        self._pool.start(workers)
        executor = ThreadPoolExecutor(workers)
        self.callback(executor.shutdown, wait=False, cancel_futures=True)

        def build(job: "Job") -> "JobResult":
            return self._pool.build(job, cache, lambda step: on_step(job, step))

        # One more than the workers, so that none stands idle while a report is published.
        return executor, build, workers + 1

    def _has_spare_cores(self) -> bool:
        """Whether each model's first report can have two, and its rows are cheap to hold twice."""
        if self._options.scheduler or self._largest > _MAX_PREFETCHED_BYTES:
            return False
        fitting = self._workers_that_fit()
        return min(self._options.jobs or fitting, fitting) >= 2 * len(self._models)

    def _workers_that_fit(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        each = _WORKER_BYTES + _COPIES_OF_DATA * self._largest
        return max(1, min(cores or 1, psutil.virtual_memory().available // each))
