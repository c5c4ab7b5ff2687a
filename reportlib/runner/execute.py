"""Run a notebook through papermill, and make sure that every cell really ran."""

import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty
from typing import Any

import nbformat
import papermill
from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from papermill.engines import NBClientEngine

from reportlib.errors import ReportError
from reportlib.runner.kernels import Kernel
from reportlib.runner.processes import is_running
from reportlib.store.notebooks import INJECTED

_OUTPUT_SECONDS = 120  # for a cell's output to arrive after its reply; running out is an error


class _Client(AsyncKernelClient):
    def start_channels(self, *_: Any, **__: Any) -> None:
        super().start_channels(hb=False)  # the process itself is watched

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """The kernel greets a subscriber, which saves the usual wait for silence."""
        while await self.is_alive():
            with suppress(Empty):
                await self.iopub_channel.get_msg(timeout=0.5)
                return
        raise DeadKernelError("Kernel died")


class _Manager(AsyncKernelManager):
    """Stands for a kernel that is running already, and that its launcher will end."""

    has_kernel = True

    def __init__(self, kernel: Kernel) -> None:
        super().__init__(client_factory=_Client)
        self.load_connection_file(str(kernel.connection_file))
        self._process = kernel.process
        self._only_client = super().client()

    def client(self, **_: Any) -> AsyncKernelClient:  # type: ignore[override]
        return self._only_client

    async def _async_is_alive(self) -> bool:
        return is_running(self._process)


class Execution:
    """One run of a notebook. After a failure, `notebook` holds what was done until then."""

    def __init__(self, source: dict[str, Any], on_chapter: Callable[[str], None]) -> None:
        self.notebook: NotebookNode = nbformat.from_dict(source)
        self._on_chapter = on_chapter
        self._running: NotebookNode | None = None

    def run(self, kernel: Kernel, parameters: dict[str, Any], seconds: float) -> None:
        """Run every cell within `seconds` in all, or raise a ReportError that names the cell."""
        # In two steps, because papermill's one would serialise the outputs only to discard them.
        self.notebook = papermill.execute_notebook(
            self.notebook, None, parameters, prepare_only=True, language="python"
        )
        manager = _Manager(kernel)
        deadline = time.monotonic() + seconds
        try:
            NBClientEngine.execute_notebook(
                self.notebook,
                "python3",
                progress_bar=False,
                km=manager,
                timeout_func=lambda _: max(deadline - time.monotonic(), 0.001),
                iopub_timeout=_OUTPUT_SECONDS,
                force_raise_errors=True,
                record_timing=False,
                on_cell_start=self._note,
            )
        except CellTimeoutError:
            raise ReportError(
                f"{self._name(self._running)} was still running after {seconds:g} seconds. If it "
                "needs longer, raise `timeout` under [report]."
            ) from None
        except DeadKernelError:
            raise ReportError(
                f"{self._name(self._running)} ended the kernel, or the system did, as it does "
                "when memory runs out."
            ) from None
        finally:
            manager.client().stop_channels()
        self._check_cells()

    def _note(self, cell: NotebookNode, cell_index: int) -> None:
        if cell.cell_type == "code":
            self._running = cell
        elif cell.source.startswith("# "):
            self._on_chapter(cell.source.splitlines()[0].removeprefix("# "))

    def _check_cells(self) -> None:
        """The engine returns as if all were well after an error, an exit or a skipped cell."""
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
        """A cell by its place in the user's notebook, and its first line."""
        own = [other for other in self.notebook.cells if INJECTED not in other.metadata.tags]
        for number, other in enumerate(own, 1):
            if cell and other is cell:
                first, _, rest = cell.source.strip().partition("\n")
                return f"Cell {number} (`{first[:70]}{' ...' if rest or first[70:] else ''}`)"
        return "Loading the data"
