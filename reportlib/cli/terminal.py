"""Progress and tables on the terminal. Users' text is never read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from reportlib.formats import STATUS_WORDS, counted
from reportlib.runner.result import RunResult
from reportlib.runner.watcher import Watcher

_COLOURS = {"green": "green", "amber": "yellow", "red": "bold red"}


def coloured_status(status: str | None) -> Text:
    """A status in words, and in colour on a terminal."""
    return Text(STATUS_WORDS.get(status, "-"), _COLOURS.get(status, ""))  # type: ignore


def display_path(path: Path | None) -> str:
    """A path as text: from the working folder if it is below it, and empty if there is none."""
    if path is None:
        return ""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def print_table(
    titles: Sequence[str], rows: Iterable[Sequence[str | Text]], right: Sequence[str] = ()
) -> None:
    """A table in which no text is cut. The columns whose titles are in `right` hold numbers."""
    columns = [
        Column(title, justify="right" if title in right else "left", overflow="fold")
        for title in titles
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        table.add_row(*row)
    width = None if sys.stdout.isatty() else 1000  # a log has no edge to wrap at
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


@contextmanager
def progress() -> Iterator[Watcher]:
    """Shows a run's progress on standard error: as a bar, or in a log as a line for each report."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = (
        SpinnerColumn("line"),
        BarColumn(24),
        TextColumn("{task.fields[count]}"),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True)),
    )
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=5,
        disable=not console.is_terminal,
    ) as bar:
        yield _ProgressBar(bar)


class _ProgressBar(Watcher):
    def __init__(self, bar: Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("Starting", total=None, count="")
        self._done = self._total = 0

    def step(self, text: str) -> None:
        self._bar.update(self._task, description=text)

    def note(self, text: str) -> None:
        self._bar.console.print(text)

    def building(self, count: int) -> None:
        self._total = count
        if count:
            self._bar.update(self._task, total=count, count=f"0/{count}", description="Starting")
            self._log(f"Building {counted(count, 'report')}.")

    def ended(self, report: RunResult) -> None:
        if self._total:
            self._done += 1
            count = f"{self._done}/{self._total}"
            self._bar.update(self._task, completed=self._done, count=count)
            self._log(f"[{count}] {report.model} {report.period}: {report.state}")

    def _log(self, line: str) -> None:
        if self._bar.disable:
            self._bar.console.print(line)
