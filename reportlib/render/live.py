"""An IPython extension that keeps the summary and the other gathered parts up to date.

Only the HTML of an output is replaced. Its JSON stays as the cell gave it, so an export completes
the notebook afresh.
"""

import os
import sys
import threading
import time
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from IPython.core.displaypub import CapturingDisplayPublisher

from reportlib.data.portfolio import Portfolio
from reportlib.errors import ReportlibError
from reportlib.render.assemble import complete
from reportlib.render.outputs import ORIGIN, first_cover, is_placeholder, origin
from reportlib.render.progress import SUMMARY, CellRun, Output, Progress
from reportlib.results import Cover, Finding, Result, Section, Table, to_bundle

POLL_SECONDS = 1
_LOST = (
    "The summary above is from an earlier kernel or page, and does not follow this cell. "
    "Run its cell again."
)


def load_ipython_extension(shell: Any) -> None:
    """Follow the cells of this kernel, from the one that is running."""
    path = os.environ.get("JPY_SESSION_NAME")
    report = LiveReport(shell, Progress(Path(path) if path else None))
    for kind in (Cover, Section, Finding, Table):
        shell.display_formatter.ipython_display_formatter.for_type(kind, report.show)
    shell.events.register("pre_run_cell", report.before_cell)
    shell.events.register("post_run_cell", report.after_cell)
    report.before_cell(None)
    if path:
        threading.Thread(target=report.watch_file, daemon=True).start()


class LiveReport:
    """Shows each result under a display id, and updates it as the other results change."""

    def __init__(self, shell: Any, progress: Progress) -> None:
        self._shell = shell
        self._progress = progress
        self._lock = threading.RLock()
        self._kernel_id = uuid4().hex
        self._request_id = ""
        self._run = CellRun("", "", "")
        self._is_green = False
        self._problem = ""

    def before_cell(self, _: object) -> None:
        """Withdraw the cell's earlier results, and a green that it may yet overturn."""
        request = self._shell.get_parent()
        header, about, source = request["header"], request["metadata"], request["content"]["code"]
        if header["msg_id"] == self._request_id:  # a magic runs its body as a cell
            return
        with self._lock:
            self._request_id = header["msg_id"]
            self._run = CellRun(about.get("cellId") or source, source, header["session"])
            self._progress.start(self._run, about.get("deletedCells", []))
            if self._is_green:
                self._refresh()

    def show(self, result: Result) -> None:
        """Display a result of the running cell. One that is captured is no part of the report."""
        output = Output(uuid4().hex, result, result, origin(self._kernel_id, self._run.source))
        with self._lock:
            if not isinstance(self._shell.display_pub, CapturingDisplayPublisher):
                self._run.outputs.append(output)
            self._publish(output, update=False)

    def after_cell(self, ended: Any) -> None:
        """Note how the cell ended, and on which portfolios, and update every display."""
        with self._lock:
            run = self._run
            run.state = "done" if ended and ended.success and run.state != "failed" else "failed"
            run.portfolios = {
                name: weakref.ref(value)
                for name, value in self._shell.user_ns.items()
                if type(value) is Portfolio and not name.startswith("_")
            }
            self._refresh()
            if self._problem and self._is_at_fault(run):
                print(self._problem, file=sys.stderr)
            if (run.outputs or run.state == "failed") and self._progress.is_summary_lost(run):
                print(_LOST, file=sys.stderr)

    def watch_file(self) -> None:
        """A cell that is deleted, added or edited shows as soon as the notebook is saved."""
        while True:
            time.sleep(POLL_SECONDS)
            with self._lock:
                if self._run.state != "running" and self._progress.read_file():
                    self._refresh()

    def _counted(self) -> list[Output]:
        """The latest cover, the placeholders, and the results that are up to date."""
        progress, opening = self._progress, self._progress.opening
        return [
            output
            for run in progress.runs
            for output in run.outputs
            if (run is opening if isinstance(output.result, Cover) else progress.is_current(run))
            or is_placeholder(output.result)
        ]

    def _is_at_fault(self, run: CellRun) -> bool:
        """Whether a report could be made without this cell."""
        try:
            complete([each.result for each in self._counted() if each not in run.outputs], None)
        except ReportlibError:
            return False
        return True

    def _refresh(self) -> None:
        outputs = self._counted()
        results = [output.result for output in outputs]
        self._is_green, self._problem = False, ""
        try:
            obstacles = self._progress.obstacles(first_cover(results))
            self._is_green, completed = _completed(results, obstacles)
        except ReportlibError as error:
            self._problem = str(error)
            problem = Finding("No report can be made", "not_assessable", self._problem)
            completed = [replace(r, blocks=[problem]) if is_placeholder(r) else r for r in results]
        for output, now in zip(outputs, completed, strict=True):
            if now != output.shown:
                output.shown = now
                self._publish(output, update=True)

    def _publish(self, output: Output, *, update: bool) -> None:
        bundle = to_bundle(output.result, shown=output.shown)
        metadata, transient = {ORIGIN: output.origin}, {"display_id": output.display_id}
        self._shell.display_pub.publish(bundle, metadata, transient=transient, update=update)


def _completed(results: list[Result], obstacles: list[str]) -> tuple[bool, list[Result]]:
    """Whether the report is green, and its results. While there are obstacles, it is not."""
    if not obstacles:
        outcome, completed = complete(results, None)
        return outcome.overall == "green", completed
    text = "No green is given until every cell has run."
    hold = Finding("An unfinished notebook", "not_assessable", text, required=True)
    *completed, _ = complete([*results, hold], None)[1]
    notice = Finding("This summary is not final", None, " ".join(obstacles))
    return False, [
        replace(now, blocks=[notice, *now.blocks])
        if isinstance(now, Section) and is_placeholder(result) and result.chapter == SUMMARY
        else now
        for result, now in zip(results, completed, strict=True)
    ]
