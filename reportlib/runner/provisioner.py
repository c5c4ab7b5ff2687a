"""`Kernels` as a jupyter_client provisioner, so that papermill starts and ends them as its own."""

import time
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from jupyter_client import AsyncKernelClient, AsyncKernelManager, KernelConnectionInfo
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.provisioning import KernelProvisionerBase
from nbclient.exceptions import DeadKernelError

from reportlib.errors import ReportError
from reportlib.runner.kernels import START_SECONDS, Kernels, Start
from reportlib.runner.processes import is_running


def manager_class(kernels: Kernels, folder: Path, start: Start) -> type[AsyncKernelManager]:
    """The `kernel_manager_class` for one notebook. `folder` must be private to the user."""

    class Manager(AsyncKernelManager):
        kernel_spec = KernelSpec(language="python", argv=[])  # never one that is registered

        def __init__(self, **options: Any) -> None:
            super().__init__(client_factory=_Client, **options)
            self.connection_file = str(folder / "kernel.json")
            self.provisioner = _Provisioner(self, kernels, start)

    return Manager


class _Provisioner(KernelProvisionerBase):
    """A report's kernel is signalled only to end it, and has nothing to save: all signals kill."""

    def __init__(self, manager: AsyncKernelManager, kernels: Kernels, start: Start) -> None:
        super().__init__(parent=manager, kernel_spec=manager.kernel_spec)
        self._manager, self._kernels, self._start = manager, kernels, start

    @property
    def has_process(self) -> bool:
        return self._kernels.process is not None

    async def pre_launch(self, **_: Any) -> dict[str, Any]:
        return {"cmd": []}

    async def launch_kernel(self, cmd: list[str], **_: Any) -> KernelConnectionInfo:
        self._kernels.start(Path(self._manager.connection_file), self._start)
        self._manager.load_connection_file()
        self.connection_info = self._manager.get_connection_info()
        return self.connection_info

    async def poll(self) -> int | None:
        return None if self._kernels.process and is_running(self._kernels.process) else 0

    async def wait(self) -> int | None:
        return await self.poll()  # it is called only once the kernel has ended

    async def send_signal(self, signum: int) -> None:
        self._kernels.stop()

    async def kill(self, restart: bool = False) -> None:
        self._kernels.stop()

    terminate = cleanup = kill


class _Client(AsyncKernelClient):
    def start_channels(self, *_: Any, **__: Any) -> None:
        super().start_channels(hb=False)  # the process itself is watched

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Ask until output arrives. The usual wait for silence after that takes 0.2 seconds."""
        deadline = time.monotonic() + START_SECONDS
        while await self.is_alive():
            if time.monotonic() > deadline:
                raise ReportError(f"The kernel did not answer within {START_SECONDS} seconds.")
            self.kernel_info()
            with suppress(Empty):
                await self.iopub_channel.get_msg(timeout=0.05)
                return
        raise DeadKernelError("Kernel died")
