"""Keep the features of a large book on disk, so that memory holds a few columns at a time."""

import tempfile
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from reportlib.data import roles
from reportlib.errors import DataError

_BLOCK_ROWS = 250_000  # a period's rows are read from a file in whole blocks


def as_coded(column: pl.Series) -> pl.Series:
    """Labels as an Enum of their own values, which is quick to count and small. Others stay."""
    if column.dtype != pl.String or column.name == roles.ID:
        return column
    return column.cast(pl.Enum(column.unique().drop_nulls().sort()))


def decoded(rows: pl.LazyFrame) -> pl.LazyFrame:
    """With text in place of the columns that are `as_coded`."""
    types = rows.collect_schema()
    coded = [name for name, dtype in types.items() if dtype == pl.Enum]
    return rows.cast(dict.fromkeys(coded, pl.String)) if coded else rows


class Spill:
    """Columns in temporary files that have no name, and so go when their last user does.

    The files are in order of `periods`, so that a period's rows lie together. `positions` gives
    each row's place in them.
    """

    def __init__(self, periods: pl.Series) -> None:
        self.positions = pl.int_range(len(periods), dtype=pl.UInt32, eager=True)
        self._scans: list[pl.LazyFrame] = []
        self._order = None
        if not periods.is_sorted():
            self._order = np.argsort(periods.rank("dense").fill_null(0).to_numpy(), kind="stable")
            self.positions = self.positions.clone().scatter(self._order, self.positions)

    def add(self, columns: pl.DataFrame) -> None:
        """Write further columns, which have a value for each of the periods' rows."""
        columns = pl.DataFrame([as_coded(column) for column in columns])
        columns = columns if self._order is None else columns[self._order]
        try:
            with tempfile.TemporaryFile() as file:
                columns.write_ipc(file, record_batch_size=_BLOCK_ROWS)
                file.seek(0)
                self._scans.append(pl.scan_ipc(file))  # which keeps the file open for itself
        except OSError as error:
            raise DataError(
                f"The features of a large book go into the temporary folder, which failed "
                f"({error}). Set TMPDIR to a folder on a disk with room for them."
            ) from None

    def beside(self, rows: pl.DataFrame) -> pl.LazyFrame:
        """`rows` with their columns from the files in place of `roles.POSITION`."""
        positions = rows[roles.POSITION]
        first, last = (int(end or 0) for end in (positions.min(), positions.max()))  # type: ignore[arg-type]
        picked = pl.all().gather(pl.lit(positions - first))
        columns = (scan.slice(first, last - first + 1).select(picked) for scan in self._scans)
        return side_by_side([rows.drop(roles.POSITION).lazy(), *map(decoded, columns)])


def side_by_side(frames: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    """Frames of one height as one, of which a query reads only the columns that it uses.

    A horizontal `concat` would read from every frame, to compare their heights.
    """
    schemas = [frame.collect_schema() for frame in frames]
    types = {name: dtype for schema in schemas for name, dtype in schema.items()}

    def read(
        names: list[str] | None, condition: pl.Expr | None, n_rows: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        names = names or list(types)
        queries = [
            frame.select(own).slice(0, n_rows)
            for frame, schema in zip(frames, schemas, strict=True)
            if (own := [name for name in names if name in schema])
        ]
        columns = {c.name: c for part in pl.collect_all(queries, engine="in-memory") for c in part}
        rows = pl.DataFrame([columns[name] for name in names])
        yield rows if condition is None else rows.filter(condition)

    return register_io_source(read, schema=types)
