"""A model's source as typed, checked columns."""

from dataclasses import dataclass, field

import polars as pl

from reportlib.config import Setup
from reportlib.data import roles


@dataclass(frozen=True)
class Loaded:
    """Every row of the source in its order, under the names in `roles`.

    Features are Float64 or String, with null for whatever is missing. `reference` is the separate
    reference source, which may lack all but the target and score. `counts` are lines for the
    reconciliation that belong to no period, such as outcomes that match no row.
    """

    rows: pl.DataFrame
    reference: pl.DataFrame | None = None
    counts: dict[str, int] = field(default_factory=dict)


def load_rows(setup: Setup) -> Loaded:
    m = setup.model
    raw = pl.read_parquet(setup.locate(str(m.data)))
    c = pl.col
    columns = {roles.TARGET: c(m.target).cast(pl.Int8), roles.PERIOD: c(m.period)}
    numbers = {roles.SCORE: m.score, roles.WEIGHT: m.weight, roles.EXPOSURE: m.exposure}
    numbers |= {roles.challenger(name): name for name in m.challengers}
    numbers |= {name: name for name in m.features if raw[name].dtype.is_numeric()}
    columns |= {name: c(name).cast(pl.String) for name in m.features}
    columns |= {k: c(v).cast(pl.Float64).fill_nan(None) for k, v in numbers.items() if v}
    columns |= {roles.segment(name): c(name).cast(pl.String) for name in m.segments}
    flags = {roles.OVERRIDDEN: m.overridden, roles.OUTDATED: m.outdated}
    columns |= {k: c(v).cast(pl.Boolean) for k, v in flags.items() if v}
    if m.id:
        columns[roles.ID] = c(m.id).cast(pl.String)
    if m.grade:
        scale = pl.Enum(m.grades)
        columns[roles.GRADE] = c(m.grade).cast(pl.String).cast(scale).to_physical().cast(pl.Int16)
    if m.reference.column:
        columns[roles.IN_REFERENCE] = c(m.reference.column).cast(pl.String) == m.reference.value
    if m.where:
        columns[roles.IN_SCOPE] = pl.sql_expr(m.where)
    return Loaded(raw.select(**columns))
