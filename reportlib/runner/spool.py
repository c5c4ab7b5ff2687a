"""Hand a portfolio to a kernel through private files, so that the command need not keep it."""

import pickle
from functools import partial
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import polars as pl

from reportlib.runner.plan import Planned
from reportlib.sections.prepared import Prepared


class Spool:
    """Writes the portfolios of one book into `folder`, each period's rows only once.

    `size` is the bytes of the rows so far.
    """

    def __init__(self, folder: Path) -> None:
        self.size = 0
        self._folder = folder
        self._written: dict[int, tuple[pl.LazyFrame, str]] = {}  # the frame keeps its id in use

    def write(self, planned: Planned) -> Path:
        """The pickle from which a kernel's `open_portfolio` gets the portfolio and its cover."""
        prepared = Prepared(planned.portfolio, planned.job.cover, planned.job.parameters)
        path = self._folder / f"{uuid4().hex}.pickle"
        with path.open("wb") as file:
            _Pickler(file, self).dump(prepared)
        return path

    def file_of(self, rows: pl.LazyFrame) -> str:
        """The file that holds `rows`, in one batch, so that its columns are read in one piece."""
        if id(rows) not in self._written:
            path = self._folder / f"{uuid4().hex}.arrow"
            frame = rows.collect()
            frame.write_ipc(path, record_batch_size=max(frame.height, 1))
            self._written[id(rows)] = rows, str(path)
            self.size += path.stat().st_size
        return self._written[id(rows)][1]


class _Pickler(pickle.Pickler):
    def __init__(self, file: IO[bytes], spool: Spool) -> None:
        super().__init__(file)
        self._spool = spool

    def reducer_override(self, obj: Any) -> Any:
        """Rows become a scan of their file, so that a kernel reads only the columns it uses."""
        if isinstance(obj, pl.LazyFrame):
            return partial(pl.scan_ipc, glob=False), (self._spool.file_of(obj),)
        return NotImplemented
