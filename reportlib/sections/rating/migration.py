"""How customers moved between grades, defaulted or left."""

from dataclasses import replace

import numpy as np

from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.formats import counted, listed, show
from reportlib.metrics.inputs import Floats
from reportlib.metrics.rating.migration import migration_bandwidth, migration_z_tests
from reportlib.results import Figure, Measure, Note, Section, Text
from reportlib.sections.common import figure, section, skipped
from reportlib.sections.rating.moves import Moves, between_bands, between_grades, start_and_end
from reportlib.tables import MAX_GRADES, Columns, for_supervisor, table

_TESTS = "Migration matrix, bandwidths and z-tests"
_EXITS = ("Event", "No grade", "Left")
# Each kind of move, and what the customers did.
_KINDS = {
    "Upgraded": "were upgraded",
    "Unchanged": "kept their grade",
    "Downgraded": "were downgraded",
    "Event": "had an event",
    "No grade": "lost their grade",
    "Left": "left",
}
_MAX_DRAWN = 30
_MAX_BUMPS = 30
_METHOD = Note(
    "Migration",
    "Each customer counts once, by their first snapshot in a period and their worst grade on it. "
    "An event comes before any later grade. The weighted bandwidth is Σ |j − i|·Nᵢⱼ / Σ max(K − i, "
    "i − 1)·Nᵢⱼ over the moves one way, from 0 to 1; higher means longer moves. For a cell's "
    "share a and the share b one step nearer the diagonal, z = (b − a) / √((a(1 − a) + b(1 − b) + "
    "2ab)/Nᵢ) and p = Φ(z); a small p marks a bump. Source: ECB validation reporting "
    "instructions, 2.5.5.",
)


def migration(portfolio: Portfolio) -> Section:
    """The migration matrix over the latest outcome window. It is descriptive and sets no light."""
    try:
        start, end = start_and_end(portfolio)
        by_grade = moves = between_grades(portfolio, start, end)
    except UndefinedError as error:
        return skipped("rating", _TESTS, str(error))
    text, measures = _summary(start, end, by_grade)
    if len(by_grade.states) > MAX_GRADES:  # its cells grow with the square of the grades
        moves = between_bands(portfolio, start, end)
        text += (
            f" The matrix and its z-tests join the {len(by_grade.states):,} grades into "
            f"{counted(len(moves.states), 'band')}."
        )
    if not moves.shown.any():
        reason = f"No grade has {counted(portfolio.policy.min_cell, 'customer')} in {start.label}."
        return skipped("rating", _TESTS, reason)
    return section(
        "rating",
        Text(text),
        _chart(start, end, moves) if len(moves.states) <= _MAX_DRAWN else None,
        [measures, _cells(end, moves)],
        _by_grade(end, by_grade),
        _bumps(portfolio, end, moves),
        _for_supervisor(start, end, moves, measures) if portfolio.model.is_irb else None,
        methods=[_METHOD],
    )


def _cells(end: Sample, moves: Moves) -> list[Measure]:
    ends, shares = [*moves.states, *(f"({name.lower()})" for name in _EXITS)], moves.shares
    return [
        Measure(
            "migration_share",
            share,
            end.label,
            subject=f"{moves.states[at]} → {state}",
            n=int(moves.customers[at]),
        )
        for at in np.flatnonzero(moves.shown)
        for state, share in zip(ends, shares[at].tolist(), strict=True)
    ]


def _for_supervisor(
    start: Sample, end: Sample, moves: Moves, measures: list[Measure]
) -> list[Section]:
    """The bandwidths, counts, shares and z-tests, with a line for each state."""
    if not start.mature:
        return []
    matrix, span = moves.matrix * moves.shown[:, None], f"{start.label} to {end.label}"
    totals, tests = matrix.sum(axis=1), migration_z_tests(matrix)
    note = (
        "An empty line has no customers, or too few to be shown. One who has moved to another "
        "model is under No grade if the extract still holds them, and otherwise under Left."
    )

    def grid(caption: str, values: Floats) -> Section:
        titles = ["From", "Customers", *moves.states, *_EXITS][: values.shape[1] + 2]
        cells = np.where(totals[:, None] > 0, np.column_stack([totals, values]), np.nan).tolist()
        rows = [[state, *row] for state, row in zip(moves.states, cells, strict=True)]
        return for_supervisor(f"{caption}, {span}", titles, rows, note)

    found = {measure.metric: measure.value for measure in measures}
    widths = [
        ["Upper: downgrades, above the diagonal", found["bandwidth_downgrades"]],
        ["Lower: upgrades, below the diagonal", found["bandwidth_upgrades"]],
    ]
    return [
        for_supervisor(f"2.5.5.1 Migration matrix: bandwidth, {span}", ["Side", "Value"], widths),
        grid("2.5.5.1 Migration matrix: counts", matrix),
        grid("2.5.5.1 Migration matrix: shares", moves.shares),
        grid("2.5.5.2 Migration z-tests: z", tests.z),
        grid("2.5.5.2 Migration z-tests: p-value", tests.p_value),
    ]


def _kinds(matrix: Floats) -> dict[str, Floats]:
    """For each starting grade, the weight of each kind of move."""
    square = matrix[:, : len(matrix)]
    moves = [np.tril(square, -1).sum(axis=1), np.diag(square), np.triu(square, 1).sum(axis=1)]
    return dict(zip(_KINDS, [*moves, *matrix[:, -3:].T], strict=True))


def _summary(start: Sample, end: Sample, moves: Moves) -> tuple[str, list[Measure]]:
    matrix, customers = moves.matrix, int(moves.customers.sum())
    shares = {kind: float(part.sum() / matrix.sum()) for kind, part in _kinds(matrix).items()}
    measures = [
        Measure(_metric(kind), share, end.label, n=customers)
        for kind, share in shares.items()
        if start.mature or kind != "Event"
    ]
    parts = [f"{show(share, 'percent')} {_KINDS[kind]}" for kind, share in shares.items() if share]
    text = f"By {end.label}, of {counted(customers, 'customer')} graded in {start.label}, "
    text += f"{listed(parts, 6)}."
    widths = []
    for direction in ("downgrades", "upgrades"):
        blank = Measure(f"bandwidth_{direction}", period=end.label, n=customers)
        try:
            measures.append(replace(blank, value=migration_bandwidth(matrix, direction)))
            widths.append(f"{show(measures[-1].value, 'ratio')} for {direction}")
        except UndefinedError as error:
            measures.append(replace(blank, status="not_assessable", reason=str(error)))
    if widths:
        text += (
            " The weighted bandwidth, which is 1 if all who move go as far as they can, is "
            f"{listed(widths)}."
        )
    return text, measures


def _bumps(portfolio: Portfolio, end: Sample, moves: Moves) -> Section:
    """The z-tests, of which the table lists those under the policy's p-value."""
    states, limit = moves.states, portfolio.policy.p_value.amber
    tests = migration_z_tests(moves.shares * (moves.effective * moves.shown)[:, None])
    measures = [
        Measure(
            "migration_z",
            tests.z[i, j],
            end.label,
            subject=f"{states[i]} → {states[j]}",
            p_value=tests.p_value[i, j],
        )
        for i, j in np.argwhere(np.isfinite(tests.z))
    ]
    if not measures:
        return Section("rating")
    low = sorted((m for m in measures if (m.p_value or 0) < limit), key=lambda m: m.value or 0)
    text = (
        "Moves should grow rarer with distance. A move is more common than the next shorter one, "
        f"at a p-value under {limit:g}, in {len(low)} of {counted(len(measures), 'z-test')}."
    )
    columns: Columns = [("Move", "text"), ("z", "ratio"), ("p-value", "p")]
    rows = [[m.subject, m, m.p_value] for m in low[:_MAX_BUMPS]]
    note = "The clearest first. Among many tests a few such results are chance: read the pattern."
    bumps = table("Bumps in the migration matrix", columns, rows, note, placement="appendix")
    return section("rating", section("rating", details=[Text(text)]), bumps, measures)


def _by_grade(end: Sample, moves: Moves) -> Section:
    grades, matrix, customers = moves.states, moves.matrix, moves.customers
    kinds = {kind: part for kind, part in _kinds(matrix).items() if part.any()}
    columns: Columns = [("Grade", "text"), ("Customers", "count"), *((k, "percent") for k in kinds)]
    rows, measures = [], []
    for k in np.flatnonzero(moves.shown):
        shares = {kind: float(part[k] / matrix[k].sum()) for kind, part in kinds.items()}
        rows.append([grades[k], int(customers[k]), *shares.values()])
        measures += [
            Measure(_metric(kind), share, end.label, subject=grades[k], n=int(customers[k]))
            for kind, share in shares.items()
        ]
    caption = "Migration by starting grade"
    return section("rating", table(caption, columns, rows, placement="appendix"), measures)


def _metric(kind: str) -> str:
    return f"migration_{kind.lower().replace(' ', '_')}"


def _chart(start: Sample, end: Sample, moves: Moves) -> Figure:
    grades, shares = moves.states, moves.shares[moves.shown]
    origins = np.array(grades)[moves.shown].tolist()
    taken = np.count_nonzero(shares[:, len(grades) :], axis=0) > 0
    exits = [name for name, is_taken in zip(_EXITS, taken, strict=True) if is_taken]
    drawn = shares[:, np.concatenate([np.ones(len(grades), bool), taken])]
    note = "An event within the outcome window counts as such, whatever the later grade."
    if not start.mature:
        note = f"The outcomes of {start.label} are not mature, so its events are not told apart."
    caption = f"Migration from {start.label} to {end.label}, in percent of each starting grade"
    return figure(caption, "rating.migration_map", origins, grades, exits, drawn, note=note)
