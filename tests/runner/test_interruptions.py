import errno
import os
import signal

import psutil
import pytest

from reportlib.runner.batch import Batch
from reportlib.runner.builder import Builder, Options
from reportlib.runner.kernels import PORTABLE_VARIABLE
from reportlib.runner.processes import is_running
from reportlib.runner.watcher import Watcher
from reportlib.store.versions import faults_of

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs Unix signals")

# The pattern never lets go of the interpreter, so the kernel cannot end itself.
STUCK = """import os, pathlib, re, subprocess, sys
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path("stuck").touch()
re.match("(a+)+b", "a" * 60)"""


def heed_hang_ups():
    """Under nohup, a child would inherit that SIGHUP is ignored."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def stuck_run(project, start, until, tmp_path):
    """Starts a run whose kernel is stuck, beside an earlier version."""

    def call(**variables):
        project.settings({"m": {}, "stuck": project.notebook("stuck", STUCK)})
        project.publish()
        (tmp_path / "temporary").mkdir()
        environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")} | variables
        arguments = ("-m", "reportlib", "run", project.config, "--out", project.out)
        run = start(*arguments, env=environment, start_new_session=True, preexec_fn=heed_hang_ups)
        until(lambda: (project.folder / "stuck").exists() or run.poll() is not None)
        return run, run.children(recursive=True)

    return call


@pytest.mark.parametrize(
    ("name", "code", "portable"),
    [
        ("SIGINT", 130, ""),
        ("SIGTERM", 130, ""),
        ("SIGKILL", -9, ""),
        ("SIGKILL", -9, "1"),
        ("SIGHUP", -1, "1"),
    ],
)
def test_a_signal_leaves_nothing_behind(project, stuck_run, until, tmp_path, name, code, portable):
    run, helpers = stuck_run(**{PORTABLE_VARIABLE: portable})
    assert len(helpers) >= 3
    send = os.killpg if name in ("SIGINT", "SIGHUP") else os.kill  # a terminal signals the group
    send(run.pid, getattr(signal, name))
    assert "Traceback" not in run.communicate()[0] and run.returncode == code
    until(lambda: not any(map(is_running, helpers)))
    assert not list((tmp_path / "temporary").iterdir())
    assert project.published() == ["m/2023-06/v1"]
    assert not faults_of(project.out / "m/2023-06/v1")


def test_a_killed_worker_fails_its_report_and_takes_its_kernel_along(stuck_run, until):
    run, helpers = stuck_run()
    (worker,) = [child for child in run.children() if child.children()]
    worker.kill()
    assert "stuck 2023-06 failed. The process" in run.communicate()[0] and run.returncode == 1
    until(lambda: not any(map(is_running, helpers)))


def test_two_runs_at_once_publish_each_version_once(project, start):
    arguments = ("-m", "reportlib", "run", project.config, "--out", project.out, "-p", "all", "-j1")
    runs = [start(*arguments), start(*arguments)]
    printed = "".join(run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0], printed
    assert printed.count(": built") == 3
    assert project.published() == ["m/2023-04/v1", "m/2023-05/v1", "m/2023-06/v1"]
    assert not any(faults_of(project.out / place) for place in project.published())
    index = (project.out / "index.html").read_text(encoding="utf-8")
    assert all(f"{place}/report.html" in index for place in project.published())


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_disk_fails_the_report_and_the_next_run_builds_it(
    project, command, monkeypatch, workers_of
):
    earlier = project.publish(period="2023-05")
    run = ("run", project.config, "--out", project.out, "--period", "2023-05..")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full_disk)
        ran = command(*run)
    assert ran.code == 1 and "No space left" in ran.err and "The index failed" in ran.err
    assert project.published() == ["m/2023-05/v1"] and not earlier.faults()
    assert not (project.out / ".staging").exists()
    assert "1 unchanged, 1 built" in command(*run).out
    assert not workers_of(psutil.Process())


def test_a_full_temporary_folder_fails_the_report(project, monkeypatch):
    monkeypatch.setattr("polars.DataFrame.write_ipc", full_disk)
    with Builder(Options()) as builder:
        batch = Batch(project.out, builder, Watcher())
        batch.add([project.plan()])
        (report,) = batch.finish()
    assert report.state == "failed" and "temporary folder" in report.problem
