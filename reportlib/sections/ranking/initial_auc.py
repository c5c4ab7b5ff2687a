"""The ECB's test of the AUC against its value at the initial validation."""

import numpy as np

from reportlib.cache import cached
from reportlib.checks import Gap, judge
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, pooled
from reportlib.data.slices import defaulters
from reportlib.errors import UndefinedError
from reportlib.findings import finding
from reportlib.formats import show
from reportlib.metrics.comparison import EcbAucTest, ecb_auc_test
from reportlib.results import Measure, Note, Section, Text
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    lacks_events,
    measure,
    named,
    period_name,
    require_events,
    section,
)
from reportlib.sections.options import chapter
from reportlib.sections.ranking.gini import AUC
from reportlib.sections.ranking.metric import measured
from reportlib.tables import Columns, for_supervisor, table

TITLE = "ECB test against the initial AUC"
POOLED_PERIODS = 3

METHOD = Note(
    TITLE,
    "S = (initial AUC − AUC) / s and p = 1 − Φ(S), where s² is DeLong's variance: a small p-value "
    "means that the AUC has fallen. It uses the grades where there are any. To pool periods, each "
    "grade is replaced by the share of its period's rows rated the same or worse. Source: ECB, "
    "Instructions for reporting the validation results of internal models (2019), section "
    "2.5.4.1 and Annex 1.",
)
_COLUMNS: Columns = [
    ("Period", "text"),
    ("Events", "count"),
    ("Initial AUC", "number"),
    ("AUC", "number"),
    ("Standard error", "number"),
    ("Statistic S", "ratio"),
    ("p-value", "p"),
]


@chapter(needs_events=True)
def ecb_test(portfolio: Portfolio) -> Section:
    """The test for the latest mature period, the latest three pooled, and the window.

    The window is judged if the settings give `initial_auc`. Else the reference's AUC stands in.
    """
    model = portfolio.model
    column = roles.GRADE if model.grade else roles.SCORE
    try:
        initial = model.initial_auc or _reference_auc(portfolio, column)
        tests = [(s, _test(s, column, initial)) for s in _samples(portfolio, column)]
    except UndefinedError as error:
        text = Text(f"The ECB's test against the initial AUC was not run. {error}")
        return section("ranking", text, not_run=[Note(TITLE, str(error))])

    parts: list = [Measure("ecb_initial_auc", initial)]
    for sample, test in tests:
        is_window = sample is tests[-1][0]
        suffix = "_pooled" if _is_pooled(sample) and not is_window else ""
        period = sample.label if is_window else portfolio.mature[-1].label
        figures = {f"ecb_auc{suffix}": test.auc, f"ecb_auc_variance{suffix}": test.variance}
        parts += [measure(name, value, sample, period=period) for name, value in figures.items()]
        found = measure(
            f"ecb_auc_test{suffix}", test.statistic, sample, period=period, p_value=test.p_value
        )
        is_judged = model.initial_auc and initial > 0.5 and is_window
        parts.append(_judged(portfolio, sample, test, found) if is_judged else found)

    rows = [
        [name, sample.counts["events"], initial, t.auc, t.variance**0.5, t.statistic, t.p_value]
        for name, (sample, t) in {period_name(s.label): (s, t) for s, t in tests}.items()
    ]
    note = f"The AUC is that of the {'grades' if model.grade else 'score'}. "
    note += "S is its fall in standard errors, and a small p-value means that the fall is real."
    if not model.initial_auc:
        note += (
            " The reference's AUC stands in for the initial one. This test ignores the noise in "
            "it and so raises more false alarms than the test against the reference: it sets no "
            "light."
        )
    parts += [_for_supervisor(portfolio, tests, column)] if model.is_irb else []
    return section("ranking", parts, table(TITLE, _COLUMNS, rows, note), methods=[METHOD])


def _for_supervisor(
    portfolio: Portfolio, tests: list[tuple[Sample, EcbAucTest]], column: str
) -> Section:
    """A column for each sample. The initial sample is known only if it is the reference."""
    initial: list = [None] * 3
    note = "The initial AUC is that of the settings. Add its sample's dates, size and variance."
    if not portfolio.model.initial_auc:
        sample = portfolio.reference.tested.having(column)
        initial = [portfolio.reference_span, sample.records, _test(sample, column, 0.5).variance]
        note = "The reference stands in for the initial validation. Set initial_auc if it differs."
    note += " Several periods are pooled by the ECB's rule, with a customer once in each. The "
    note += "instructions then ask for an initial AUC that is pooled in the same way."
    names = ["Customers", "Events", "Initial AUC", "Current AUC", "Variance s²", "Statistic S"]
    names += ["p-value", *(f"Initial sample: {what}" for what in ("dates", "size", "variance"))]
    columns = {
        period_name(s.label): [
            *[s.records, s.with_event.records, t.initial_auc, t.auc, t.variance],
            *[t.statistic, t.p_value, *initial],
        ]
        for s, t in tests
    }
    rows = list(zip(names, *columns.values(), strict=True))
    return for_supervisor("2.5.4.1 AUC: current against initial", ["Figure", *columns], rows, note)


def _reference_auc(portfolio: Portfolio, column: str) -> float:
    result = measured(portfolio, AUC, portfolio.reference, column)
    if result.problem or result.value is None:
        raise UndefinedError(result.problem)
    return result.value


def _samples(portfolio: Portfolio, column: str) -> list[Sample]:
    """Those that have enough events, the window last."""
    if not portfolio.window:
        raise UndefinedError(NO_MATURE_PERIOD)
    latest, window = (
        [sample.tested.having(column) for sample in periods]
        for periods in (portfolio.mature[-POOLED_PERIODS:], portfolio.window.parents)
    )
    samples = [latest[-1], *[pooled(latest)] * (len(latest) > 1), pooled(window)]
    require_events(portfolio, samples[-1])
    return [sample for sample in samples if not lacks_events(portfolio, sample)]


def _is_pooled(sample: Sample) -> bool:
    return len(sample.parents) > 1


@cached
def _test(sample: Sample, column: str, initial: float) -> EcbAucTest:
    sizes = [part.n for part in sample.parents]
    periods = np.repeat(np.arange(len(sizes)), sizes) if _is_pooled(sample) else None
    risk = sample.risk_of(column)
    return ecb_auc_test(sample.y, risk, initial, periods=periods, sample_weight=sample.design)


def _judged(portfolio: Portfolio, sample: Sample, test: EcbAucTest, found: Measure) -> list:
    fall = (test.initial_auc - test.auc) / (test.initial_auc - 0.5)
    error = test.variance**0.5 / (test.initial_auc - 0.5)
    gap = Gap.normal(fall, error, count=defaulters(sample))
    check = judge(found, gap, AUC.rule(portfolio), portfolio.policy)
    lead = (
        f"The AUC {'of the grades ' if portfolio.model.grade else ''}in {named(sample)} is "
        f"{show(test.auc)}, against {show(test.initial_auc)} at the initial validation: a "
        f"{'fall' if fall > 0 else 'rise'} of {show(abs(fall), 'percent')} in the Gini."
    )
    return [check, finding("Ranking against the initial validation", [check], lead)]
