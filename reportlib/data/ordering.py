"""One order for a sample's rows, so that no figure depends on the order of the source."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reportlib.data import roles
from reportlib.data.batches import column_batches
from reportlib.metrics.inputs import Integers

_FIRST = (roles.PERIOD, roles.ID)
# Outcomes that arrive later move no row.
_LAST = (*roles.FOLLOW_UP, roles.TARGET, roles.MATCHED, roles.RESOLVED)
_LEADING_KEYS = 2  # the date, and an id or an amount, mostly leave no tie


def own_order(rows: pl.LazyFrame, height: int) -> Integers:
    """The rows' positions by date, and within a date in a shuffle that follows from the values."""
    types = rows.collect_schema()
    # Features come before the other roles, so that a score on another scale moves no row either.
    # Numbers come before labels, which tie more often and are slower to compare.
    others = sorted(
        set(types) - {*_FIRST, *_LAST},
        key=lambda name: (name.startswith("@"), types[name] == pl.String, name),
    )
    order = _sorted(rows, height, [name for name in (*_FIRST, *others, *_LAST) if name in types])
    sizes = [height]
    if roles.PERIOD in types:
        dates = rows.select(roles.PERIOD).collect(engine="in-memory").to_series()
        sizes = dates.gather(order).rle().struct.field("len").to_list()
    # NumPy keeps this generator's stream the same in all versions, so stored hashes hold.
    random = np.random.RandomState(0)
    for part in np.split(order, np.cumsum(sizes, dtype=int)[:-1]):
        random.shuffle(part)
    return order


def _sorted(rows: pl.LazyFrame, height: int, keys: Sequence[str]) -> Integers:
    """The positions in order of `keys`. Later keys are read only while some rows still tie."""
    order, tied = np.arange(height), np.arange(height)
    runs = pl.zeros(height, pl.UInt32, eager=True).alias("@run")
    for batch in (keys[:_LEADING_KEYS], *column_batches(keys[_LEADING_KEYS:], height)):
        if not tied.size:
            break
        cells = rows.select(batch).collect(engine="in-memory")[order[tied]].insert_column(0, runs)
        within = cells.select(pl.arg_sort_by(cells.columns)).to_series().to_numpy()
        order[tied] = order[tied][within]
        differs = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
        starts = cells[within].select(differs).to_series().to_numpy()
        is_tied = ~(starts & np.append(starts[1:], True))
        tied, runs = tied[is_tied], pl.Series("@run", np.cumsum(starts)[is_tied])
    return order
