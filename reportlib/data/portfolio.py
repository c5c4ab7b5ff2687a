"""All that a report for one model and period may see."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from reportlib.config import Model, Policy, Setup
from reportlib.data import slices
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice


@dataclass(frozen=True, eq=False)
class Portfolio:
    """The reference, and the monitored periods up to the report's, in time order.

    `excluded` counts by cause the rows that are in none of these samples. `counts` are further
    lines for the reconciliation, about no row of the main source.
    """

    setup: Setup
    reference: Sample
    reference_span: str
    periods: tuple[Sample, ...]
    excluded: dict[str, int]
    counts: dict[str, int]

    @property
    def model(self) -> Model:
        """The model's settings."""
        return self.setup.model

    @property
    def policy(self) -> Policy:
        """The limits that apply to this model."""
        return self.setup.model.policy

    @property
    def current(self) -> Sample:
        """The report's period, on which drift is judged."""
        return self.periods[-1]

    @property
    def mature(self) -> tuple[Sample, ...]:
        """The monitored periods whose outcomes are known."""
        return tuple(sample for sample in self.periods if sample.mature)

    @property
    def judged(self) -> Sample | None:
        """The latest mature period, on which ranking and calibration are judged."""
        return self.mature[-1] if self.mature else None

    @property
    def deciding(self) -> list[Sample]:
        """The samples on which the report's verdicts rest."""
        return list(dict.fromkeys(filter(None, (self.reference, self.judged, self.current))))

    def slices(self, column: str) -> list[Slice]:
        """The values of a segment, with the small ones pooled, the same for every chapter."""
        sample = (self.judged or self.reference).tested
        return slices.by_segment(sample, column, self.model.label(column), self.policy.min_cell)

    def before(self, sample: Sample | None) -> Sample | None:
        """The monitored period before `sample`."""
        place = self.periods.index(sample) if sample else 0
        return self.periods[place - 1] if place else None

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the rows and columns used. Later rows of the source do not change it."""
        samples = [(s.label, s.digest) for s in (self.reference, *self.periods)]
        # The counts go in without their wording, which a later release may change.
        parts = [samples, sorted(self.excluded.values()), sorted(self.counts.values())]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def __repr__(self) -> str:
        return f"<Portfolio of {self.setup.name} for {self.current.label}>"
