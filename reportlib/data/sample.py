"""The rows of one period, or of the reference."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportlib.data import roles
from reportlib.periods import Period


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows under the names in `roles`. Unless it is `mature`, every outcome is null.

    `period` is None for the reference. `subset` says how the rows were chosen from `source`.
    """

    label: str
    rows: pl.DataFrame
    mature: bool
    period: Period | None = None
    higher_is_safer: bool = False
    source: "Sample | None" = None
    subset: str = ""

    def where(self, condition: pl.Expr) -> "Sample":
        """The rows that meet `condition`."""
        rows = self.rows.filter(condition)
        if rows.height == self.n:
            return self
        subset = hashlib.sha256(condition.meta.serialize()).hexdigest()
        return replace(self, rows=rows, source=self, subset=subset)

    def having(self, column: str) -> "Sample":
        """The rows in which `column` is filled: none, if a separate reference lacks it."""
        if column not in self.rows:
            return self.where(pl.lit(False))
        return self.where(pl.col(column).is_not_null()) if self.rows[column].has_nulls() else self

    @cached_property
    def scored(self) -> "Sample":
        """The rows with a score."""
        return self.having(roles.SCORE)

    @cached_property
    def tested(self) -> "Sample":
        """The rows with a score and a known outcome."""
        return self.scored.having(roles.TARGET)

    @property
    def n(self) -> int:
        """The number of rows, whatever their weights."""
        return self.rows.height

    @property
    def events(self) -> int:
        """The number of rows that are known to be events."""
        return int(self.rows[roles.TARGET].sum())

    @property
    def y(self) -> NDArray[np.int8]:
        """The outcomes of a `tested` sample."""
        return self.rows[roles.TARGET].to_numpy()

    @property
    def score(self) -> NDArray[np.float64]:
        """The score as the source has it."""
        return self.rows[roles.SCORE].to_numpy()

    @property
    def risk(self) -> NDArray[np.float64]:
        """The score, turned by its declared direction so that higher is riskier."""
        return self.risk_of(roles.SCORE)

    def risk_of(self, column: str) -> NDArray[np.float64]:
        """`risk` for another score of the model's kind, such as a challenger."""
        values = self.rows[column].to_numpy()
        return -values if self.higher_is_safer else values

    @property
    def weight(self) -> NDArray[np.float64] | None:
        """The weights, if the settings name any."""
        return self.rows[roles.WEIGHT].to_numpy() if roles.WEIGHT in self.rows else None

    @cached_property
    def clusters(self) -> NDArray[np.int64] | None:
        """A code from 0 up for each row's customer, or None if no customer repeats."""
        codes = customer_codes([self])
        return None if codes is None else codes[0]

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the rows' values, the same for any file format and library version."""
        texts = self.rows.select(pl.col(pl.String).fill_null("\x00").str.join("\x1f"))
        numbers = self.rows.select(pl.exclude(pl.String).to_physical().cast(pl.Float64))
        digest = hashlib.sha256()
        for name in sorted(self.rows.columns):
            digest.update(f"{name}\x1e{self.n}\x1e".encode())
            if name in texts:
                digest.update(texts[name].item().encode())
            else:
                digest.update(np.ascontiguousarray(numbers[name].to_numpy()).data)
        return digest.hexdigest()

    @cached_property
    def cache_key(self) -> str:
        """What `reportlib.cache` knows this sample by."""
        rows = f"{self.source.cache_key} {self.subset}" if self.source else self.digest
        return f"{rows} {self.label} {self.period} {self.mature} {self.higher_is_safer}"


def customer_codes(samples: Sequence[Sample]) -> list[NDArray[np.int64]] | None:
    """Codes that the samples share, one for each customer, or None if no customer repeats.

    A row with no identifier is a customer of its own.
    """
    if any(roles.ID not in sample.rows for sample in samples):
        return None
    ids = pl.concat([sample.rows[roles.ID] for sample in samples])
    known = ids.drop_nulls().unique(maintain_order=True)
    if known.len() + ids.null_count() == ids.len():
        return None
    codes = ids.cast(pl.Enum(known)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy().copy()
    codes[codes < 0] = known.len() + np.arange(ids.null_count())
    return np.split(codes, np.cumsum([sample.n for sample in samples])[:-1])
