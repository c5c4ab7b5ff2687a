"""Hand a portfolio to a kernel through private files, so that the command need not keep it."""

import pickle
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from uuid import uuid4

import polars as pl

from reportlib.data.batches import column_batches, two_at_a_time
from reportlib.data.spill import as_coded, decoded, side_by_side
from reportlib.sections.prepared import Prepared

if TYPE_CHECKING:  # a kernel imports this module to read the pickle
    from reportlib.runner.plan import Planned


class Spool:
    """Writes the portfolios of one book into `folder`, each period's rows only once.

    `size` is the bytes of the rows so far.
    """

    def __init__(self, folder: Path) -> None:
        self.size = 0
        self._folder = folder
        self._written: dict[int, tuple[pl.LazyFrame, list[Path]]] = {}  # a frame keeps its id

    def write(self, planned: "Planned") -> Path:
        """The pickle from which a kernel's `open_portfolio` gets the portfolio and its cover."""
        prepared = Prepared(planned.portfolio, planned.job.cover, planned.job.parameters)
        path = self._folder / f"{uuid4().hex}.pickle"
        with path.open("wb") as file:
            _Pickler(file, self).dump(prepared)
        return path

    def files_of(self, rows: pl.LazyFrame) -> list[Path]:
        """The files that hold the columns of `rows`: one, unless they are too many for memory."""
        if id(rows) not in self._written:
            height = rows.select(pl.len()).collect().item()
            batches = column_batches(rows.collect_schema().names(), height)
            write = partial(self._write, rows, is_coded=len(batches) > 1)
            paths = list(two_at_a_time(write, batches))
            self.size += sum(path.stat().st_size for path in paths)
            self._written[id(rows)] = rows, paths
        return self._written[id(rows)][1]

    def _write(self, rows: pl.LazyFrame, names: Sequence[str], *, is_coded: bool) -> Path:
        """In one block, so that a column is read in one piece."""
        path = self._folder / f"{uuid4().hex}.arrow"
        frame = rows.select(names).collect(engine="in-memory")
        if is_coded:
            frame = pl.DataFrame([as_coded(column) for column in frame])
        frame.write_ipc(path, record_batch_size=max(frame.height, 1))
        return path


class _Pickler(pickle.Pickler):
    def __init__(self, file: IO[bytes], spool: Spool) -> None:
        super().__init__(file)
        self._spool = spool

    def reducer_override(self, obj: Any) -> Any:
        """Rows become a scan of their files, so that a kernel reads only the columns it uses."""
        if isinstance(obj, pl.LazyFrame):
            return _scan, (self._spool.files_of(obj),)
        return NotImplemented


def _scan(paths: list[Path]) -> pl.LazyFrame:
    scans = [pl.scan_ipc(path, glob=False) for path in paths]
    return side_by_side(list(map(decoded, scans))) if len(scans) > 1 else scans[0]
