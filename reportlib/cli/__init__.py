"""The command line: arguments, progress and exit codes.

A command imports what it needs only when it runs, so that `--help` is quick.
"""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from reportlib import __version__
from reportlib.cli import building, preparing, reviewing
from reportlib.cli.options import BAD_INPUT, FAILED
from reportlib.errors import InputError, ReportlibError

app = typer.Typer(
    help="Validation reports on PD, LGD and CCF models and scorecards. Start with demo, or with "
    "init, check and run on a file of your own.",
    epilog="Exit codes: 0 done, 1 a report or a check of one failed, 2 bad settings or data, "
    "3 --fail-on was met.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they would print local variables, and so rows
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    building.demo,
    preparing.init,
    preparing.check,
    building.run,
    building.rerun,
    reviewing.diff,
    reviewing.verify,
    reviewing.bundle,
    reviewing.committee,
    preparing.notebook,
    preparing.reopen,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"reportlib {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. An error that the user can put right shows no traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a label may not fit the locale
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads would slow the start
    gc.set_threshold(50_000)  # the imports make many objects, and little garbage
    atexit.register(gc.freeze)  # or they would all be searched for cycles on the way out
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # to clear up as after Ctrl-C
    try:
        app(arguments, prog_name="reportlib")
    except (ReportlibError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)
