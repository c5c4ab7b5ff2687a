"""The drift chapter, first part: has the population of scores and grades moved?"""

from dataclasses import replace

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.findings import finding
from reportlib.formats import listed, show
from reportlib.results import Figure, Finding, KeyFigure, Note, Section
from reportlib.sections.common import figure, named, needs_evidence, positions, section
from reportlib.sections.options import chapter
from reportlib.sections.population.distributions import (
    Drawn,
    distribution_figures,
    distributions_of,
    largest_move,
)
from reportlib.sections.population.lines import CHAPTER, Line, drift_lines
from reportlib.tables import Columns, table

METHODS = [
    Note(
        "Population stability index (PSI)",
        "PSI = Σ (b − a)·ln(b / a), over the shares a (reference) and b (period) of about ten "
        "open-ended bins from the reference; empty values and new categories have bins of their "
        "own. If a bin is empty on one side, 0.5 is added to every count. Higher is worse, and 0 "
        "means no change.",
    ),
    Note(
        "p-value of a shift",
        "The likelihood ratio G = 2 Σ observed·ln(observed / expected) of the two samples' counts, "
        "read against chi-square with more degrees of freedom where bins are thin. "
        "Counts are scaled down for sampling weights and repeated customers. A green "
        "needs the PSI's upper bound, from the non-central chi-square law, under the red limit.",
    ),
    Note(
        "Jensen-Shannon distance",
        "√(½ Σ a·log₂(a / m) + ½ Σ b·log₂(b / m)) with m = (a + b) / 2, over the bins of the PSI. "
        "It runs from 0 for no change to 1 for no overlap.",
    ),
    Note(
        "Kolmogorov-Smirnov and chi-square for drift",
        "For numbers, the largest gap between the two cumulative distributions of the raw values. "
        "For categories, Pearson's Σ (observed − expected)² / expected. Higher means more change; "
        "neither sets a light.",
    ),
]


@chapter("bins")
def score_drift(portfolio: Portfolio) -> Section:
    """Compare the score, and the grade if there is one, with the reference in every period."""
    lines = drift_lines(portfolio)
    score, grade = ("score", "grade") if portfolio.model.traits.has_events else ("estimate", "pool")
    histories = {score: lines[roles.SCORE]}
    if roles.GRADE in lines and not portfolio.options:
        histories[grade] = lines[roles.GRADE]
    drawn = distributions_of(portfolio, [history[-1] for history in histories.values()])
    verdicts = {noun: _finding(noun, history, drawn) for noun, history in histories.items()}
    # The grade follows the score, so its line is the same line again unless it has moved.
    charted = {
        noun: history
        for noun, history in histories.items()
        if noun == score or portfolio.full or any(line.check.is_raised for line in history)
    }
    is_wanted = needs_evidence(portfolio, *verdicts.values())
    *earlier, now = histories[score]
    previous = earlier[-1].psi.value if earlier else None
    figures = now.psi.value, None, previous, now.check.light
    return section(
        CHAPTER,
        list(verdicts.values()),
        _over_time(portfolio, charted),
        [_history_table(noun, history) for noun, history in histories.items()],
        [line.measures for history in histories.values() for line in history],
        distribution_figures(portfolio, "Distribution against the reference", drawn, is_wanted),
        KeyFigure(f"PSI of the {score}", "number", now.psi.period, *figures),
        methods=METHODS,
    )


def _finding(noun: str, history: list[Line], drawn: Drawn) -> Finding:
    now, lead = history[-1], ""
    if now.psi.value is not None:
        lead = f"The PSI of the {noun} in {named(now.sample)} is {show(now.psi.value)}."
    verdict = finding(f"Distribution of the {noun}", [now.check], lead)
    sentences = [verdict.text]
    for line, found in drawn:
        if line is now and verdict.status in ("amber", "red"):
            sentences += [f"The reference never had {noun} {listed(found.new)}."] * bool(found.new)
            sentences.append(largest_move(found))
    return replace(verdict, text=" ".join(sentences).strip())


def _over_time(portfolio: Portfolio, histories: dict[str, list[Line]]) -> Figure | None:
    if len(portfolio.periods) < 2:
        return None
    limit = portfolio.policy.psi
    return figure(
        f"PSI of the {' and '.join(histories)} by period",
        "drift.psi_by_period",
        [sample.label for sample in portfolio.periods],
        positions(portfolio.periods),
        {noun: [(x.psi.value, x.psi.status) for x in lines] for noun, lines in histories.items()},
        (limit.amber, limit.red),
        note="A period past a limit is marked only if chance cannot explain it.",
    )


def _history_table(noun: str, history: list[Line]) -> Section:
    is_score = history[-1].column == roles.SCORE
    columns: Columns = [
        ("Period", "text"),
        ("Rows", "count"),
        ("PSI", "number"),
        ("p-value", "p"),
        ("Jensen-Shannon", "number"),
        ("Kolmogorov-Smirnov", "number") if is_score else ("Chi-square", "ratio"),
        ("Missing", "percent"),
        ("Status", "light"),
    ]
    rows = []
    for line in history:
        psi, drift = line.psi, line.drift
        rest = (drift.jensen_shannon, drift.statistic, drift.missing.value) if drift else [None] * 3
        rows.append([psi.period, psi.n, psi, psi.p_value, *rest, line.check])
    return table(f"Drift of the {noun} by period", columns, rows, placement="appendix")
