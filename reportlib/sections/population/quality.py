"""Data quality: missing values, features that do not vary, and what the reference covers."""

from collections.abc import Callable

from reportlib.config import Limit
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.drift.univariate import ColumnDrift, Share
from reportlib.formats import counted, listed, show
from reportlib.policy import at_most_amber, judge, worst
from reportlib.results import (
    Block,
    Cell,
    Column,
    Finding,
    Measure,
    Note,
    Section,
    Table,
    light,
)
from reportlib.sections.common import MOST_BODY_ROWS, joined, measure, place, why_not_red
from reportlib.sections.population.lights import (
    NO_FEATURES,
    NO_VALUES,
    Line,
    drift_lines,
    too_small,
    verdict,
)
from reportlib.sections.population.measured_drift import size_of
from reportlib.sections.population.quality_rows import CHAPTER, duplicates, ranges

MISSING_TITLE = "Missing values"
COVER_TITLE = "Coverage by the reference"
FLAT_TITLE = "Empty or constant features"
FEWEST_FOR_CONSTANT = 100  # independent rows; fewer can miss a rare value altogether
_THROUGHOUT = "in the reference and in every period"
MISSING_METHOD = Note(
    MISSING_TITLE,
    "A feature's share of empty values in the period, less that in the reference. A rise is "
    "tested by the likelihood ratio of the two counts, allowing for the number of features.",
)
COVER_METHOD = Note(
    COVER_TITLE,
    "The share of rows beyond the reference's range, or in a category that it never had, less the "
    "share expected without any change: 2 / (n + 1) for numbers and a reference of n rows, and for "
    "categories the share of those that occur once (Good, 1953). Higher is worse.",
)

Judged = list[tuple[Line, Share, Measure]]


def data_quality(portfolio: Portfolio) -> Section:
    """Test the report's period for missing values, duplicates, ranges and unfamiliar values."""
    return joined(
        _missing(portfolio),
        _unvaried(portfolio),
        duplicates(portfolio),
        ranges(portfolio),
        _coverage(portfolio),
    )


def _missing(portfolio: Portfolio) -> Section:
    features, period = portfolio.model.features, place(portfolio.current)
    limit = portfolio.policy.missing_rise
    judged = _judge(portfolio, features, "missing_rise", limit, lambda drift: drift.missing)
    if not judged:
        reason = (too_small(portfolio, portfolio.current) or NO_VALUES) if features else NO_FEATURES
        return Section(CHAPTER, not_run=[Note(MISSING_TITLE, reason)])
    filled = [row for row in judged if row[1].value or row[1].expected]
    risen = [
        f"{line.title} (from {show(share.expected, 'percent')} to {show(share.value, 'percent')})"
        for line, share, _ in _flagged(judged)
    ]
    if risen:
        text = f"In {period} more values are missing than in the reference for {listed(risen, 4)}."
    elif any(share.value for _, share, _ in filled):
        line, share, _ = max(filled, key=lambda row: row[1].value)
        text = (
            f"In {period} values are missing in {sum(row[1].value > 0 for row in filled):,} of "
            f"{counted(len(judged), 'feature')}, most in {line.title} "
            f"({show(share.value, 'percent')}). {_no_rise(judged, limit)}"
        )
    else:
        text = f"In {period} no value is missing in the {counted(len(judged), 'feature')} tested."
    reference = portfolio.reference
    before = [
        measure("missing_share", share.expected, reference, subject=line.psi.subject)
        for line, share, _ in judged
    ]
    titles = ("Feature", "Missing in the reference", f"Missing in {period}")
    section = _section(MISSING_TITLE, text, judged, filled, titles, MISSING_METHOD)
    return joined(section, Section(CHAPTER, measures=before))


def _coverage(portfolio: Portfolio) -> Section:
    period, limit = place(portfolio.current), portfolio.policy.outside_share
    columns = (roles.SCORE, *portfolio.model.features)
    judged = _judge(portfolio, columns, "uncovered_rise", limit, lambda drift: drift.outside)
    if not judged:
        return Section(
            CHAPTER, not_run=[Note(COVER_TITLE, too_small(portfolio, portfolio.current))]
        )
    reference = f"The reference ({portfolio.reference_span})"
    outside = [row for row in judged if row[1].value]
    shares = [
        f"{x.title} ({show(share.value, 'percent')} of rows)" for x, share, _ in _flagged(judged)
    ]
    if shares:
        text = (
            f"{reference} no longer represents all of the book: {period} has values that it never "
            f"had in {listed(shares, 4)}. What it shows of the model may not hold for those rows."
        )
    elif outside:
        line, share, _ = max(outside, key=lambda row: row[1].value)
        text = (
            f"In {period} the column with the most values that the reference never had is "
            f"{line.title} ({show(share.value, 'percent')} of rows). {_no_rise(judged, limit)}"
        )
    else:
        text = f"{reference} covers the range and the categories of every column in {period}."
    titles = ("Column", "Expected by chance", "Outside the reference")
    return _section(COVER_TITLE, text, judged, outside, titles, COVER_METHOD)


def _judge(
    portfolio: Portfolio,
    columns: tuple[str, ...],
    metric: str,
    limit: Limit,
    pick: Callable[[ColumnDrift], Share],
) -> Judged:
    """The rise in one share of each column that can be compared, the largest first."""
    current, small = portfolio.current, too_small(portfolio, portfolio.current)
    judged = []
    for line in (drift_lines(portfolio)[column][-1] for column in columns):
        if line.drift and line.psi.value is not None:
            share = pick(line.drift)
            p_value = share.p_value
            status, reason = verdict(
                share.rise, limit, p_value, portfolio.policy, small, len(columns)
            )
            fields = {"subject": line.psi.subject, "status": status, "reason": reason}
            judged.append(
                (line, share, measure(metric, share.rise, current, p_value=p_value, **fields))
            )
    return sorted(judged, key=lambda row: (not _flagged([row]), -row[1].rise))


def _flagged(judged: Judged) -> Judged:
    return [row for row in judged if row[2].status in ("amber", "red")]


def _no_rise(judged: Judged, limit: Limit) -> str:
    points = f"{100 * limit.amber:g} percentage points"
    if any(rise.reason for *_, rise in judged):
        return f"Where the rise is past the limit of {points}, chance cannot be ruled out."
    return f"No share has risen by the limit of {points}."


def _section(
    title: str, text: str, judged: Judged, shown: Judged, titles: tuple[str, str, str], method: Note
) -> Section:
    """The finding, and a table: in the chapter for what is flagged, else in the appendix."""
    first = judged[0][2]
    status = at_most_amber(worst(rise.status for *_, rise in judged))
    columns = [Column(titles[0]), *(Column(name, "percent") for name in titles[1:])]
    columns += [Column("p-value of a rise", "p"), Column("Status", "light")]

    def table(caption: str, rows: Judged) -> Table:
        cells: list[list[Cell]] = [
            [line.title, share.expected, share.value, share.p_value, light(rise)]
            for line, share, rise in rows
        ]
        return Table(
            f"{caption}, {first.period}",
            columns,
            cells,
            "Columns with no such values are not listed.",
        )

    in_chapter = len(shown) <= MOST_BODY_ROWS and status == "amber"
    tables: list[Block] = [table(title, shown)] if shown else []
    if status == "not_assessable":
        text = first.reason
    within_chance = status == "green" and any(rise.within_chance for *_, rise in judged)
    return Section(
        CHAPTER,
        blocks=[*tables, *why_not_red(rise.status for *_, rise in judged)] * in_chapter,
        findings=[
            Finding(
                title,
                status,
                text,
                key=first.key if status == "amber" else None,
                within_chance=within_chance,
            )
        ],
        measures=[rise for *_, rise in judged],
        details=tables * (not in_chapter),
        methods=[method],
    )


def _unvaried(portfolio: Portfolio) -> Section:
    """Features that are wholly empty or constant, unless few rows explain it."""
    model, samples = portfolio.model, (portfolio.reference, *portfolio.periods)
    is_thin = sum(size_of(sample, model.weight_kind) for sample in samples) < FEWEST_FOR_CONSTANT
    kinds: dict[str, list[str]] = {}
    measures = []
    for name in model.features:
        if kind := _flatness(portfolio, drift_lines(portfolio)[name]):
            kinds.setdefault(kind, []).append(model.label(name))
            status = None if is_thin and kind == f"constant {_THROUGHOUT}" else "amber"
            fields = {"subject": name, "status": status, "reason": f"The feature is {kind}."}
            measures.append(measure("unvaried", 1, portfolio.current, **fields))
    if not kinds:
        return Section(CHAPTER)
    text = " ".join(f"{k[0].upper()}{k[1:]}: {listed(names, 8)}." for k, names in kinds.items())
    if first := next((found for found in measures if found.status), None):
        text += " Such a feature tells nothing; check its source."
        finding = Finding(FLAT_TITLE, "amber", text, key=first.key)
    else:
        finding = Finding(FLAT_TITLE, None, f"{text} On so few rows, that may be chance.")
    return Section(CHAPTER, findings=[finding], measures=measures)


def _flatness(portfolio: Portfolio, history: list[Line]) -> str:
    now, period = history[-1], place(portfolio.current)
    if not (drift := now.drift):
        return ""
    state = "wholly empty" if drift.missing.value == 1 else "constant"
    drifts = [line.drift for line in history if line.drift]
    if drift.was_constant and all(d.is_constant and not d.jensen_shannon for d in drifts):
        return f"{state} {_THROUGHOUT}"
    policy, tests = portfolio.policy, len(portfolio.model.features)
    if judge(1, Limit(amber=0, red=0), drift.p_value, policy, tests=tests) == "green":
        return ""
    if drift.is_constant:
        return f"{state} in {period}"
    if drift.was_constant:
        return f"{'wholly empty' if drift.missing.expected == 1 else 'constant'} in the reference"
    return ""
