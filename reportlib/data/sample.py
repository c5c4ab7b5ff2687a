"""The rows of one period, or of the reference."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportlib.config import Model
from reportlib.config.model import Scaling
from reportlib.data import roles
from reportlib.data.batches import column_batches, two_at_a_time
from reportlib.data.spill import as_coded
from reportlib.drift.frames import FrameView
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Floats, Integers, WeightKind
from reportlib.periods import Period

_SMALL_CELLS = 200_000  # up to which one query for all columns beats one for each

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows under the names in `roles`. Unless it is `mature`, every outcome is null.

    A column is loaded from `source` when it is used: `sample[name]` gives one, and `rows` all,
    under the `names` that they have in the user's data.
    `period` is None for the reference. `withheld` counts the outcomes that are hidden because the
    others are still empty. One with too few customers to be shown has no rows, and holds its real
    self in `concealed`. A sample made from `parents` says how in `recipe`.
    """

    label: str
    source: pl.LazyFrame = field(repr=False)
    mature: bool
    period: Period | None = None
    higher_is_safer: bool = False
    weight_kind: WeightKind = "sampling"
    has_events: bool = True
    special: Mapping[str, Sequence[float]] = field(default_factory=dict)  # codes, by feature
    min_cell: int = 1
    names: Mapping[str, str] = field(default_factory=dict, repr=False)
    grades: tuple[str, ...] = field(default=(), repr=False)
    bins: Mapping[str, dict[str, Any]] = field(default_factory=dict, repr=False)  # for `fit_bins`
    edges: Mapping[str, Sequence[float]] = field(default_factory=dict, repr=False)  # the settings'
    scaling: Scaling | None = field(default=None, repr=False)
    holds_features: bool = True  # those of a large book are read anew for each use
    withheld: int = 0
    in_default: tuple[int, int] = (0, 0)  # the rows left out for a PD of 1, and their known events
    set_aside: "Sample | None" = field(default=None, repr=False)  # by an annual cohort
    concealed: "Sample | None" = field(default=None, repr=False)
    parents: tuple["Sample", ...] = field(default=(), repr=False)
    recipe: str = field(default="", repr=False)

    @classmethod
    def of(
        cls,
        label: str,
        rows: pl.DataFrame,
        model: Model,
        *,
        mature: bool,
        period: Period | None = None,
    ) -> Self:
        """A sample of a model's rows."""
        is_safer, has_events = model.score_kind == "higher_is_safer", model.traits.has_events
        about = (is_safer, model.weight_kind, has_events, model.special, model.policy.min_cell)
        sample = cls(
            label, rows.lazy(), mature, period, *about, roles.source_names(model), model.grades
        )
        edges = {roles.SCORE if name == model.score else name: x for name, x in model.bins.items()}
        bins = {name: {"edges": x} for name, x in edges.items() if name != roles.SCORE}
        return replace(sample, bins=bins, edges=edges, scaling=model.scaling)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __getitem__(self, column: str) -> pl.Series:
        """A period keeps what it has loaded, and its pools share that."""
        if column not in self and not column.startswith("@"):
            return self.rows[column]
        if not self.parents and (self.holds_features or column.startswith("@")):
            if column not in self._loaded:
                is_small = self.holds_features and self.n * len(self.columns) <= _SMALL_CELLS
                names = self.columns if is_small and column in self else [column]
                self._loaded.update(self._read(*names).to_dict())
            return self._loaded[column]
        if self.parents and not self.recipe and all(column in part for part in self.parents):
            return pl.concat([part[column] for part in self.parents], rechunk=False)
        return self._read(column).to_series()

    @cached_property
    def _loaded(self) -> dict[str, pl.Series]:
        return {}

    def get(self, column: str) -> pl.Series | None:
        """A column, or None if the sample has none of that name."""
        return self[column] if column in self.columns else None

    def select(self, *columns: str) -> pl.DataFrame:
        """A frame of these columns alone."""
        return self._read(*columns) if self.recipe else pl.DataFrame([self[x] for x in columns])

    def view(self, *columns: str) -> FrameView:
        """Like `select`, but each column is `coded`, and loaded only when it is used."""
        return FrameView(self.coded, columns, self.n)

    def by_column(self, function: Callable[[str], T], columns: Sequence[str]) -> dict[str, T]:
        """`function` of each name. A large book's columns are long enough to repay a thread."""
        each = map if self.holds_features else two_at_a_time
        return dict(zip(columns, each(function, columns), strict=True))

    def coded(self, column: str) -> pl.Series:
        """A column `as_coded`. Even a large book keeps its labels in this form."""
        values = self._coded[column] if column in self._coded else as_coded(self[column])
        if values.dtype == pl.Enum:
            self._coded[column] = values
        return values

    @cached_property
    def _coded(self) -> dict[str, pl.Series]:
        return {}

    def _read(self, *columns: str | pl.Expr) -> pl.DataFrame:
        return self.source.select(*columns).collect(engine="in-memory")

    @cached_property
    def columns(self) -> list[str]:
        """The names of the columns."""
        # On a copy: Polars can deadlock if another thread queries the same frame meanwhile.
        return self.source.clone().collect_schema().names()

    @cached_property
    def rows(self) -> pl.DataFrame:
        """A frame of the columns that the model uses, under their own names."""
        names = {role: name for role, name in self.names.items() if role in self}
        frame = self._read(*names)
        for role in names.keys() & {roles.GRADE, roles.GRADE_BEFORE}:
            scale = pl.Series(role, self.grades, pl.Enum(self.grades))
            frame = frame.with_columns(scale.gather(frame[role]))
        return frame.rename(names)

    def where(self, condition: pl.Expr) -> "Sample":
        """The rows that meet `condition`."""
        recipe = hashlib.sha256(condition.meta.serialize()).hexdigest()
        chosen = replace(self, source=self.source.filter(condition), parents=(self,), recipe=recipe)
        return self if chosen.n == self.n else chosen

    def having(self, column: str) -> "Sample":
        """The rows in which `column` is filled: none, if a separate reference lacks it."""
        if column not in self:
            return self.where(pl.lit(False))
        return self.where(pl.col(column).is_not_null()) if self[column].has_nulls() else self

    @property
    def as_read(self) -> "Sample":
        """The sample with all of its rows, of which only the number and the hash may be shown."""
        return self.concealed or self

    @cached_property
    def scored(self) -> "Sample":
        """The rows with a score."""
        return self.having(roles.SCORE)

    @cached_property
    def booked(self) -> "Sample":
        """The rows that were not declined, which alone can have an outcome."""
        has_decisions = roles.DECISION in self
        return self.where(pl.col(roles.DECISION).fill_null(True)) if has_decisions else self

    @property
    def has_declined(self) -> bool:
        """Whether any row was declined."""
        return self.booked is not self

    @cached_property
    def tested(self) -> "Sample":
        """The rows with a score and a known outcome."""
        return self.scored.having(roles.TARGET)

    @cached_property
    def n(self) -> int:
        """The number of rows, whatever their weights."""
        if self.parents and not self.recipe:
            return sum(part.n for part in self.parents)
        return self._read(pl.len()).item()

    @cached_property
    def events(self) -> int:
        """The number of rows that are known to be events."""
        return int(self[roles.TARGET].sum()) if self.has_events else 0

    @property
    def counts(self) -> dict[str, Any]:
        """`n` and `events` as results have them: no events if they are hidden, or are amounts."""
        is_shown = self.mature and self.has_events and not (self.concealed or self._is_near_tested)
        return {"n": self.as_read.n, "events": self.events if is_shown else None}

    @cached_property
    def _is_near_tested(self) -> bool:
        """Whether its events, less those of its periods' tested rows, are those of a few rows."""
        return 0 < abs(self[roles.TARGET].count() - self._tested_in_periods) < self.min_cell

    @property
    def _tested_in_periods(self) -> int:
        return sum(p._tested_in_periods for p in self.parents) if self.parents else self.tested.n

    @property
    def has_frequencies(self) -> bool:
        """Whether its weights count repeated rows."""
        return self.weight_kind == "frequency" and roles.WEIGHT in self

    @property
    def records(self) -> float:
        """The number of rows, of which each counts as its frequency weight, if it has one."""
        return float(self[roles.WEIGHT].sum()) if self.has_frequencies else self.n

    @cached_property
    def with_event(self) -> "Sample":
        """The rows that are known to be events."""
        return self.where(pl.col(roles.TARGET) == 1)

    @cached_property
    def unresolved(self) -> "Sample":
        """The scored rows of a mature sample whose workout is still open."""
        is_dated = self.mature and roles.RESOLVED in self
        return self.scored.where(pl.col(roles.RESOLVED).is_null() if is_dated else pl.lit(False))

    @cached_property
    def y(self) -> NDArray[Any]:
        """The outcomes of a `tested` sample."""
        return self[roles.TARGET].to_numpy()

    @cached_property
    def score(self) -> Floats:
        """The score as the source has it."""
        return self[roles.SCORE].to_numpy()

    @property
    def pd(self) -> Floats:
        """The score of a model that `has_pds`, as a probability."""
        if not (scaling := self.scaling):
            return self.score
        doublings = np.clip((self.score - scaling.points) / scaling.pdo, -40, 40)
        return 1 / (1 + scaling.odds * 2**doublings)

    @property
    def risk(self) -> Floats:
        """The score, turned by its declared direction so that higher is riskier."""
        return self.risk_of(roles.SCORE)

    def risk_of(self, column: str) -> Floats:
        """`risk` for the grade, or for another score of the model's kind, such as a challenger."""
        values = self.score if column == roles.SCORE else self[column].to_numpy()
        return -values if self.higher_is_safer and column != roles.GRADE else values

    @cached_property
    def weight(self) -> Floats | None:
        """The weights, if the settings name any."""
        return self[roles.WEIGHT].to_numpy() if roles.WEIGHT in self else None

    @property
    def has_weight(self) -> bool:
        """Whether any row counts."""
        return bool(self.n) and (self.weight is None or bool(self.weight.any()))

    @cached_property
    def design(self) -> Design:
        """The weights, their kind, and the customers if any repeats."""
        codes = customer_codes([self])
        return Design(self.weight, self.weight_kind, codes[0] if codes else None)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the rows' values, the same for any file format and library version."""
        digest = hashlib.sha256()
        batches = column_batches(sorted(self.columns), self.n)
        for frame in two_at_a_time(lambda batch: self._read(*batch), batches):
            for column in frame:
                digest.update(f"{column.name}\x1e{self.n}\x1e".encode())
                if column.dtype == pl.String:
                    digest.update(column.fill_null("\x00").str.join("\x1f").item().encode())
                else:
                    numbers = column.to_physical().cast(pl.Float64).to_numpy()
                    digest.update(np.ascontiguousarray(numbers).data)
        return digest.hexdigest()

    @cached_property
    def cache_key(self) -> str:
        """What `reportlib.cache` knows this sample by."""
        rows = " ".join(parent.cache_key for parent in self.parents) or self.digest
        about = (self.label, self.period, self.mature, self.higher_is_safer, self.weight_kind)
        return (
            f"{rows} {self.recipe} {about} {self.special} {self.bins} {self.edges} {self.scaling}"
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the source and the small facts, and no column that was loaded."""
        kept = {"n", "digest", *(each.name for each in fields(self))}
        return {name: value for name, value in vars(self).items() if name in kept}


def pooled(samples: Sequence[Sample]) -> Sample:
    """The rows of several periods as one sample, labelled FIRST..LAST."""
    label = f"{samples[0].label}..{samples[-1].label}"
    source = pl.concat([sample.source for sample in samples], how="diagonal")
    small = [sample.concealed for sample in samples if sample.concealed]
    concealed = pooled(small) if len(small) == len(samples) else None
    last = replace(samples[-1], concealed=concealed, recipe="")
    return replace(last, label=label, source=source, parents=tuple(samples))


def customer_codes(samples: Sequence[Sample]) -> list[Integers] | None:
    """Codes that the samples share, one for each customer, or None if no customer repeats.

    A row with no identifier is a customer of its own.
    """
    if any(roles.ID not in sample for sample in samples):
        return None
    ids = pl.concat([sample[roles.ID] for sample in samples])
    known = ids.drop_nulls().unique(maintain_order=True)
    if known.len() + ids.null_count() == ids.len():
        return None
    codes = ids.cast(pl.Enum(known)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy().copy()
    codes[codes < 0] = known.len() + np.arange(ids.null_count())
    return np.split(codes, np.cumsum([sample.n for sample in samples])[:-1])
