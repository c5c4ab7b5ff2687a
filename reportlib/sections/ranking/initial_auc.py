"""Ranking: the ECB's test of the AUC against its value at the initial validation."""

from typing import Any

import numpy as np

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, customer_codes
from reportlib.errors import UndefinedError
from reportlib.formats import show
from reportlib.metrics.comparison import EcbAucTest, ecb_auc_test
from reportlib.metrics.inputs import Floats, WeightKind
from reportlib.metrics.ranking import auc
from reportlib.policy import doubt, judge
from reportlib.results import Cell, Column, Finding, Measure, Note, Section, Table, Text
from reportlib.sections.common import NO_MATURE_PERIOD, place
from reportlib.sections.ranking.measured import ranked, verdict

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


def ecb_test(portfolio: Portfolio) -> Section:
    """The test for the judged period, and for the latest three mature periods pooled.

    It is judged only if the settings give `initial_auc`. Otherwise the reference's AUC stands in.
    """
    model = portfolio.model
    column = roles.GRADE if model.grade else roles.SCORE
    try:
        initial = model.initial_auc or _reference_auc(portfolio, column)
        tests = _tests(portfolio, column, initial)
    except UndefinedError as error:
        text = Text(f"The ECB's test against the initial AUC was not run. {error}")
        return Section("ranking", blocks=[text], not_run=[Note(TITLE, str(error))])

    measures = [Measure("ecb_initial_auc", initial)]
    rows: list[list[Cell]] = []
    findings: list[Finding] = []
    for samples, test in tests:
        first, last = samples[0].label, samples[-1].label
        pooled = "_pooled" if len(samples) > 1 else ""
        n, events = sum(sample.n for sample in samples), sum(sample.events for sample in samples)
        fields: dict[str, Any] = {"period": last, "n": n, "events": events}
        finding = None
        if model.initial_auc and initial > 0.5 and not findings:
            name = f"{first} to {last} pooled" if pooled else place(samples[0])
            finding = _finding(portfolio, test, name, (f"ecb_auc_test{pooled}", last, "", ""))
            findings.append(finding)
        status = finding.status if finding else None
        measures += [
            Measure(f"ecb_auc{pooled}", test.auc, **fields),
            Measure(f"ecb_auc_variance{pooled}", test.variance, **fields),
            Measure(
                f"ecb_auc_test{pooled}",
                test.statistic,
                p_value=test.p_value,
                status=status,
                **fields,
            ),
        ]
        label = f"{first} to {last}, pooled" if pooled else last
        figures = (initial, test.auc, test.variance**0.5, test.statistic, test.p_value)
        rows.append([label, events, *figures])
    table = _table(portfolio, rows)
    return Section("ranking", [table], findings, measures, methods=[METHOD])


def _reference_auc(portfolio: Portfolio, column: str) -> float:
    result = ranked(portfolio, portfolio.reference.having(column))
    if result.shortage:
        raise UndefinedError(result.shortage)
    return _auc(result.sample, column)


def _tests(
    portfolio: Portfolio, column: str, initial: float
) -> list[tuple[list[Sample], EcbAucTest]]:
    """The tests that have enough events. Pooling can help where one period has too few."""
    results = [ranked(portfolio, s.having(column)) for s in portfolio.mature[-POOLED_PERIODS:]]
    if not results:
        raise UndefinedError(NO_MATURE_PERIOD)
    samples = [result.sample for result in results]
    groups = [] if results[-1].shortage else [samples[-1:]]
    events, rows = sum(sample.events for sample in samples), sum(sample.n for sample in samples)
    if len(samples) > 1 and (groups or min(events, rows - events) >= portfolio.policy.min_events):
        groups.append(samples)
    if not groups:
        raise UndefinedError(results[-1].shortage)
    return [(group, _test(group, column, initial, portfolio.model.weight_kind)) for group in groups]


def _risk(sample: Sample, column: str) -> Floats:
    return sample.risk if column == roles.SCORE else sample.rows[column].to_numpy()


@cached
def _auc(sample: Sample, column: str) -> float:
    return auc(sample.y, _risk(sample, column), sample.weight)


@cached
def _test(
    samples: list[Sample], column: str, initial: float, weight_kind: WeightKind
) -> EcbAucTest:
    customers = customer_codes(samples)
    weights = [sample.weight for sample in samples if sample.weight is not None]
    periods = np.repeat(np.arange(len(samples)), [sample.n for sample in samples])
    return ecb_auc_test(
        np.concatenate([sample.y for sample in samples]),
        np.concatenate([_risk(sample, column) for sample in samples]),
        initial,
        periods=periods if len(samples) > 1 else None,
        sample_weight=np.concatenate(weights) if weights else None,
        weight_kind=weight_kind,
        cluster=np.concatenate(customers) if customers else None,
    )


def _finding(
    portfolio: Portfolio, test: EcbAucTest, name: str, key: tuple[str, str, str, str]
) -> Finding:
    policy = portfolio.policy
    fall = (test.initial_auc - test.auc) / (test.initial_auc - 0.5)
    status = judge(fall, policy.gini_drop, test.p_value, policy)
    text = (
        f"The AUC {'of the grades ' if portfolio.model.grade else ''}in {name} is "
        f"{show(test.auc)}, against {show(test.initial_auc)} at the initial validation: a "
        f"{'fall' if fall > 0 else 'rise'} of {show(abs(fall), 'percent')} in the Gini. "
        f"{verdict(status, fall, policy.gini_drop, test.p_value)}"
    )
    within_chance = bool(doubt(status, fall, policy.gini_drop))
    title = "Ranking against the initial validation"
    return Finding(title, status, text.strip(), key=key, within_chance=within_chance)


def _table(portfolio: Portfolio, rows: list[list[Cell]]) -> Table:
    columns = [
        Column("Period"),
        Column("Events", "count"),
        Column("Initial AUC", "number"),
        Column("AUC", "number"),
        Column("Standard error", "number"),
        Column("Statistic S", "ratio"),
        Column("p-value", "p"),
    ]
    note = f"The AUC is that of the {'grades' if portfolio.model.grade else 'score'}. "
    note += "S is its fall in standard errors, and a small p-value means that the fall is real."
    if not portfolio.model.initial_auc:
        note += (
            " The reference's AUC stands in for the initial one. This test ignores the noise in "
            "it and so raises more false alarms than the test against the reference: it sets no "
            "light."
        )
    return Table(TITLE, columns, rows, note)
