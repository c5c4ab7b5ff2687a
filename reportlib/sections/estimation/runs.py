"""Every method's estimate for every period of a portfolio, from what was known at the time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np

from reportlib.cache import cached
from reportlib.config import Model
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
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
from reportlib.sections.learners import (
    Choices,
    choices_of,
    fitted_domain,
    fitted_reference,
    rows_of,
    weighty,
)
from reportlib.sections.ranking.measured import ranked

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
    """One period. `bands` go by metric and method, and are empty if there is a `shortage`.

    `realised` is the AUC of a mature period with enough events. `learnt_from` counts the periods
    whose outcomes `auto` could use. `has_fallen` is whether the AUC lies under the
    reference's, but for a chance within the policy's amber p-value.
    """

    sample: Sample
    bands: dict[str, dict[str, Band]]
    forecast: Forecast | None = None
    realised: float | None = None
    learnt_from: int = 0
    has_fallen: bool = False
    shortage: str = ""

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
    model, reference, choices = portfolio.model, portfolio.reference.tested, choices_of(portfolio)
    if shortage := ranked(portfolio, reference).shortage:
        raise UndefinedError(shortage)
    chunk_rows = chunk_rows_for(portfolio.periods[0].n)
    baseline = _baseline(reference, choices, chunk_rows)
    if refusal := baseline.refusals.get(model.estimation):
        raise UndefinedError(refusal)
    methods = tuple(method for method in METHODS if method not in baseline.refusals)

    results: list[Estimated] = []
    history: list[tuple[Sample, Step]] = []
    for place, period in enumerate(portfolio.periods):
        sample = period.tested if period.mature else period.scored
        counted_rows = weighty(sample)
        if shortage := _shortage(portfolio, counted_rows):
            results.append(Estimated(sample, {}, shortage=shortage))
            continue
        expected, realised = _period(reference, sample, choices, methods, chunk_rows)
        step, known = Step(place, expected, realised), _known(history, sample, model.outcome_months)
        found = {
            metric: _usable(bands(known, step, index, model.confidence), methods)
            for index, metric in enumerate(METRICS[:1] if sample.mature else METRICS)
        }
        shown = None if realised is None or ranked(portfolio, period).shortage else realised[0]
        surely = bands(known, step, 0, 1 - 2 * portfolio.policy.p_value.amber).get(model.estimation)
        has_fallen = bool(surely and surely.upper < baseline.realised["auc"])
        results.append(Estimated(sample, found, expected, shown, len(known), has_fallen))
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


def _shortage(portfolio: Portfolio, sample: Sample) -> str:
    """Judged without the period's own outcomes, which an estimate may not read."""
    reference, policy = portfolio.reference.tested, portfolio.policy
    classes = _class_counts(reference, portfolio.model)
    rarer = min(classes) / sum(classes)
    are_counts = sample.weight is not None and portfolio.model.weight_kind == "frequency"
    size = float(sample.rows[roles.WEIGHT].sum()) if are_counts else sample.n
    needed = max(int(np.ceil(policy.min_events / rarer)), policy.min_cell)
    if size >= needed:
        return ""
    return (
        f"{sample.label} has {counted(size, 'scored row')}. At the reference's event rate it "
        f"takes {needed:,} to expect {policy.min_events} events and as many non-events."
    )


def _class_counts(sample: Sample, model: Model) -> tuple[float, float]:
    """A tested sample's events and non-events. Frequency weights count as repeated rows."""
    if (weight := sample.weight) is None or model.weight_kind != "frequency":
        return sample.events, sample.n - sample.events
    return float(weight[sample.y == 1].sum()), float(weight[sample.y == 0].sum())


@cached
def _baseline(reference: Sample, choices: Choices, chunk_rows: int) -> Baseline:
    fitted, sample = fitted_reference(reference, choices), weighty(reference)
    refusals: dict[str, str] = {m: why for m in METHODS if (why := fitted.too_small(m))}
    if not choices.features:
        refusals["pape"] = "It compares features, and the settings name none."
    if "drift_signal" not in refusals:
        try:
            _signal_model(reference, choices, chunk_rows)
        except UndefinedError as error:
            refusals["drift_signal"] = str(error)
    area = delong(
        sample.y,
        sample.risk,
        sample.weight,
        weight_kind=choices.weight_kind,
        cluster=sample.design.clusters,
    )
    realised = dict(zip(METRICS, fitted.realised.tolist(), strict=True))
    return Baseline(realised, area.variance * fitted.rows.size, refusals)


@lru_cache(maxsize=1)
def _signal_model(reference: Sample, choices: Choices, chunk_rows: int) -> SignalModel:
    fitted, metrics = fitted_reference(reference, choices), list(range(len(METRICS)))
    return SignalModel(fitted, metrics, chunk_rows, signals="univariate", most_chunks=SIGNAL_CHUNKS)


@cached
def _period(
    reference: Sample, sample: Sample, choices: Choices, methods: tuple[str, ...], chunk_rows: int
) -> tuple[Forecast, Floats | None]:
    rows, domain = rows_of(sample, choices), None
    if "pape" in methods:
        with suppress(UndefinedError):
            domain = fitted_domain(reference, sample, choices)
    expected = forecast(fitted_reference(reference, choices), rows, methods, domain)
    if "drift_signal" in methods:
        signal_model = _signal_model(reference, choices, chunk_rows)
        expected.by_method["drift_signal"] = signal_model.predict(rows)
    if not sample.mature:
        return expected, None
    return expected, realised_metrics(rows, weighty(sample).y.astype(np.float64), choices.cutoff)
