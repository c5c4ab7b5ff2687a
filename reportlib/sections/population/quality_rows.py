"""Data quality, row by row: duplicates, and values outside the range that the settings allow."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import Status, counted, listed, show
from reportlib.metrics.ordering import run_starts
from reportlib.policy import at_most_amber, judge_size, worst
from reportlib.results import Block, Cell, Column, Finding, Measure, Note, Section, Table, light
from reportlib.sections.common import MOST_BODY_ROWS, measure, period_name, place

CHAPTER = "data"
DUPLICATES_TITLE = "Duplicate rows"
RANGES_TITLE = "Allowed ranges"
DUPLICATES_METHOD = Note(
    DUPLICATES_TITLE,
    "A duplicate repeats an earlier row in every column that the report uses, the date and any "
    "identifier included. Without an identifier, different records can look alike, so the light "
    "counts only the share above what the reference's own rate of look-alikes can explain. "
    "Duplicates stay in all figures.",
)


@dataclass(frozen=True, slots=True)
class Repeats:
    """The rows that repeat an earlier one, and the pairs of rows that are alike."""

    rows: int
    pairs: int


def duplicates(portfolio: Portfolio) -> Section:
    """Count repeated rows in every sample, and judge those on which the verdicts rest."""
    samples, deciding = (portfolio.reference, *portfolio.periods), _deciding(portfolio)
    counts = {sample: count_repeats(sample).rows for sample in samples}
    policy, measures = portfolio.policy, {}
    for sample, count in counts.items():
        share = count / sample.n
        excess = share - _look_alikes(portfolio, sample) if count else 0.0
        status = judge_size(excess, policy.faulty_share) if excess > 0 else "green"
        is_open = status == "green" and count and share >= policy.faulty_share.amber
        measures[sample] = measure(
            "duplicate_share", share, sample, status=None if is_open else status
        )
    lights = [measures[sample].status for sample in deciding]
    overall: Status | None = at_most_amber(worst(lights))
    if overall != "amber" and None in lights:  # too many to pass, and perhaps no duplicates at all
        overall = None
    text = "No row repeats another in all the columns used."
    details: list[Block] = []
    key = None
    if total := sum(counts.values()):
        shares = [f"{show(measures[s].value, 'percent')} of {place(s)}" for s in deciding]
        text = f"The data has {counted(total, 'duplicate')}, alike in all the columns used. "
        text += f"Duplicates make up {listed(shares)}."
        if overall == "amber":
            text += " They stay in all figures, so check whether they were loaded twice."
            key = next(m.key for s in deciding if (m := measures[s]).status in ("amber", "red"))
        elif not portfolio.model.id:
            text += " With no identifier in the settings, these may be different records."
        columns = [Column("Period"), Column("Rows", "count"), Column("Duplicates", "count")]
        columns += [Column("Share", "percent"), Column("Status", "light")]
        rows: list[list[Cell]] = [
            [period_name(s.label), s.n, count, measures[s].value, light(measures[s])]
            for s, count in counts.items()
            if count
        ]
        details = [Table("Periods with duplicate rows", columns, rows)]
    return Section(
        CHAPTER,
        findings=[Finding(DUPLICATES_TITLE, overall, text, key=key)],
        measures=[*measures.values(), *(measure("duplicates", n, s) for s, n in counts.items())],
        details=details,
        methods=[DUPLICATES_METHOD],
    )


@cached
def count_repeats(sample: Sample, ignored: tuple[str, ...] = ()) -> Repeats:
    """Compare the rows in all columns but the `ignored`, by a 64-bit hash."""
    hashes = np.sort(sample.rows.drop(ignored, strict=False).hash_rows().to_numpy())
    sizes = np.diff(run_starts(hashes), append=hashes.size)
    return Repeats(hashes.size - sizes.size, int(np.sum(sizes * (sizes - 1) // 2)))


def _look_alikes(portfolio: Portfolio, sample: Sample) -> float:
    """The largest share of repeats that different records could give by chance."""
    if roles.ID in sample.rows and not sample.rows[roles.ID].has_nulls():
        return 0.0
    reference = portfolio.reference
    if reference.n < 2:
        return 1.0
    # A period may have one date and no outcomes, which makes more of its rows alike.
    pairs = count_repeats(reference, (roles.PERIOD, roles.TARGET)).pairs
    most_pairs = (np.sqrt(pairs + 1) + 2) ** 2  # four standard errors above the count
    return float(most_pairs / (reference.n * (reference.n - 1)) * (sample.n - 1))


def ranges(portfolio: Portfolio) -> Section:
    """Count the values outside the ranges of the settings."""
    model, limit = portfolio.model, portfolio.policy.faulty_share
    if not model.ranges:
        return Section(CHAPTER, not_run=[Note(RANGES_TITLE, "The settings give no ranges.")])
    samples, deciding = (portfolio.reference, *portfolio.periods), _deciding(portfolio)
    by_role = {model.exposure: roles.EXPOSURE, model.score: roles.SCORE}
    measures: list[Measure] = []
    rows: list[list[Cell]] = []
    breaches = []
    for name, (low, high) in model.ranges.items():
        column, title = by_role.get(name, name), model.label(name)
        counts = {s: _outside(s.rows[column], low, high) for s in samples if column in s.rows}
        shares = {}
        for sample, count in counts.items():
            status = judge_size(count / sample.n, limit) if count else "green"
            shares[sample] = measure(
                "out_of_range_share", count / sample.n, sample, subject=name, status=status
            )
        measures += shares.values()
        measures += [measure("out_of_range", n, s, subject=name) for s, n in counts.items()]
        most = max((s for s in deciding if s in counts), key=lambda s: counts[s] / s.n)
        allowed = f"{low:,.15g} to {high:,.15g}".replace("-", "−")
        rows.append([title, allowed, *(counts.get(s) for s in deciding), light(shares[most])])
        if counts[most]:
            where = f"{counted(counts[most], 'row')}, {show(shares[most].value, 'percent')}"
            breaches.append((shares[most], f"{title} ({where} of {place(most)})"))
    breaches.sort(key=lambda breach: -(breach[0].value or 0))
    text = f"No value lies outside its allowed range in {listed([*map(place, deciding)])}."
    finding = Finding(RANGES_TITLE, "green", text)
    if breaches:
        text = f"Values lie outside their allowed range in {listed([b for _, b in breaches], 4)}."
        largest = breaches[0][0]
        finding = Finding(
            RANGES_TITLE, at_most_amber(worst([largest.status])), text, key=largest.key
        )
    columns = [Column("Column"), Column("Allowed")]
    columns += [
        *(Column(period_name(s.label), "count") for s in deciding),
        Column("Status", "light"),
    ]
    table = Table("Rows outside the allowed ranges", columns, rows)
    in_chapter = bool(breaches) and len(rows) <= MOST_BODY_ROWS
    return Section(
        CHAPTER, [table] * in_chapter, [finding], measures, details=[table] * (not in_chapter)
    )


def _outside(values: pl.Series, low: float, high: float) -> int:
    return int((~values.is_between(low, high)).sum())


def _deciding(portfolio: Portfolio) -> list[Sample]:
    """The samples on which the report's verdicts rest."""
    samples = (portfolio.reference, portfolio.judged, portfolio.current)
    return list(dict.fromkeys(sample for sample in samples if sample))
