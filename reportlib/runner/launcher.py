"""A process that imports the libraries ahead of time, and then supplies kernels.

For each request it forks a kernel. Where forking is not safe it becomes the kernel itself, and the
worker starts another launcher. It must never compute anything: Polars' threads do not survive a
fork, and nothing may pass from one report to the next.
"""

import json
import os
import pkgutil
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import psutil

from reportlib.runner.processes import kill_tree, quick_imports

_LIBRARIES = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "scipy.special",
    "reportlib.sections.*",
    "matplotlib.backends.backend_svg",
    "reportlib.charts.*",
)


def main(forks: bool) -> None:
    """Answer each line of input with the process id of a kernel, until the worker has gone."""
    requests, replies = _take_streams()
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    _import_libraries()
    if forks:
        signal.signal(signal.SIGCHLD, lambda *_: os.waitpid(-1, os.WNOHANG))
    for line in requests:
        if not forks or os.fork() == 0:
            if forks:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            else:  # no request comes while a kernel lives
                pipe = requests.fileno()
                threading.Thread(target=_die_when_closed, args=(pipe,), daemon=True).start()
            replies.write(b"%d\n" % os.getpid())
            replies.close()
            _be_kernel(json.loads(line))
    kill_tree(psutil.Process())


def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """The pipes from and to the worker, moved to where no stray `print` or `input` meets them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, replies


def _import_libraries() -> None:
    """A name that ends in .* stands for every module of that package."""
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # its warning would pass for an error
    with quick_imports():
        for name in _LIBRARIES:
            with suppress(Exception):  # the cell that needs it will say what is wrong
                module = import_module(name.removesuffix(".*"))
                for found in pkgutil.iter_modules(module.__path__) if name.endswith("*") else ():
                    import_module(name.replace("*", found.name))
    from reportlib import provenance, results

    provenance.code_digest()
    provenance.versions()
    results.to_bundle(results.Section(""))  # builds the schemas and templates of every output


def _die_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    kill_tree(psutil.Process())


def _be_kernel(request: dict[str, Any]) -> NoReturn:
    """Listen, say where in the connection file, and serve cells."""
    import zmq
    from ipykernel.kernelapp import IPKernelApp
    from traitlets.config import Config

    connection_file = Path(request["connection_file"])
    folder = connection_file.parent
    os.environ.update(request["environment"], IPYTHONDIR=str(folder / "ipython"))
    with suppress(OSError):
        os.chdir(request["cwd"])
    if request["prefetches"]:
        _fork_prefetcher()

    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShellApp.exec_PYTHONSTARTUP = False
    starting = folder / "starting.json"
    app = IPKernelApp.instance(config=config, connection_file=str(starting))
    if request["sockets"]:
        app.transport, app.ip = "ipc", str(Path(request["sockets"], "kernel"))
    else:  # the kernel picks its ports as it binds them, so two kernels cannot collide
        app.ip = "127.0.0.1"
        app.curve_publickey, app.curve_secretkey = zmq.curve_keypair()
    app.initialize([])
    starting.replace(connection_file)
    app.start()
    os._exit(0)


def _fork_prefetcher() -> None:
    """Start a process that fills the cache. It ends when the kernel does, which closes a pipe."""
    from reportlib.runner.inline import prefetch

    reading, writing = os.pipe()
    if os.fork():
        os.close(reading)
        return
    try:
        os.close(writing)
        threading.Thread(target=_die_when_closed, args=(reading,), daemon=True).start()
        prefetch()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(forks=sys.argv[1] == "fork")
