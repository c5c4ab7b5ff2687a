"""The bank's policy: the limits past which a light turns amber or red."""

from typing import Self

from pydantic import Field, model_validator

from reportlib.config.base import Strict


class Limit(Strict):
    """A gap of `amber` or more matters, and one of `red` or more is serious."""

    amber: float = Field(ge=0)
    red: float = Field(ge=0)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.amber > self.red:
            raise ValueError(f"amber ({self.amber}) must not be above red ({self.red}).")
        return self


class Significance(Strict):
    """A p-value under `amber` is evidence, and one under `red` is strong evidence."""

    amber: float = Field(gt=0, lt=1)
    red: float = Field(gt=0, lt=1)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.red > self.amber:
            raise ValueError(f"red ({self.red}) must not be above amber ({self.amber}).")
        return self


class Policy(Strict):
    """Every limit. The report prints each one under its `title`."""

    psi: Limit = Field(Limit(amber=0.10, red=0.25), title="Population stability index (PSI)")
    gini_drop: Limit = Field(
        Limit(amber=0.10, red=0.20), title="Fall in Gini, as a share of the reference's"
    )
    calibration_gap: Limit = Field(
        Limit(amber=0.20, red=0.50),
        title="Gap between observed and predicted events, as a share of the smaller",
    )
    excluded_share: Limit = Field(
        Limit(amber=0.01, red=0.10), title="Share of rows with no score, outcome or date"
    )
    missing_rise: Limit = Field(
        Limit(amber=0.05, red=0.20), title="Rise in a feature's share of missing values"
    )
    p_value: Significance = Field(Significance(amber=0.05, red=0.01), title="p-value")
    min_events: int = Field(10, ge=1, title="Fewest events for a test")
    min_cell: int = Field(10, ge=1, title="Fewest rows for a category to be named")
