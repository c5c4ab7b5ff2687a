import json
import os
import socket
from dataclasses import replace

import psutil
import pytest

from reportlib.runner import cluster
from reportlib.runner.processes import is_running

# The first kernel to get here for April says who it is, and waits to be killed.
WAITS_ONCE = """import os, pathlib, time
if period == "2023-04" and not pathlib.Path("waiting").exists():
    pathlib.Path("waiting").write_text(str(os.getpid()))
    time.sleep(600)"""
SCHEDULER = """import asyncio, sys
from distributed import Scheduler
async def serve():
    async with Scheduler(host="127.0.0.1", port=0, dashboard=False, scheduler_file=sys.argv[1],
                         dashboard_address="127.0.0.1:0") as scheduler:
        await scheduler.finished()
asyncio.run(serve())"""
WORKER = """import asyncio, sys
from distributed import Worker
async def serve():
    async with Worker(scheduler_file=sys.argv[1], host="127.0.0.1", nthreads=1, dashboard=False,
                      dashboard_address="127.0.0.1:0") as worker:
        await worker.finished()
asyncio.run(serve())"""


def test_a_batch_survives_the_loss_of_one_of_two_workers(
    project, start, until, command, tmp_path, workers_of
):
    project.notebook("short", WAITS_ONCE)
    contact, waiting = tmp_path / "scheduler.json", project.folder / "waiting"
    (tmp_path / "temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    with (tmp_path / "dask.log").open("w", encoding="utf-8") as log:
        start("-c", SCHEDULER, contact, stdout=log, env=environment)
        workers = [start("-c", WORKER, contact, stdout=log, env=environment) for _ in range(2)]
    address = json.loads(until(lambda: contact.exists() and contact.read_bytes()))["address"]

    arguments = ("run", project.config, "--period", "all", "--out", project.out)
    run = start("-m", "reportlib", *arguments, "--scheduler", address)
    until(lambda: run.poll() is not None or (waiting.exists() and waiting.read_bytes()))
    kernel = psutil.Process(int(waiting.read_bytes()))
    (victim,) = [worker for worker in workers if kernel in worker.children(recursive=True)]
    victim.kill()

    printed, _ = run.communicate()
    assert run.returncode == 0 and "3 built" in printed and "Traceback" not in printed
    until(lambda: not is_running(kernel))
    assert not any(workers_of(worker) for worker in workers if worker is not victim)
    until(lambda: not list((tmp_path / "temporary").glob("reportlib-*")))
    assert "3 unchanged" in command(*arguments).out
    assert command("verify", project.out / "m/2023-04/v1", "--recompute").code == 0


def test_a_worker_with_other_software_or_data_builds_nothing(project):
    job = project.plan().job
    try:
        for name, words in (("code", "other versions"), ("data", "other data")):
            origin = job.origin.model_copy(update={"inputs": job.origin.inputs | {name: "other"}})
            assert words in cluster._build_here(replace(job, origin=origin), "run", False).problem
        (project.folder / "loans.parquet").unlink()
        assert "cannot read the data" in cluster._build_here(job, "run", False).problem
    finally:
        cluster._close_pool("run")


@pytest.mark.filterwarnings("ignore")  # Dask's, about the connection that it could not make
def test_a_scheduler_that_does_not_answer_is_named(project, command, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        ran = command("run", project.config, "--out", project.out, "--scheduler", address)
    assert ran.code == 2 and f"No Dask scheduler answers at {address}" in ran.err
