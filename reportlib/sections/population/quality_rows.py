"""Data quality, row by row: duplicates, and values outside the range that the settings allow."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.checks import Check, Gap, Rule, judge
from reportlib.data import roles
from reportlib.data.batches import column_batches
from reportlib.data.cohorts import COPY, left_out
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.findings import finding
from reportlib.formats import counted, listed, show
from reportlib.metrics.ordering import run_starts
from reportlib.results import Finding, Note, Section
from reportlib.sections.common import (
    measure,
    named,
    period_name,
    placement,
    section,
    skipped,
)
from reportlib.tables import Columns, table

CHAPTER = "data"
DUPLICATES_TITLE = "Duplicate rows"
RANGES_TITLE = "Allowed ranges"
DUPLICATES_METHOD = Note(
    DUPLICATES_TITLE,
    "A duplicate repeats an earlier row in every column that the report uses, the date and any "
    "identifier included. Without an identifier, different records can look alike, so the light "
    "counts only the share above what the reference's own rate of look-alikes can explain. "
    "Duplicates stay in all figures, unless an annual cohort removes them.",
)
_ODD = np.uint64(0x9E3779B97F4A7C15)  # mixes the hashes of several batches of columns
_NO_ROWS = "The periods that are judged have too few customers."


@dataclass(frozen=True, slots=True)
class Repeats:
    """The rows that repeat an earlier one, and the pairs of rows that are alike."""

    rows: int
    pairs: int


def duplicates(portfolio: Portfolio) -> Section:
    """Count repeated rows in every sample, and judge those on which the verdicts rest."""
    policy, deciding = portfolio.policy, [sample for sample in portfolio.deciding if sample.n]
    if not deciding:
        return skipped(CHAPTER, DUPLICATES_TITLE, _NO_ROWS)
    fault = "They stay in all figures, so check whether they were loaded twice."
    if portfolio.model.cohort_month and portfolio.model.id:
        fault = "The cohort leaves them out, but check whether they were loaded twice."
    rule = Rule(policy.faulty_share, "share", fault=fault, is_warning=True)
    samples = [s for s in (portfolio.reference, *portfolio.periods) if s.n]
    copies = {s: left_out(s, COPY).n if s.set_aside else 0 for s in samples}
    counts = {s: count_repeats(s).rows + copies[s] for s in samples}
    sizes = {s: s.n + copies[s] for s in samples}
    checks: dict[Sample, Check] = {}
    measures, rows = [], []
    for sample, count in counts.items():
        share = measure("duplicate_share", count / sizes[sample], sample)
        excess = count / sizes[sample] - _look_alikes(portfolio, sample) if count else 0.0
        check = judge(share, Gap(excess), rule, policy)
        # Otherwise there are too many to pass, and perhaps no duplicates at all.
        if check.is_raised or not count or count / sizes[sample] < policy.faulty_share.amber:
            checks[sample] = check
        measures += [checks.get(sample, share), measure("duplicates", count, sample)]
        if count:
            rows.append(
                [period_name(sample.label), sizes[sample], count, share, checks.get(sample)]
            )

    lead = "No row repeats another in all the columns used."
    if total := sum(counts.values()):
        shares = [
            f"{show(counts[s] / sizes[s], 'percent')} of {named(s)}" for s in deciding if counts[s]
        ]
        lead = f"The data has {counted(total, 'duplicate')}, alike in all the columns used"
        lead += f": {listed(shares)}." if shares else ", none in the periods that are judged."
        if not portfolio.model.id:
            lead += " With no identifier in the settings, these may be different records."
    judged = [checks[sample] for sample in deciding if sample in checks]
    verdict = Finding(DUPLICATES_TITLE, None, lead)
    if len(judged) == len(deciding) or any(check.is_raised for check in judged):
        verdict = finding(DUPLICATES_TITLE, judged, lead)
    columns: Columns = [
        ("Period", "text"),
        ("Rows read", "count"),
        ("Duplicates", "count"),
        ("Share", "percent"),
        ("Status", "light"),
    ]
    shown = table(
        "Periods with duplicate rows", columns, rows, placement=placement(portfolio, verdict)
    )
    return section(CHAPTER, verdict, shown, measures, methods=[DUPLICATES_METHOD])


@cached
def count_repeats(sample: Sample, ignored: tuple[str, ...] = ()) -> Repeats:
    """Compare the rows in all columns but the `ignored`, by a 64-bit hash."""
    compared = [name for name in sample.columns if name not in ignored]
    hashes = np.zeros(sample.n, np.uint64)
    for batch in column_batches(compared, sample.n):
        cells = pl.DataFrame([sample.coded(name).to_physical() for name in batch])
        hashes = hashes * _ODD + cells.hash_rows().to_numpy()
    hashes.sort()
    sizes = np.diff(run_starts(hashes), append=hashes.size)
    return Repeats(hashes.size - sizes.size, int(np.sum(sizes * (sizes - 1) // 2)))


def _look_alikes(portfolio: Portfolio, sample: Sample) -> float:
    """The largest share of repeats that different records could give by chance."""
    if roles.ID in sample and not sample[roles.ID].has_nulls():
        return 0.0
    reference = portfolio.reference
    if reference.n < 2:
        return 1.0
    # A period may have one date and no outcomes, which makes more of its rows alike.
    pairs = count_repeats(reference, (roles.PERIOD, roles.TARGET, *roles.FOLLOW_UP)).pairs
    most_pairs = (np.sqrt(pairs + 1) + 2) ** 2  # four standard errors above the count
    return float(most_pairs / (reference.n * (reference.n - 1)) * (sample.n - 1))


def ranges(portfolio: Portfolio) -> Section:
    """Count the values outside the ranges of the settings."""
    model, policy = portfolio.model, portfolio.policy
    if not model.ranges:
        return skipped(CHAPTER, RANGES_TITLE, "The settings give no ranges.")
    rule = Rule(policy.faulty_share, "share of values outside their range", is_warning=True)
    by_role = {model.exposure: roles.EXPOSURE, model.score: roles.SCORE}
    measures, largest, rows = [], [], []
    for name, (low, high) in model.ranges.items():
        column, title, checks = by_role.get(name, name), model.label(name), {}
        for sample in (portfolio.reference, *portfolio.periods):
            if column in sample and sample.n:
                values, codes = sample[column], model.special.get(name, ())
                count = int((~values.is_between(low, high) & ~values.is_in(codes)).sum())
                share = measure("out_of_range_share", count / sample.n, sample, subject=name)
                detail = (
                    f"{counted(count, 'row')}, {show(share.value, 'percent')} of {named(sample)}"
                )
                gap = Gap(count / sample.n)
                checks[sample] = judge(share, gap, rule, policy, name=title, detail=detail)
                measures += [checks[sample], measure("out_of_range", count, sample, subject=name)]
        judged = [checks[sample] for sample in portfolio.deciding if sample in checks]
        if not judged:
            return skipped(CHAPTER, RANGES_TITLE, _NO_ROWS)
        largest.append(min(judged, key=lambda check: check.concern))
        allowed, worst = f"{low:,.15g} to {high:,.15g}".replace("-", "−"), largest[-1].measure
        rows.append([title, allowed, period_name(worst.period), worst, largest[-1]])
    columns: Columns = [
        ("Column", "text"),
        ("Allowed", "text"),
        ("Worst judged period", "text"),
        ("Rows outside", "percent"),
        ("Status", "light"),
    ]
    verdict, caption = (
        finding(RANGES_TITLE, largest, noun="column"),
        "Rows outside the allowed ranges",
    )
    shown = table(caption, columns, rows, placement=placement(portfolio, verdict))
    return section(CHAPTER, verdict, shown, measures)
