"""Every method's estimate for every period of a portfolio, from what was known at the time."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np

from reportlib.cache import cached
from reportlib.checks import Undefined
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import customers
from reportlib.errors import UndefinedError
from reportlib.estimation.expected import METRICS, realised_metrics
from reportlib.estimation.forecast import Forecast, forecast
from reportlib.estimation.methods import METHODS, bands
from reportlib.estimation.signals import SignalModel, chunk_rows_for
from reportlib.estimation.tracking import Band, Step
from reportlib.formats import counted
from reportlib.metrics.delong import delong
from reportlib.metrics.inputs import Floats
from reportlib.periods import add_months
from reportlib.sections.common import effective_sizes, lacks_events
from reportlib.sections.learners import (
    LearnerSettings,
    domain_test,
    fitted_domain,
    fitted_reference,
    learner_settings,
    rows_of,
    with_weight,
)

SIGNAL_CHUNKS = 12


@dataclass(frozen=True, slots=True, eq=False)
class Baseline:
    """The reference's metrics, its AUC's variance times its rows, and the methods it cannot fit."""

    realised: dict[str, float]
    row_variance: float
    refusals: dict[str, str]

    @property
    def gini(self) -> float:
        """The reference's Gini."""
        return 2 * self.realised["auc"] - 1


@dataclass(frozen=True, slots=True, eq=False)
class Estimated:
    """One period. `bands` go by metric and method, and are empty if there is a `problem`.

    `realised` is the AUC of a mature period with enough events. `learnt_from` counts the periods
    whose outcomes `auto` could use.
    """

    sample: Sample
    bands: dict[str, dict[str, Band]]
    forecast: Forecast | None = None
    realised: float | None = None
    learnt_from: int = 0
    problem: str = ""

    def band(self, method: str, metric: str = "auc") -> Band | None:
        """One method's estimate of one metric, if it has one."""
        return self.bands.get(metric, {}).get(method)

    def gini(self, method: str) -> Band | None:
        """One method's estimate of the Gini, if it has one."""
        band = self.band(method)
        return Band(*(2 * end - 1 for end in astuple(band))) if band else None

    @property
    def realised_gini(self) -> float | None:
        """`realised` as a Gini."""
        return None if self.realised is None else 2 * self.realised - 1


@lru_cache(maxsize=1)  # the drift chapter shows the estimates too
def estimate_periods(portfolio: Portfolio) -> tuple[Baseline, list[Estimated]]:
    """Raises `UndefinedError` if the reference is too small for the model's method."""
    model, reference, settings = (
        portfolio.model,
        portfolio.reference.tested,
        learner_settings(portfolio),
    )
    if problem := lacks_events(portfolio, reference):
        raise UndefinedError(problem)
    chunk_rows = chunk_rows_for(portfolio.periods[0].booked.n)
    baseline = _baseline(reference, settings, chunk_rows)
    if refusal := baseline.refusals.get(model.estimation):
        raise UndefinedError(refusal)
    methods = tuple(method for method in METHODS if method not in baseline.refusals)

    results: list[Estimated] = []
    history: list[tuple[Sample, Step]] = []
    for position, period in enumerate(portfolio.periods):
        sample = period.tested if period.mature else period.booked.scored
        if problem := _too_small(portfolio, with_weight(sample)):
            results.append(Estimated(sample, {}, problem=problem))
            continue
        expected, realised = _period(reference, sample, settings, methods, chunk_rows)
        step, known = (
            Step(position, expected, realised),
            _known(history, sample, model.outcome_months),
        )
        found = {
            metric: _usable(bands(known, step, index, model.confidence), methods)
            for index, metric in enumerate(METRICS[:1] if sample.mature else METRICS)
        }
        shown = None if realised is None or lacks_events(portfolio, sample) else realised[0]
        results.append(Estimated(sample, found, expected, shown, len(known)))
        if sample.mature:
            history.append((sample, step))
    return baseline, results


def _usable(found: dict[str, Band], methods: Sequence[str]) -> dict[str, Band]:
    return {method: found[method] for method in methods if method in found}


def _known(history: list[tuple[Sample, Step]], sample: Sample, months: int) -> list[Step]:
    """A mature period is replayed as of its last day; any other stands at the data's cut-off."""
    today = sample.period.last_day if sample.period and sample.mature else None
    return [
        step
        for earlier, step in history
        if not (today and earlier.period and earlier.period.last_day)
        or add_months(earlier.period.last_day, months) <= today
    ]


def _too_small(portfolio: Portfolio, sample: Sample) -> str:
    """Why a period cannot be estimated, judged without its own outcomes. Empty if it can."""
    policy, classes = portfolio.policy, effective_sizes(portfolio.reference.tested)
    needed = max(int(np.ceil(policy.min_events * sum(classes) / min(classes))), policy.min_cell)
    if (size := customers(sample)) >= needed:
        return ""
    return (
        f"{sample.label} has {counted(size, 'scored customer')}. At the reference's event rate it "
        f"takes {needed:,} to expect {policy.min_events} events and as many non-events."
    )


@cached
def _baseline(reference: Sample, settings: LearnerSettings, chunk_rows: int) -> Baseline:
    fitted, sample = fitted_reference(reference, settings), with_weight(reference)
    refusals: dict[str, str] = {m: why for m in METHODS if (why := fitted.too_small(m))}
    if not settings.features:
        refusals["pape"] = "It compares features, and the settings name none."
    if "drift_signal" not in refusals:
        try:
            _signal_model(reference, settings, chunk_rows)
        except UndefinedError as error:
            refusals["drift_signal"] = str(error)
    area = delong(sample.y, sample.risk, sample.design)
    realised = dict(zip(METRICS, fitted.realised.tolist(), strict=True))
    return Baseline(realised, area.variance * fitted.rows.size, refusals)


@lru_cache(maxsize=1)
def _signal_model(reference: Sample, settings: LearnerSettings, chunk_rows: int) -> SignalModel:
    fitted, metrics = fitted_reference(reference, settings), list(range(len(METRICS)))
    return SignalModel(fitted, metrics, chunk_rows, signals="univariate", max_chunks=SIGNAL_CHUNKS)


@cached
def _period(
    reference: Sample,
    sample: Sample,
    settings: LearnerSettings,
    methods: tuple[str, ...],
    chunk_rows: int,
) -> tuple[Forecast, Floats | None]:
    rows, domain = rows_of(sample, settings), None
    if "pape" in methods and not isinstance(domain_test(reference, sample, settings), Undefined):
        domain = fitted_domain(reference, sample, settings)
    expected = forecast(fitted_reference(reference, settings), rows, methods, domain)
    if "drift_signal" in methods:
        signal_model = _signal_model(reference, settings, chunk_rows)
        expected.by_method["drift_signal"] = signal_model.predict(rows)
    if not sample.mature:
        return expected, None
    return expected, realised_metrics(
        rows, with_weight(sample).y.astype(np.float64), settings.cutoff
    )
