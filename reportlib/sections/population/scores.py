"""The drift chapter, first part: has the population of scores and grades moved?"""

from dataclasses import replace
from typing import Any

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.formats import counted, listed, show, show_p
from reportlib.metrics.binning import MISSING
from reportlib.results import (
    REFERENCE,
    Block,
    Cell,
    Column,
    Figure,
    Finding,
    KeyFigure,
    Measure,
    Note,
    Section,
    Table,
    light,
)
from reportlib.sections.common import earlier_warnings, figure, place
from reportlib.sections.population.lights import Line, drift_lines
from reportlib.sections.population.measured_drift import (
    Distribution,
    distribution,
    grade_distribution,
)

CHAPTER = "drift"
METHODS = [
    Note(
        "Population stability index (PSI)",
        "PSI = Σ (b − a)·ln(b / a), over the shares a (reference) and b (period) of about ten "
        "open-ended bins from the reference; empty values and new categories have bins of their "
        "own. If a bin is empty on one side, 0.5 is added to every count. Higher is worse, and 0 "
        "means no change (Yurdakul, 2018).",
    ),
    Note(
        "p-value of a shift",
        "The likelihood ratio G = 2 Σ observed·ln(observed / expected) of the two samples' counts, "
        "read against chi-square with more degrees of freedom where bins are thin (after Williams, "
        "1976). Counts are scaled down for sampling weights and repeated customers. A light needs "
        "both a PSI past the limit and a p-value that is small for the number of features tested.",
    ),
    Note(
        "Jensen-Shannon distance",
        "√(½ Σ a·log₂(a / m) + ½ Σ b·log₂(b / m)) with m = (a + b) / 2, over the bins of the PSI. "
        "It runs from 0 for no change to 1 for no overlap (Lin, 1991).",
    ),
    Note(
        "Kolmogorov-Smirnov and chi-square for drift",
        "For numbers, the largest gap between the two cumulative distributions of the raw values. "
        "For categories, Pearson's Σ (observed − expected)² / expected. Higher means more change; "
        "neither sets a light.",
    ),
]


def score_drift(portfolio: Portfolio) -> Section:
    """Compare the score, and the grade if there is one, with the reference in every period."""
    lines = drift_lines(portfolio)
    histories = {"Score": lines[roles.SCORE]}
    if roles.GRADE in lines:
        histories["Grade"] = lines[roles.GRADE]
    latest = [replace(history[-1], title=noun) for noun, history in histories.items()]
    shapes = {line.column: shape for line in latest if (shape := shape_of(portfolio, line))}
    drawn = [(line, shapes[line.column]) for line in latest if line.column in shapes]

    caption = f"{' and '.join(histories).capitalize()} against the reference"
    *earlier, now = (line.psi for line in histories["Score"])
    previous = earlier[-1].value if earlier else None
    measures = [m for history in histories.values() for line in history for m in line.measures]
    return Section(
        CHAPTER,
        blocks=[*_over_time(portfolio, histories), *shape_figure(portfolio, caption, drawn)],
        findings=[
            _finding(portfolio, noun, history, shapes.get(history[-1].column))
            for noun, history in histories.items()
        ],
        measures=[*measures, *shape_measures(portfolio, drawn)],
        key_figures=[
            KeyFigure(
                "PSI of the score", "number", now.period, now.value, None, previous, light(now)
            )
        ],
        details=[_history_table(noun, history) for noun, history in histories.items()],
        methods=METHODS,
        not_run=[
            Note(f"PSI of the {line.title.lower()}", line.psi.reason)
            for line in latest
            if line.psi.status == "not_assessable"
        ],
    )


def shape_of(portfolio: Portfolio, line: Line) -> Distribution | None:
    """A column's bins in the report's period, unless they would show single rows."""
    reference, current, min_cell = portfolio.reference, portfolio.current, portfolio.policy.min_cell
    if line.psi.value is None or min(reference.n, current.n) < min_cell:
        return None
    if line.column == roles.GRADE:
        return grade_distribution(reference, current, (*portfolio.model.grades, MISSING))
    return distribution(reference, current, line.column, min_cell)


def shape_figure(
    portfolio: Portfolio, caption: str, drawn: list[tuple[Line, Distribution]]
) -> list[Block]:
    """A panel for each column, two to a figure."""
    panels = [
        (line.title, f"PSI {show(line.psi.value)}", shape.labels, shape.reference, shape.current)
        for line, shape in drawn
    ]
    period = portfolio.current.label
    note = "Share of the rows in each bin. Bins come from the reference."
    return in_pairs(f"{caption}, {period}", "drift.distributions", panels, period, note=note)


def in_pairs(caption: str, chart: str, panels: list[Any], *args: Any, note: str) -> list[Block]:
    """Two panels to a figure. A chapter shows the first, and the appendix the others."""
    return [
        figure(caption + " (continued)" * bool(at), chart, panels[at : at + 2], *args, note=note)
        for at in range(0, len(panels), 2)
    ]


def shape_measures(portfolio: Portfolio, drawn: list[tuple[Line, Distribution]]) -> list[Measure]:
    """The shares behind `shape_figure`."""
    model, measures = portfolio.model, []
    for line, shape in drawn:
        subject = line.psi.subject
        for period, shares in ((REFERENCE, shape.reference), (line.psi.period, shape.current)):
            measures += [
                Measure("bin_share", share, period, f"{subject or model.score}={label}", subject)
                for label, share in zip(shape.labels, shares, strict=True)
            ]
    return measures


def largest_move(shape: Distribution) -> str:
    """The bin whose share changed most, as the end of a sentence."""
    rows = zip(shape.labels, shape.reference, shape.current, strict=True)
    label, before, after = max(rows, key=lambda row: (round(abs(row[2] - row[1]), 9), row[2]))
    return f"the bin “{label}” went from {show(before, 'percent')} to {show(after, 'percent')}"


def _finding(
    portfolio: Portfolio, title: str, history: list[Line], shape: Distribution | None
) -> Finding:
    line = history[-1]
    psi, limit, noun = line.psi, portfolio.policy.psi, title.lower()
    text = f"The PSI of the {noun} in {place(portfolio.current)} is {show(psi.value)}"
    if psi.status == "not_assessable":
        text = psi.reason
    elif line.is_flagged and psi.p_value is not None:
        passed = limit.red if psi.status == "red" else limit.amber
        text += f", past the {psi.status} limit of {show(passed, 'ratio')} ({show_p(psi.p_value)})."
        if psi.status == "amber" and (psi.value or 0) >= limit.red:
            text += " The evidence is too weak for red."
        if shape and shape.new:
            text += f" The reference never had grade {listed(shape.new)}."
        if shape:
            text += f" In the largest move, {largest_move(shape)} of the rows."
    elif psi.reason and psi.p_value is not None:
        text += (
            f". That is past the limit of {show(limit.amber, 'ratio')}, but on "
            f"{counted(psi.n or 0, 'row')} chance cannot be ruled out ({show_p(psi.p_value)})."
        )
    else:
        text += f", under the limit of {show(limit.amber, 'ratio')}."
    text = f"{text} {earlier_warnings([past.psi for past in history])}".strip()
    required = line.column == roles.SCORE
    return Finding(
        f"Distribution of the {noun}",
        psi.status,
        text,
        required,
        psi.key,
        within_chance=psi.within_chance,
    )


def _over_time(portfolio: Portfolio, histories: dict[str, list[Line]]) -> list[Figure]:
    if len(portfolio.periods) < 2:
        return []
    limit = portfolio.policy.psi
    chart = figure(
        f"PSI of the {' and '.join(histories).lower()} by period",
        "drift.psi_by_period",
        [sample.label for sample in portfolio.periods],
        [sample.period.position for sample in portfolio.periods if sample.period],
        {
            noun: [(line.psi.value, line.psi.status) for line in history]
            for noun, history in histories.items()
        },
        (limit.amber, limit.red),
        note="A period past a limit is marked only if chance cannot explain it.",
    )
    return [chart]


def _history_table(noun: str, history: list[Line]) -> Table:
    is_score = noun == "Score"
    columns = [
        Column("Period"),
        Column("Rows", "count"),
        Column("PSI", "number"),
        Column("p-value", "p"),
        Column("Jensen-Shannon", "number"),
        Column("Kolmogorov-Smirnov", "number") if is_score else Column("Chi-square", "ratio"),
        Column("Missing", "percent"),
        Column("Status", "light"),
    ]
    rows: list[list[Cell]] = []
    for line in history:
        psi, drift = line.psi, line.drift
        rest = (drift.jensen_shannon, drift.statistic, drift.missing.value) if drift else [None] * 3
        rows.append([psi.period, psi.n, psi.value, psi.p_value, *rest, light(psi)])
    return Table(f"Drift of the {noun.lower()} by period", columns, rows)
