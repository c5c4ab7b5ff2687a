"""Run a notebook through papermill, and make sure that every cell really ran."""

import time
from collections.abc import Callable
from typing import Any

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from papermill.engines import NBClientEngine, papermill_engines

from reportlib.errors import ReportError
from reportlib.store.notebooks import INJECTED

_OUTPUT_SECONDS = 120  # for a cell's output to arrive after its reply; running out is an error
_ENGINE = "reportlib"


class _Engine(NBClientEngine):
    @classmethod
    def execute_notebook(cls, *args: Any, **options: Any) -> NotebookNode:
        """Hands back no cells, which papermill would validate and serialise only to drop them."""
        return NotebookNode(super().execute_notebook(*args, **options), cells=[])


papermill_engines.register(_ENGINE, _Engine)


class Execution:
    """One run of a notebook. After a failure, `notebook` holds what was done until then."""

    def __init__(
        self, source: dict[str, Any], seconds: float, on_chapter: Callable[[str], None]
    ) -> None:
        self.notebook: NotebookNode = nbformat.from_dict(source)
        self._seconds = seconds
        self._deadline = 0.0
        self._on_chapter = on_chapter
        self._running: NotebookNode | None = None

    def run(self, manager: type[AsyncKernelManager], parameters: dict[str, Any]) -> None:
        """Run every cell within `seconds` in all, or raise a ReportError that names the cell."""
        try:
            papermill.execute_notebook(
                self.notebook,
                None,
                parameters,
                engine_name=_ENGINE,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                kernel_manager_class=manager,
                shutdown_kernel="immediate",
                timeout_func=lambda _: max(self._deadline - time.monotonic(), 0.001),
                iopub_timeout=_OUTPUT_SECONDS,
                force_raise_errors=True,
                record_timing=False,
                on_notebook_start=self._on_notebook_start,
                on_cell_start=self._on_cell_start,
            )
        except CellTimeoutError:
            raise ReportError(
                f"{self._name(self._running)} was still running after {self._seconds:g} seconds. "
                "If it needs longer, raise `timeout` under [report]."
            ) from None
        except DeadKernelError:
            raise ReportError(
                f"{self._name(self._running)} ended the kernel, or the system did, as it does "
                "when memory runs out."
            ) from None
        self._check_cells()

    def _on_notebook_start(self, notebook: NotebookNode) -> None:
        """Keep the cells that papermill fills in, without the banners that it adds to a failure."""
        self.notebook = NotebookNode(notebook, cells=list(notebook.cells))
        self._deadline = time.monotonic() + self._seconds

    def _on_cell_start(self, cell: NotebookNode, cell_index: int) -> None:
        if cell.cell_type == "code":
            self._running = cell
        elif cell.source.startswith("# "):
            self._on_chapter(cell.source.splitlines()[0].removeprefix("# "))

    def _check_cells(self) -> None:
        """papermill returns as if all were well after an exit or a skipped cell."""
        for cell in self.notebook.cells:
            if cell.cell_type != "code" or not cell.source.strip():
                continue
            for output in cell.outputs:
                if output.output_type == "error":
                    raise ReportError(f"{self._name(cell)} raised {output.ename}: {output.evalue}")
            if cell.execution_count is None or cell.metadata.papermill.exception:
                raise ReportError(
                    f"{self._name(cell)} did not run to its end. If it is tagged skip-execution, "
                    "remove the tag or the cell."
                )

    def _name(self, cell: NotebookNode | None) -> str:
        """A cell by its number in the user's notebook, and its first line."""
        own = [
            other for other in self.notebook.cells if INJECTED not in other.metadata.get("tags", ())
        ]
        for number, other in enumerate(own, 1):
            if cell and other is cell:
                first, _, rest = cell.source.strip().partition("\n")
                return f"Cell {number} (`{first[:70]}{' ...' if rest or first[70:] else ''}`)"
        return "Passing the parameters"
