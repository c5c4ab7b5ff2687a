"""For `estimate_performance`: one label-free method, period by period as outcomes mature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reportlib.drift.domain import fit_domain
from reportlib.errors import UndefinedError
from reportlib.estimation.expected import ScoredRows, realised_metrics
from reportlib.estimation.forecast import Forecast, forecast
from reportlib.estimation.inputs import Columns, as_outcomes
from reportlib.estimation.methods import bands, coverage_warning
from reportlib.estimation.reference import Reference
from reportlib.estimation.signals import Regressor, SignalModel, Signals, chunk_rows_for
from reportlib.estimation.table import PeriodEstimate
from reportlib.estimation.tracking import MEMORY, Step
from reportlib.metrics.inputs import Integers


@dataclass(frozen=True, slots=True)
class LabelFree:
    """A method with its arguments. `metrics` are positions in `METRICS`."""

    method: str
    metrics: Sequence[int]
    level: float
    target: str | None
    label_lag: int | None
    chunk_size: int | None
    signals: Signals
    regressor: Regressor | None

    def estimates(
        self, reference: Reference, current: Columns, parts: Sequence[Integers]
    ) -> list[PeriodEstimate]:
        """The estimate of each part of `current`, from the outcomes that were known by then."""
        lag = self.label_lag or 0
        outcomes = current.get(self.target) if self.target and lag else None
        try:
            signal_model = self._signal_model(reference, parts)
        except UndefinedError as error:
            return [PeriodEstimate(reason=str(error))] * len(parts)

        found = []
        history: list[Step] = []
        for position, picked in enumerate(parts):
            rows = current.rows(picked)
            try:
                step = Step(position, _forecast(reference, rows, self.method, signal_model))
            except UndefinedError as error:
                reason = f"The period is too small for this method. {error}"
                found.append(PeriodEstimate(reason=reason))
                continue
            known = [past for past in history[-MEMORY - lag :] if past.position <= position - lag]
            by_metric = {
                metric: bands(known, step, metric, self.level).get(self.method)
                for metric in self.metrics
            }
            found.append(PeriodEstimate(by_metric, coverage_warning(step.forecast)))
            if outcomes is not None and position + lag < len(parts):
                history += self._matured(reference, rows, step, outcomes.gather(picked))
        return found

    def _signal_model(self, reference: Reference, parts: Sequence[Integers]) -> SignalModel | None:
        if self.method != "drift_signal" or not parts:
            return None
        size = self.chunk_size or chunk_rows_for(parts[0].size)
        return SignalModel(
            reference, list(self.metrics), size, signals=self.signals, regressor=self.regressor
        )

    def _matured(
        self, reference: Reference, rows: ScoredRows, step: Step, outcomes: pl.Series
    ) -> list[Step]:
        """The period as later ones may learn from it: its rows whose outcomes are known, if any."""
        known = np.flatnonzero(outcomes.is_not_null().to_numpy())
        if not known.size:
            return []
        y = as_outcomes(outcomes.drop_nulls(), self.target or "", "current")
        expected = step.forecast
        if known.size < outcomes.len():
            rows = rows.take(known, reference.features)
            method = "auto" if self.method == "pape" else self.method  # few rows may be left
            expected = _forecast(reference, rows, method, None)
        return [Step(step.position, expected, realised_metrics(rows, y, reference.cutoff))]


def _forecast(
    reference: Reference, rows: ScoredRows, method: str, signal_model: SignalModel | None
) -> Forecast:
    domain = None
    if method in ("pape", "auto") and reference.features:
        try:
            domain = fit_domain(reference.domain, rows.frame, rows.design)
        except UndefinedError:
            if method == "pape":  # `auto` does without
                raise
    found = forecast(reference, rows, [method], domain)
    if signal_model:
        found.by_method["drift_signal"] = signal_model.predict(rows)
    return found
