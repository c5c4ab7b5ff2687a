"""Challengers: does another model rank the same rows better, or more steadily?"""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.formats import counted, listed, show, show_limit, show_p
from reportlib.metrics.comparison import AucGap, delong_test
from reportlib.metrics.inputs import WeightKind
from reportlib.policy import SEVERITY, at_most_amber, doubt, judge
from reportlib.results import Cell, Column, Finding, Measure, Note, Section, Table, Text, light
from reportlib.sections.common import NO_MATURE_PERIOD, figure, interval_title, period_name, place
from reportlib.sections.ranking.measured import Ranked, ci_level, ranked, verdict
from reportlib.sections.ranking.stability import METHODS as STABILITY_METHODS
from reportlib.sections.ranking.stability import History, history, step

TITLE = "Challengers"
NO_CHALLENGERS = "The settings name no challengers."

METHOD = Note(
    "Paired test of challengers",
    "The challenger's AUC less the model's, on the rows that both score, over the standard error "
    "of that difference (DeLong, DeLong and Clarke-Pearson, 1988). The p-value is two-sided. A "
    "challenger raises a warning when the model's Gini is below its own by the limit for a fall "
    "in Gini, beyond noise. The test does not hold for nested models fitted on these rows.",
)


@dataclass(frozen=True, slots=True)
class _Duel:
    """The model and one challenger on the rows of one sample that both score.

    `shortfall` is the share of the challenger's Gini that the model lacks.
    """

    name: str
    model: Ranked
    challenger: Ranked
    gap: Measure
    shortfall: float = 0.0


def against_challengers(portfolio: Portfolio) -> Section:
    """Each challenger against the model, in the reference and in the judged period."""
    model = portfolio.model
    if not model.challengers:
        return Section("challengers", [Text(NO_CHALLENGERS)], not_run=[Note(TITLE, NO_CHALLENGERS)])
    samples = [portfolio.reference, *portfolio.mature[-1:]]
    duels = [_duel(portfolio, sample, name) for sample in samples for name in model.challengers]
    measures = [duel.gap for duel in duels]
    for duel in duels:
        subject = duel.gap.subject
        measures.append(duel.challenger.gini_measure("challenger_gini", subject=subject))
        measures.append(duel.model.gini_measure("challenged_model_gini", subject=subject))
    judged = duels[len(model.challengers) :]
    return Section(
        "challengers",
        blocks=[_table(portfolio, duels)],
        findings=[_finding(portfolio, judged)],
        measures=measures,
        methods=[METHOD],
        not_run=[
            Note(f"Challenger {d.name}", d.gap.reason)
            for d in judged
            if d.gap.status == "not_assessable"
        ]
        if judged
        else [Note(TITLE, NO_MATURE_PERIOD)],
    )


def challengers_over_time(portfolio: Portfolio) -> Section:
    """The AUC by period of the model and of each challenger, and their stability side by side."""
    model = portfolio.model
    if not model.challengers:
        return Section("challengers", [Text(NO_CHALLENGERS)])
    histories: dict[str, History] = {}
    for name in ("", *model.challengers):
        with suppress(UndefinedError):
            column = roles.challenger(name) if name else roles.SCORE
            histories[name] = history(portfolio, portfolio.mature, column)
    missing = [model.label(name) for name in model.challengers if name not in histories]
    reason = "It takes two mature periods with events and non-events to compare stability."
    not_run = [Note(f"Stability of {listed(missing)}", reason)] if missing else []
    if len(histories) < 2:
        return Section("challengers", [Text(reason)], not_run=not_run)

    names = {name: model.label(name) if name else "Model" for name in histories}
    measures: list[Measure] = []
    rows: list[list[Cell]] = []
    for name, found in histories.items():
        trend = found.trend
        figures = (trend.mean, trend.slope, trend.slope_interval, trend.score, trend.score_interval)
        rows.append([names[name], *figures])
        measures += _stability_measures(found, name or model.score, is_model=not name)
    columns = [
        Column("Score"),
        Column("Mean AUC", "number"),
        Column(f"Slope, for each {step(portfolio)}", "slope"),
        Column(interval_title(portfolio), "slope"),
        Column("Stability score", "number"),
        Column(interval_title(portfolio), "number"),
    ]
    note = "Each challenger is measured on the rows that it and the model both score."
    chart = figure(
        "AUC by period of the model and its challengers",
        "stability.trends_compared",
        [(names[name], found.labels, found.trend) for name, found in histories.items()],
        note="Dashed lines are the trends.",
    )
    table = Table("Stability of the model and its challengers", columns, rows, note, strong=(0,))
    return Section(
        "challengers", [chart, table], measures=measures, methods=STABILITY_METHODS, not_run=not_run
    )


def _stability_measures(found: History, subject: str, is_model: bool) -> list[Measure]:
    """The model's figures have names of their own here, as the stability chapter may be absent."""
    trend, prefix = found.trend, "challenged_model_" if is_model else "challenger_"
    return [
        found.measure(f"{prefix}mean_auc", trend.mean, subject=subject),
        found.measure(f"{prefix}auc_slope", trend.slope, trend.slope_interval, subject=subject),
        found.measure(
            f"{prefix}stability_score", trend.score, trend.score_interval, subject=subject
        ),
        *(r.measure(f"{prefix}auc", r.auc, r.interval, subject=subject) for r in found.periods),
    ]


@cached
def _paired(both: Sample, column: str, weight_kind: WeightKind) -> AucGap:
    scores = both.risk, both.risk_of(column)
    return delong_test(
        both.y, *scores, both.weight, weight_kind=weight_kind, cluster=both.design.clusters
    )


def _duel(portfolio: Portfolio, sample: Sample, name: str) -> _Duel:
    model, policy, column = portfolio.model, portfolio.policy, roles.challenger(name)
    challenger = ranked(portfolio, sample, column)
    own = ranked(portfolio, challenger.sample)
    gap = None if challenger.auc is None or own.auc is None else challenger.auc - own.auc
    measure = partial(challenger.measure, "challenger_auc_gap", gap, subject=name)
    duel = partial(_Duel, model.label(name), own, challenger)
    if challenger.shortage:
        return duel(measure())
    try:
        test = _paired(challenger.sample, column, model.weight_kind)
    except UndefinedError as error:
        return duel(measure(status="not_assessable", reason=str(error)))
    shortfall = test.gap / (test.auc - 0.5) if test.auc > 0.5 else 0.0
    status, reason = None, ""
    if sample is not portfolio.reference:
        tests = len(model.challengers)
        status = at_most_amber(
            judge(shortfall, policy.gini_drop, test.p_value, policy, tests=tests)
        )
        reason = doubt(status, shortfall, policy.gini_drop)
    interval = test.interval(ci_level(portfolio))
    return duel(measure(interval, p_value=test.p_value, status=status, reason=reason), shortfall)


def _finding(portfolio: Portfolio, duels: list[_Duel]) -> Finding:
    if not duels:
        return Finding(TITLE, "not_assessable", NO_MATURE_PERIOD)
    tested = [(duel, duel.gap.p_value) for duel in duels if duel.gap.p_value is not None]
    if not tested:
        return Finding(TITLE, "not_assessable", duels[0].gap.reason, key=duels[0].gap.key)
    best, p_value = max(tested, key=lambda t: (SEVERITY[t[0].gap.status], t[0].gap.value or 0))
    among = f", the best of {counted(len(tested), 'challenger')}," if len(tested) > 1 else ""
    text = (
        f"In {place(best.model.sample)}, {best.name}{among} has a Gini of "
        f"{show(best.challenger.gini)} against the model's {show(best.model.gini)}."
    )
    limit = portfolio.policy.gini_drop
    if best.gap.status == "amber":
        text += (
            f" The model's is {show(best.shortfall, 'percent')} lower, which is past the limit of "
            f"{show_limit(limit.amber)} and is unlikely to be chance "
            f"({show_p(p_value)})."
        )
    elif best.shortfall > 0:
        what = f"model's shortfall of {show(best.shortfall, 'percent')}"
        text += " " + verdict("green", best.shortfall, limit, p_value, tests=len(duels), what=what)
    return Finding(
        TITLE, best.gap.status, text, key=best.gap.key, within_chance=best.gap.within_chance
    )


def _table(portfolio: Portfolio, duels: list[_Duel]) -> Table:
    columns = [
        Column("Challenger"),
        Column("Period"),
        Column("Model's Gini", "number"),
        Column("Its Gini", "number"),
        Column("Gap in AUC", "signed"),
        Column(interval_title(portfolio), "signed"),
        Column("p-value", "p"),
        Column("Status", "light"),
    ]
    rows: list[list[Cell]] = [
        [
            duel.name,
            period_name(duel.gap.period),
            duel.model.gini,
            duel.challenger.gini,
            duel.gap.value,
            None if duel.gap.lower is None else (duel.gap.lower, duel.gap.upper),
            duel.gap.p_value,
            light(duel.gap),
        ]
        for duel in duels
    ]
    note = "The gap is the challenger's AUC less the model's, and half the gap in Gini."
    samples = {sample.label: sample for sample in (portfolio.reference, *portfolio.mature[-1:])}
    for duel in duels:
        if unscored := samples[duel.gap.period].tested.n - duel.challenger.sample.n:
            note += (
                f" In {place(duel.model.sample)}, {duel.name} has no score for "
                f"{counted(unscored, 'row')}, which both sides leave out."
            )
    return Table("Challengers against the model, on the same rows", columns, rows, note)
