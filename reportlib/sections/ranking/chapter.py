"""Ranking: does the score still put the events ahead of the rest?"""

import numpy as np

from reportlib.cache import cached
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import listed, show, show_interval
from reportlib.metrics.curves import ranking_curve
from reportlib.metrics.ranking import ks, lift
from reportlib.policy import RANKING_SHARE
from reportlib.results import (
    Block,
    Finding,
    KeyFigure,
    Note,
    Section,
    Text,
    light,
)
from reportlib.sections.common import (
    MOST_BODY_ROWS,
    NO_MATURE_PERIOD,
    earlier_warnings,
    figure,
    interval_title,
    period_name,
    place,
)
from reportlib.sections.ranking.display import (
    LIFT_PERCENT,
    Row,
    evidence_table,
    gini_chart,
    period_table,
)
from reportlib.sections.ranking.measured import (
    Change,
    Ranked,
    change,
    correlation_of,
    ranked,
    verdict,
)

TITLE = "Ranking against the reference"

METHODS = [
    Note(
        "Gini and AUC",
        "The AUC is the chance that an event is scored as riskier than a non-event, a tie counting "
        "half. Gini = 2·AUC − 1: 0 is no better than chance and 1 is perfect. The score's "
        "direction is taken from the settings, never from the outcomes.",
    ),
    Note(
        "Interval of the Gini",
        "From the variance of DeLong, DeLong and Clarke-Pearson (1988), on the logit scale with "
        "Student's law, so that it holds with few events. Sampling weights add no information, and "
        "the rows of one customer count together.",
    ),
    Note(
        "Test against the reference",
        "z = (AUC − reference AUC) / √(s₁² + s₂² − 2c), where s² are DeLong's variances and c the "
        "covariance from customers who are in both samples. The p-value is Φ(z): a small one means "
        "that the Gini has fallen. The limits apply to the fall as a share of the reference's.",
    ),
    Note(
        "KS (Kolmogorov-Smirnov)",
        "The largest gap between the share of events and the share of non-events that lie beyond "
        "any one score. Higher is better, but it has no sign and so cannot show a reversed score.",
    ),
    Note(
        "Lift",
        f"The event rate in the riskiest {LIFT_PERCENT}% of rows over the event rate of all rows. "
        "Rows that tie at the cut-off are included. Higher is better, and 1 is chance.",
    ),
]


def by_period(portfolio: Portfolio) -> Section:
    """Gini, AUC, KS and lift for the reference and each period, judged against the reference."""
    results = [ranked(portfolio, sample) for sample in (portfolio.reference, *portfolio.mature)]
    shared = correlation_of(portfolio, results)[0]
    reference = _row(results[0], None)
    periods = [
        _row(result, change(portfolio, results[0], result, correlation, share=RANKING_SHARE))
        for result, correlation in zip(results[1:], shared[1:], strict=True)
    ]
    waiting = [ranked(portfolio, sample) for sample in portfolio.periods if not sample.mature]

    blocks: list[Block] = []
    if any(row.gini.value is not None for row in periods):
        blocks.append(gini_chart(portfolio, reference, periods))
    latest = periods[-(MOST_BODY_ROWS - 1) :]
    is_cut = len(latest) < len(periods)
    caption = (
        f"Ranking in the latest {len(latest)} mature periods" if is_cut else "Ranking by period"
    )
    blocks.append(period_table(portfolio, caption, [reference, *latest], waiting))
    details: list[Block] = []
    if is_cut:
        details.append(
            period_table(portfolio, "Ranking in every period", [reference, *periods], waiting)
        )
    if any(row.drop and row.drop.p_value is not None for row in periods):
        details.append(evidence_table(portfolio, periods))

    main = _finding(portfolio, reference, periods)
    rows = [reference, *periods]
    return Section(
        "ranking",
        blocks=blocks,
        findings=[main, *_score_findings(portfolio, [reference, *periods[-1:]])],
        measures=[m for row in rows for m in (row.gini, row.auc, row.ks, row.lift, row.drop) if m]
        + [result.gini_measure() for result in waiting],
        key_figures=_key_figures(portfolio, reference, periods),
        details=details,
        methods=METHODS,
        not_run=[Note(TITLE, main.text)] if main.status == "not_assessable" else [],
    )


def curves(portfolio: Portfolio) -> Section:
    """The ROC and CAP curves of the reference and of the judged period."""
    samples = [portfolio.reference, *portfolio.mature[-1:]]
    results = [result for sample in samples if not (result := ranked(portfolio, sample)).shortage]
    if not results:
        reason = "No sample has enough events and non-events for the ROC and CAP curves."
        return Section(
            "ranking", blocks=[Text(reason)], not_run=[Note("ROC and CAP curves", reason)]
        )
    are_counts = portfolio.model.weight and portfolio.model.weight_kind == "frequency"
    min_cell = 1 if are_counts else portfolio.policy.min_cell
    drawn = figure(
        f"ROC and CAP curves of {listed([place(result.sample) for result in results])}",
        "ranking.roc_and_cap",
        [f"{period_name(result.sample.label)} (Gini {show(result.gini)})" for result in results],
        [_curve(result.sample, min_cell) for result in results],
        note="Rows are taken from the riskiest score down. The further a curve rises above the "
        "diagonal, the better the score ranks.",
    )
    method = Note(
        "ROC and CAP curves",
        "For each cut-off, the share of events scored as riskier, against the same share of "
        "non-events (receiver operating characteristic) or of all rows (cumulative accuracy "
        "profile). The curves join about 100 cut-offs, so no single row can be read from them.",
    )
    return Section("ranking", blocks=[drawn], methods=[method])


@cached
def _curve(tested: Sample, min_cell: int) -> dict[str, list[float]]:
    curve = ranking_curve(tested.y, tested.risk, tested.weight, min_cell=min_cell)
    return curve.to_dict(as_series=False)


@cached
def _ks_and_lift(tested: Sample) -> tuple[float, float]:
    y, risk, weight = tested.y, tested.risk, tested.weight
    return ks(y, risk, weight), lift(y, -risk, LIFT_PERCENT, weight)


def _row(result: Ranked, since: Change | None) -> Row:
    separation, gain = (None, None) if result.auc is None else _ks_and_lift(result.sample)
    gini, drop = result.gini_measure(), None
    if since:
        status, reason = (
            ("red", "The Gini is below zero.")
            if _is_reversed(result)
            else (since.status, since.reason)
        )
        gini = result.gini_measure(status=status, reason=reason, p_value=since.p_value)
    if since and since.test and since.fall is not None:
        drop = result.measure("gini_drop", since.fall, p_value=since.p_value)
    return Row(
        result,
        since,
        gini,
        result.measure("auc", result.auc, result.interval),
        result.measure("ks", separation),
        result.measure("lift", gain),
        drop,
    )


def _is_reversed(result: Ranked) -> bool:
    return result.interval is not None and result.interval[1] < 0.5


def _finding(portfolio: Portfolio, reference: Row, periods: list[Row]) -> Finding:
    if not periods:
        return Finding(TITLE, "not_assessable", NO_MATURE_PERIOD, required=True)
    row = periods[-1]
    gini, since = row.gini, row.change
    sentences = []
    if gini.lower is not None:
        sentences.append(
            f"The Gini in {place(row.ranked.sample)} is {show(gini.value)} "
            f"({interval_title(portfolio)} {show_interval(gini.lower, gini.upper)})"
        )
        if since and since.fall is not None:
            side = "below" if since.fall > 0 else "above"
            sentences[0] += (
                f", {show(abs(since.fall), 'percent')} {side} the reference's "
                f"{show(reference.gini.value)}"
            )
        sentences[0] += "."
    if gini.reason and not gini.within_chance:
        sentences.append(gini.reason)
    elif since and since.fall is not None and since.p_value is not None:
        sentences.append(
            verdict(since.status, since.fall, portfolio.policy.gini_drop, since.p_value)
        )
    sentences.append(earlier_warnings([period.gini for period in periods]))
    text = " ".join(filter(None, sentences))
    return Finding(
        TITLE, gini.status, text, required=True, key=gini.key, within_chance=gini.within_chance
    )


def _score_findings(portfolio: Portfolio, rows: list[Row]) -> list[Finding]:
    """What a comparison with the reference cannot show: a score that is wrong in both."""
    findings = []
    tested = [row for row in rows if row.ranked.interval]
    if backwards := [row for row in tested if _is_reversed(row.ranked)]:
        advice = (
            " If a higher score means "
            f"{'more' if portfolio.reference.higher_is_safer else 'less'} risk, or the outcome is "
            "coded the other way round, correct the settings."
        )
        text = (
            f"The Gini is negative, {_ginis(backwards)}: the score ranks the wrong way, and the "
            f"rows scored as safer have more events. It has not been turned round."
        )
        text += advice if backwards[0] is rows[0] else ""
        findings.append(Finding("Direction of the score", "red", text))
    elif tested and all((row.gini.lower or 0) <= 0 for row in tested):
        text = (
            f"The Gini is {_ginis(tested)}. Its {interval_title(portfolio)} includes zero, so "
            "the score may rank no better than chance."
        )
        findings.append(Finding("Ranking against chance", "amber", text))
    samples = (portfolio.reference.scored, portfolio.current.scored)
    if binary := [place(sample) for sample in samples if _holds_decisions(sample)]:
        text = (
            f"In {listed(binary)} the score holds only 0 and 1. These look like decisions, which "
            "understate the model's Gini. Supply the score from before the cut-off."
        )
        findings.append(Finding("Values of the score", "amber", text))
    return findings


def _ginis(rows: list[Row]) -> str:
    return listed([f"{show(row.gini.value)} in {place(row.ranked.sample)}" for row in rows])


def _holds_decisions(scored: Sample) -> bool:
    return scored.n > 1 and bool(np.isin(scored.score, (0, 1)).all())


def _key_figures(portfolio: Portfolio, reference: Row, periods: list[Row]) -> list[KeyFigure]:
    before = portfolio.before(portfolio.judged)
    previous = periods[-2] if before and before.mature else None
    figures = []
    for name, metric in (("Gini", "gini"), ("KS", "ks")):
        base, now, last = (
            getattr(row, metric) if row else None
            for row in (reference, periods[-1] if periods else None, previous)
        )
        value, start, earlier = (m.value if m else None for m in (now, base, last))
        status = light(now) if metric == "gini" else None
        figures.append(
            KeyFigure(name, "number", now.period if now else "", value, start, earlier, status)
        )
    return figures
