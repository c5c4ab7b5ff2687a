import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from reportlib.runner.processes import is_running
from tests.projects import command, make_project, project  # noqa: F401


@pytest.fixture
def start():
    """start(*arguments) starts Python, and ends it after the test."""
    started = []

    def call(*arguments, **options):
        root = str(Path(__file__).parents[2])
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        arguments = [sys.executable, *map(str, arguments)]
        started.append(psutil.Popen(arguments, **{"cwd": root} | pipes | options))
        return started[-1]

    yield call
    for process in started:
        with process:  # which closes its pipes and waits
            if is_running(process):
                process.kill()


@pytest.fixture(scope="session")
def workers_of():
    """workers_of(process) lists the workers, launchers and kernels that it has started."""
    names = ("popen_loky", "reportlib.runner")
    return lambda process: [
        child
        for child in process.children(recursive=True)
        if is_running(child) and any(name in " ".join(child.cmdline()) for name in names)
    ]


@pytest.fixture(scope="session")
def until():
    """until(condition) waits for it to be true, and gives its value."""

    def wait(condition):
        deadline = time.monotonic() + 180
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)
        return value

    return wait
