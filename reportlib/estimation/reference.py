"""What the methods learn from the labelled reference. Each part is fitted when first needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reportlib.drift.domain import DomainReference, domain_reference
from reportlib.estimation.calibrators import PiecewiseLinear, fit_curve, fit_isotonic, normal_scores
from reportlib.estimation.expected import ScoredRows, realised_metrics
from reportlib.estimation.reweighting import Reweighting, fit_reweighting
from reportlib.formats import counted
from reportlib.metrics.inputs import Floats

MIN_EVENTS = {"constant": 10, "drift_signal": 20, "cbpe": 20, "pape": 20, "auto": 20}
MIN_ROWS = {"constant": 20, "drift_signal": 200, "cbpe": 100, "pape": 200, "auto": 200}


@dataclass(frozen=True, eq=False)
class Reference:
    """The reference's rows, outcomes and any `dates`, and the choices that all periods share."""

    rows: ScoredRows
    y: Floats
    features: tuple[str, ...]
    cutoff: float | None
    seed: int
    dates: pl.Series | None = None

    def too_small(self, method: str) -> str:
        """Why `method` cannot be fitted, or nothing if it can."""
        events = int(self.y.sum())
        needs = [
            (events, "event", MIN_EVENTS[method]),
            (self.y.size - events, "non-event", MIN_EVENTS[method]),
            (self.y.size, "row", MIN_ROWS[method]),
        ]
        for count, noun, minimum in needs:
            if count < minimum:
                return f"The reference has {counted(count, noun)}, and this method needs {minimum}."
        return ""

    @cached_property
    def realised(self) -> Floats:
        """The reference's own metrics."""
        return realised_metrics(self.rows, self.y, self.cutoff)

    @cached_property
    def isotonic(self) -> PiecewiseLinear:
        """CBPE's chance of the event at each score."""
        return fit_isotonic(self.rows, self.y)

    @cached_property
    def normal_score(self) -> PiecewiseLinear:
        """The normal score of each score."""
        return normal_scores(self.rows)

    @cached_property
    def curve(self) -> PiecewiseLinear:
        """The log-odds of the event at each normal score."""
        rows = self.rows
        rate = np.average(self.y, weights=rows.weights)
        start = float(np.log(rate / (1 - rate)))
        fitted = fit_curve(
            self.normal_score.values, rows.mean_by_score(self.y), rows.mass * rows.size, start
        )
        return PiecewiseLinear(fitted.scores, fitted.values + start)

    @cached_property
    def domain(self) -> DomainReference:
        """The encoded sample that periods are compared with."""
        rows = self.rows
        return domain_reference(
            rows.frame, self.features, rows.design, customers=rows.customers, seed=self.seed
        )

    @cached_property
    def reweighting(self) -> Reweighting:
        """The sample that is weighted to resemble each period."""
        return fit_reweighting(
            self.rows, self.y, self.normal_score, self.curve, self.features, self.dates, self.seed
        )
