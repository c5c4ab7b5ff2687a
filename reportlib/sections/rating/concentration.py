"""How evenly the book is spread over the grades, by number and by exposure."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np
from scipy.special import ndtr

from reportlib.cache import cached
from reportlib.config import Policy
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.formats import counted, show, show_p
from reportlib.metrics.calibration.effective import as_cohort, independent_squares
from reportlib.metrics.inputs import Floats, WeightKind
from reportlib.metrics.rating.scale import concentration, concentration_test
from reportlib.policy import at_most_amber, doubt, judge, worst
from reportlib.results import Block, Cell, Column, Finding, Measure, Note, Section, Table, Text
from reportlib.sections.calibration.groups import has_weight
from reportlib.sections.common import figure, measure, period_name, unassessed

_METHOD = Note(
    "Concentration",
    "With the shares R of the K grades of the scale, HHI = Σ R², and the ECB's index is 1 + ln HHI "
    "/ ln K, from 0 for an even spread to 1 for one grade. Higher is worse. The ECB's test of a "
    "rise is 1 − Φ(√(K − 1)·(CV − CV₀) / √(CV²(½ + CV²))), with CV² = K·HHI − 1. It ignores the "
    "size of the book and has little power, so the light rests on the HHI's standard error. "
    "Source: ECB validation reporting instructions, 2.5.5.3.",
)


@dataclass(frozen=True, slots=True)
class _Spread:
    """Shares by grade. `variance` is that of the HHI by number, and `sizes` count the rows."""

    number: Floats
    exposure: Floats | None
    variance: float
    sizes: Floats

    def shown_exposure(self, min_cell: int) -> Floats | None:
        """NaN for a grade so small that its share would be one customer's amount."""
        small = (self.sizes > 0) & (self.sizes < min_cell)
        return None if self.exposure is None else np.where(small, np.nan, self.exposure)


def spread_over_grades(portfolio: Portfolio) -> Section:
    """Judge the concentration in the report's period, and its rise since the reference."""
    model, policy = portfolio.model, portfolio.policy
    given = (portfolio.reference, portfolio.before(portfolio.current), portfolio.current)
    samples = [s.having(roles.GRADE) for s in given if s and roles.GRADE in s.rows]
    spreads = {
        s: _spread(s, model.weight_kind, len(model.grades)) for s in samples if has_weight(s)
    }
    spreads = {s: spread for s, spread in spreads.items() if spread.sizes.sum() >= policy.min_cell}
    current, reference = samples[-1], next((s for s in spreads if s.period is None), None)
    if len(model.grades) < 2 or current not in spreads:
        reason = (
            f"It needs two grades, and {counted(policy.min_cell, 'graded row')} in {current.label}."
        )
        skipped = [unassessed("hhi", current, reason)]
        return Section("rating", measures=skipped, not_run=[Note("Concentration", reason)])
    indices = {sample: _indices(sample, spread) for sample, spread in spreads.items()}
    level = indices[current]["hhi"] = _level(indices[current]["hhi"], spreads[current], policy)
    changes = _changes(current, spreads[reference] if reference else None, spreads[current], policy)
    rise, ecb_test = changes
    shares = {period_name(s.label): spreads[s].number for s in (reference, current) if s}
    if (exposure := spreads[current].shown_exposure(policy.min_cell)) is not None:
        shares[f"{current.label}, by exposure"] = exposure
    chart = figure("Share of the book in each grade", "rating.grade_shares", model.grades, shares)
    status = worst([level.status, rise.status])
    text = _sentence(
        portfolio, spreads[current], level, indices[reference]["hhi"] if reference else None, rise
    )
    key = (rise if rise.status == status != level.status else level).key
    measures = [m for found in indices.values() for m in found.values()] + changes
    measures += [m for s, spread in spreads.items() for m in _shares(portfolio, s, spread)]
    not_run = [Note("Rise in concentration", m.reason) for m in changes if m.value is None][:1]
    if exposure is None:
        not_run.append(
            Note("Concentration by exposure", f"No exposure is known for {current.label}.")
        )
    blocks: list[Block] = [chart, _table(indices, ecb_test)]
    if ungraded := portfolio.current.n - current.n:
        blocks.append(
            Text(
                f"Left out for having no grade: {counted(ungraded, 'row')} of {current.label}.",
                note=True,
            )
        )
    if within_chance := status == "green" and (level.within_chance or rise.within_chance):
        text += " That is past a limit, but chance cannot be ruled out."
    finding = Finding(
        "Concentration in grades", at_most_amber(status), text, key=key, within_chance=within_chance
    )
    return Section("rating", blocks, [finding], measures, methods=[_METHOD], not_run=not_run)


@cached
def _spread(sample: Sample, weight_kind: WeightKind, grades: int) -> _Spread:
    codes, nothing = sample.rows[roles.GRADE].to_numpy(), np.zeros(sample.n)
    cohort = as_cohort(nothing, nothing, sample.weight, weight_kind, sample.design.clusters)
    total = float(cohort.weights.sum())
    number = np.bincount(codes, cohort.weights, grades) / total
    influence = 2 * (number[codes] - np.sum(number**2)) * cohort.weights / total
    exposure = None
    if roles.EXPOSURE in sample.rows:
        amounts = sample.rows[roles.EXPOSURE].fill_null(0).to_numpy() * cohort.weights
        exposure = np.bincount(codes, amounts, grades) / amounts.sum() if amounts.any() else None
    sizes = np.bincount(codes, None if cohort.copies is None else cohort.weights, grades)
    return _Spread(number, exposure, independent_squares(cohort, influence), sizes.astype(float))


def _indices(sample: Sample, spread: _Spread) -> dict[str, Measure]:
    values = {}
    for suffix, shares in (("", spread.number), ("_exposure", spread.exposure)):
        if shares is not None:
            found = concentration(shares)
            values[f"hhi{suffix}"], values[f"concentration_index{suffix}"] = found.hhi, found.index
            values[f"largest_grade_share{suffix}"] = found.largest_share
    return {metric: measure(metric, value, sample) for metric, value in values.items()}


def _shares(portfolio: Portfolio, sample: Sample, spread: _Spread) -> list[Measure]:
    return [
        Measure(metric, float(share), sample.label, subject=grade)
        for metric, shares in (
            ("grade_share", spread.number),
            ("grade_share_exposure", spread.shown_exposure(portfolio.policy.min_cell)),
        )
        if shares is not None
        for grade, share in zip(portfolio.model.grades, shares, strict=True)
        if not np.isnan(share)
    ]


def _beyond_chance(excess: float, variance: float) -> float:
    """The one-sided p-value of an excess."""
    return float(ndtr(-excess / sqrt(variance))) if variance > 1e-20 else float(excess <= 0)


def _level(hhi: Measure, spread: _Spread, policy: Policy) -> Measure:
    floor, value = 1 / len(spread.number), hhi.value or 0
    if floor >= policy.hhi.amber:
        reason = f"With so few grades the HHI cannot be under {show(floor)}, so the limit is unfit."
        return replace(hhi, status="not_assessable", reason=reason)
    p_value = _beyond_chance(value - floor, spread.variance)
    status = judge(value, policy.hhi, p_value, policy)
    return replace(hhi, status=status, reason=doubt(status, value, policy.hhi))


def _changes(sample: Sample, before: _Spread | None, now: _Spread, policy: Policy) -> list[Measure]:
    """The HHI's rise with its light, and the ECB's test."""
    if before is None:
        reason = "The reference has no grades."
        return [unassessed(metric, sample, reason) for metric in ("hhi_rise", "concentration_test")]
    initial, hhi = concentration(before.number).hhi, concentration(now.number).hhi
    p_value = _beyond_chance(hhi - initial, before.variance + now.variance)
    status = judge(hhi / initial - 1, policy.hhi_rise, p_value, policy)
    reason = doubt(status, hhi / initial - 1, policy.hhi_rise)
    rise = measure(
        "hhi_rise", hhi / initial - 1, sample, p_value=p_value, status=status, reason=reason
    )
    try:
        p_value = concentration_test(before.number, now.number)
    except UndefinedError as error:
        return [rise, unassessed("concentration_test", sample, str(error))]
    return [rise, measure("concentration_test", p_value, sample, p_value=p_value)]


def _sentence(
    portfolio: Portfolio, spread: _Spread, level: Measure, initial: Measure | None, rise: Measure
) -> str:
    largest = portfolio.model.grades[int(np.argmax(spread.number))]
    text = (
        f"In {level.period} the largest grade, {largest}, holds "
        f"{show(spread.number.max(), 'percent')} of the book. The concentration index (HHI) is "
        f"{show(level.value)}"
    )
    text += f", against {show(initial.value)} in the reference." if initial else "."
    if level.status in ("amber", "red"):
        text += f" That is past the limit of {show(portfolio.policy.hhi.amber, 'ratio')}."
    if rise.status in ("amber", "red"):
        text += f" The rise of {show(rise.value, 'percent')} is past the limit."
    return text


def _table(indices: dict[Sample, dict[str, Measure]], ecb_test: Measure) -> Table:
    columns = [Column("Sample"), Column("Measured by"), Column("HHI", "number")]
    columns += [Column("ECB index", "number"), Column("Largest grade", "percent")]
    metrics = ("hhi", "concentration_index", "largest_grade_share")
    rows: list[list[Cell]] = [
        [period_name(sample.label), basis, *(found[metric + suffix].value for metric in metrics)]
        for basis, suffix in (("Number", ""), ("Exposure", "_exposure"))
        for sample, found in indices.items()
        if f"hhi{suffix}" in found
    ]
    note = "The ECB index runs from 0 for an even spread to 1 for a single grade."
    if ecb_test.p_value is not None:
        note += f" The ECB's test of a rise since the reference gives {show_p(ecb_test.p_value)}."
    return Table("Concentration", columns, rows, note)
