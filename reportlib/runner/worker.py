"""A process that builds one report after another, for `pool`.

It reads pickled (job, cache folder) requests. For each it writes the name of
every step as it begins, and then the `Built` or `Failed` result.
"""

import os
import pickle
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

from reportlib.runner.kernels import Kernels
from reportlib.runner.processes import quick_imports, take_streams

# jsonschema and papermill import these if they are installed, for formats and stores that no
# report uses. Together they take longer than the rest.
_UNUSED = ("rfc3987_syntax", "isoduration", "pyarrow", "boto3", "azure", "gcsfs", "github", "black")


def main(scratch: Path) -> None:
    """Serve requests until one is None, or the command has gone."""
    requests, replies = take_streams()
    kernels = Kernels(scratch)
    queue: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, queue, kernels, scratch), daemon=True).start()
    with quick_imports(without=_UNUSED):
        from reportlib.runner.build import build
    sys.modules["black"] = None  # type: ignore[assignment]  # it would reword the parameters

    def reply(message: Any) -> None:
        with suppress(OSError):  # the command has gone, and the listener is about to clear up
            replies.write(pickle.dumps(message))
            replies.flush()

    while True:
        job, cache = pickle.loads(queue.get())
        reply(build(job, cache, kernels, scratch, on_step=reply))


def _listen(requests: BinaryIO, queue: SimpleQueue[bytes], kernels: Kernels, scratch: Path) -> None:
    """Requests come pickled twice, so that this thread imports nothing and is always listening."""
    try:
        while request := pickle.load(requests):
            queue.put(request)
        kernels.close()
    except (EOFError, OSError, pickle.UnpicklingError):
        kernels.close()
        shutil.rmtree(scratch, ignore_errors=True)  # it holds rows, and its owner was killed
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
