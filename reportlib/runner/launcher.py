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

from reportlib.runner.processes import kill_tree, quick_imports, take_streams

CONNECTION_FILE = "kernel.json"

_LIBRARIES = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "scipy.special",
    "reportlib.runner.spool",
    "reportlib.sections.*",
    "matplotlib.backends.backend_svg",
    "reportlib.charts.*",
)


def main(forks: bool) -> None:
    """Answer each line of input with the process id of a kernel."""
    requests, replies = take_streams()
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    _import_libraries()
    if forks:
        signal.signal(signal.SIGCHLD, lambda *_: os.waitpid(-1, os.WNOHANG))
    for line in requests:
        if not forks or os.fork() == 0:
            if forks:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            threading.Thread(target=_die_with_worker, args=(requests,), daemon=True).start()
            replies.write(b"%d\n" % os.getpid())
            replies.close()
            _be_kernel(json.loads(line))
    kill_tree(psutil.Process())


def _import_libraries() -> None:
    """A name that ends in .* stands for every module of that package."""
    with quick_imports(without=("debugpy", "jedi")):
        for name in _LIBRARIES:
            with suppress(Exception):  # the cell that needs it will say what is wrong
                module = import_module(name.removesuffix(".*"))
                for found in pkgutil.iter_modules(module.__path__) if name.endswith("*") else ():
                    import_module(name.replace("*", found.name))
    from reportlib import provenance, results

    provenance.code_digest()
    provenance.versions()
    results.to_bundle(results.Text(""))  # builds the schemas and templates of every output


def _die_with_worker(requests: BinaryIO) -> None:
    os.read(requests.fileno(), 1)  # no request comes while a kernel lives
    kill_tree(psutil.Process())


def _be_kernel(request: dict[str, Any]) -> NoReturn:
    """Listen, say where in the connection file, load the report's portfolio and serve cells."""
    import zmq
    from ipykernel import iostream, kernelapp
    from traitlets.config import Config

    from reportlib.runner.spool import load_job
    from reportlib.sections import opening

    folder = Path(request["folder"])
    os.environ.update(request["environment"], IPYTHONDIR=str(folder / "ipython"))
    with suppress(OSError):
        os.chdir(request["cwd"])

    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShellApp.exec_PYTHONSTARTUP = False
    starting = folder / "starting.json"
    app = kernelapp.IPKernelApp.instance(config=config, connection_file=str(starting))
    if request["sockets"]:
        app.transport, app.ip = "ipc", str(Path(request["sockets"], "kernel"))
    else:  # the kernel picks its ports as it binds them, so two kernels cannot collide
        app.ip = "127.0.0.1"
        app.curve_publickey, app.curve_secretkey = zmq.curve_keypair()
    # With a pipe for the output of forked children, ipykernel would listen on TCP in any case.
    kernelapp.IOPubThread = lambda socket, pipe, **options: iostream.IOPubThread(socket, **options)  # type: ignore
    app.initialize([])
    starting.replace(folder / CONNECTION_FILE)

    opening.JOB = load_job(Path(request["spooled"]))
    app.start()
    os._exit(0)


if __name__ == "__main__":
    main(forks=sys.argv[1] == "fork")
