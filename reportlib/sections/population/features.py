"""The drift chapter, second part: which features have moved?"""

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.formats import counted, listed, show
from reportlib.policy import at_most_amber, worst
from reportlib.results import (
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
    Text,
    light,
)
from reportlib.sections.common import MOST_BODY_ROWS, figure, measure, place, why_not_red
from reportlib.sections.population.lights import (
    NO_FEATURES,
    Line,
    current_features,
    drift_lines,
    prominence,
)
from reportlib.sections.population.measured_drift import Distribution
from reportlib.sections.population.measured_power import reference_power
from reportlib.sections.population.scores import CHAPTER, shape_figure, shape_measures, shape_of

TITLE = "Drift of the features"
MOST_MAPPED = 25  # features in the chapter's heat map
MAPPED_IN_APPENDIX = 50  # features in each further one
MOST_DRAWN = 4
_MAP_NOTE = (
    "Each cell compares one period with the reference by PSI. The figure at the "
    "right is the PSI in the last period."
)


def feature_drift(portfolio: Portfolio) -> Section:
    """Compare each feature with the reference in every period, and show those that moved most."""
    model = portfolio.model
    if not model.features:
        return Section(CHAPTER, [Text(NO_FEATURES)], not_run=[Note(TITLE, NO_FEATURES)])
    histories = [drift_lines(portfolio)[name] for name in model.features]
    lines = current_features(portfolio)
    moved = [line for line in lines if line.is_flagged]
    own = [line for line in lines if line.column != roles.GRADE]  # the grade is drawn above
    chosen = own[: MOST_DRAWN if len(moved) > 2 else 2]
    drawn = [(line, shape) for line in chosen if (shape := shape_of(portfolio, line))]

    counts = [count_moved(portfolio, index) for index in range(len(portfolio.periods))]
    now, previous = counts[-1], counts[-2].value if len(counts) > 1 else None
    measures = [
        m for h in histories for line in h if line.column != roles.GRADE for m in line.measures
    ]
    in_chapter, *in_appendix = _heat_maps(portfolio, histories)
    shapes = shape_figure(portfolio, "The features that moved most", drawn)
    blocks: list[Block] = why_not_red(line.psi.status for line in lines)
    blocks += [_main_table(portfolio, lines), in_chapter, *shapes[:1]]
    within_chance = now.status == "green" and any(line.psi.within_chance for line in lines)
    key_figure = KeyFigure(
        "Features that moved", "count", now.period, now.value, None, previous, light(now)
    )
    return Section(
        CHAPTER,
        blocks,
        [
            Finding(
                TITLE,
                now.status,
                _summary(portfolio, lines, drawn),
                key=now.key,
                within_chance=within_chance,
            )
        ],
        [*measures, *counts, *shape_measures(portfolio, drawn)],
        [key_figure],
        details=[_full_table(portfolio, lines), *in_appendix, *shapes[1:]],
        not_run=_not_run(lines),
    )


def count_moved(portfolio: Portfolio, index: int) -> Measure:
    """The number of features that are amber or red in one of the periods."""
    lines = [drift_lines(portfolio)[name][index] for name in portfolio.model.features]
    status = at_most_amber(worst(line.psi.status for line in lines))
    sample = portfolio.periods[index]
    if status == "not_assessable":
        return measure("features_moved", None, sample, status=status, reason=lines[0].psi.reason)
    return measure("features_moved", sum(line.is_flagged for line in lines), sample, status=status)


def _summary(
    portfolio: Portfolio, lines: list[Line], drawn: list[tuple[Line, Distribution]]
) -> str:
    period, limit = place(portfolio.current), show(portfolio.policy.psi.amber, "ratio")
    tested = [line for line in lines if line.psi.status != "not_assessable"]
    if not tested:
        return lines[0].psi.reason
    among = counted(len(tested), "feature")
    if moved := [f"{x.title} (PSI {show(x.psi.value)})" for x in lines if x.is_flagged]:
        text = f"In {period}, {len(moved):,} of {among} moved past the limit: {listed(moved, 4)}."
        news = [(line, shape.new) for line, shape in drawn if line.is_flagged and shape.new]
        for line, new in news[:2]:
            text += f" New in {line.title}: {listed([f'“{name}”' for name in new], 3)}."
        return f"{text} Drift alone does not prove that the model performs worse."
    if noisy := [line for line in tested if line.psi.reason]:
        return (
            f"No feature has clearly moved in {period}. The PSI is past the limit of {limit} for "
            f"{len(noisy):,} of {among}, but chance cannot be ruled out."
        )
    return (
        f"In {period} the PSI is under the limit of {limit} for {len(tested):,} of {among}. The "
        f"largest is {show(tested[0].psi.value)}, for {tested[0].title}."
    )


def _heat_maps(portfolio: Portfolio, histories: list[list[Line]]) -> list[Figure]:
    """The features that stand out most, then pages of the others as long as any has moved."""
    ordered = sorted(
        histories,
        key=lambda h: (prominence(h[-1])[0], sum(x.is_flagged for x in h), prominence(h[-1])[1]),
        reverse=True,
    )
    first, rest = ordered[:MOST_MAPPED], ordered[MOST_MAPPED:]
    rest = [history for history in rest if any(line.is_flagged for line in history)]
    note = _MAP_NOTE
    if len(ordered) > MOST_MAPPED:
        note += f" These {MOST_MAPPED} of the {len(ordered):,} features stand out most. "
        note += "The appendix maps all others that moved." if rest else "No other has moved."
    pages = [rest[at : at + MAPPED_IN_APPENDIX] for at in range(0, len(rest), MAPPED_IN_APPENDIX)]
    caption = "Drift by feature and period"
    return [
        figure(
            f"{caption}, part {number + 1}" if number else caption,
            "drift.heat_map",
            [history[-1].title for history in page],
            [sample.label for sample in portfolio.periods],
            [[_shade(line) for line in history] for history in page],
            [show(history[-1].psi.value) for history in page],
            note=_MAP_NOTE if number else note,
        )
        for number, page in enumerate([first, *pages])
    ]


def _shade(line: Line) -> str:
    return "chance" if line.psi.within_chance else str(line.psi.status)


def _main_table(portfolio: Portfolio, lines: list[Line]) -> Table:
    power = reference_power(portfolio)
    flagged = sum(line.is_flagged for line in lines)
    shown = lines[: min(max(flagged, 6), MOST_BODY_ROWS)]
    columns = [
        Column("Feature"),
        Column("PSI", "number"),
        Column("PSI, period before", "number"),
        Column("p-value", "p"),
        Column("Gini in the reference", "number"),
        Column("Status", "light"),
    ]
    rows: list[list[Cell]] = []
    for line in shown:
        name, psi = line.psi.subject, line.psi
        history = drift_lines(portfolio)[name]
        before = history[-2].psi.value if len(history) > 1 else None
        gini = power[name].gini if name in power else None
        rows.append([line.title, psi.value, before, psi.p_value, gini, light(psi)])
    note = (
        "The Gini says how well a feature alone separates events from non-events. A shift matters "
        "more where it is high."
    )
    if len(shown) < len(lines):
        note += f" The appendix has all {len(lines):,} features."
    return Table(f"Drift beside feature power, {portfolio.current.label}", columns, rows, note)


def _full_table(portfolio: Portfolio, lines: list[Line]) -> Table:
    columns = [
        Column("Feature"),
        Column("PSI", "number"),
        Column("p-value", "p"),
        Column("Jensen-Shannon", "number"),
        Column("KS", "number"),
        Column("Chi-square", "ratio"),
        Column("Unseen", "percent"),
        Column("Status", "light"),
    ]
    rows: list[list[Cell]] = []
    for line in lines:
        figures: list[Cell] = [None] * 4
        if drift := line.drift:
            numbers: list[Cell] = [drift.statistic, None, None]
            categories: list[Cell] = [None, drift.statistic, drift.outside.value]
            figures = [drift.jensen_shannon, *(numbers if drift.is_numeric else categories)]
        rows.append([line.title, line.psi.value, line.psi.p_value, *figures, light(line.psi)])
    note = (
        "KS (Kolmogorov-Smirnov) is for numbers. Chi-square, and the share of rows in categories "
        "that the reference never had, are for categories."
    )
    return Table(f"Drift of every feature, {portfolio.current.label}", columns, rows, note)


def _not_run(lines: list[Line]) -> list[Note]:
    by_reason: dict[str, list[str]] = {}
    for line in lines:
        if line.psi.status == "not_assessable":
            by_reason.setdefault(line.psi.reason, []).append(line.title)
    return [Note(f"Drift of {listed(names)}", reason) for reason, names in by_reason.items()]
