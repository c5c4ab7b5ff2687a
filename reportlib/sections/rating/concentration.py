"""How evenly the book is spread over the grades, by number and by exposure."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from reportlib.cache import cached
from reportlib.checks import Check, Gap, Rule, Undefined, judge
from reportlib.config import Policy
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, by_grade
from reportlib.errors import UndefinedError
from reportlib.findings import finding, untested
from reportlib.formats import counted, show, show_p, show_plain
from reportlib.metrics.inputs import Floats
from reportlib.metrics.rating.scale import concentration, concentration_test
from reportlib.results import Measure, Note, Section, Text
from reportlib.sections.common import (
    figure,
    is_showable,
    measure,
    named,
    needs_evidence,
    period_name,
    placement,
    section,
    unassessed,
)
from reportlib.sections.rating.years import latest_year
from reportlib.tables import Columns, Placement, for_supervisor, table

_METHOD = Note(
    "Concentration",
    "With the shares R of the K grades of the scale, HHI = Σ R², and the ECB's index is 1 + ln HHI "
    "/ ln K, from 0 for an even spread to 1 for one grade. Higher is worse. The ECB's test of a "
    "rise is 1 − Φ(√(K − 1)·(CV − CV₀) / √(CV²(½ + CV²))), with CV² = K·HHI − 1. It ignores the "
    "size of the book and has little power, so the light rests on the HHI's standard error. "
    "Source: ECB validation reporting instructions, 2.5.5.3.",
)
_INDICES = ("hhi", "concentration_index", "largest_grade_share")


@dataclass(frozen=True, slots=True)
class _Shares:
    """A sample's shares by grade. `variance` is that of the HHI by number.

    A small grade's exposure would be a few customers' amounts, so it counts as its neighbour's,
    and the grades that are thus `joined` show none.
    """

    number: Floats
    exposure: Floats | None
    variance: float
    joined: list[int]

    @property
    def hhi(self) -> float:
        return concentration(self.number).hhi

    @property
    def shown_exposure(self) -> Floats | None:
        if self.exposure is None:
            return None
        return np.where(np.isin(np.arange(self.number.size), self.joined), np.nan, self.exposure)


def spread_over_grades(portfolio: Portfolio) -> Section:
    """Judge the concentration in the report's period, and its rise since the reference."""
    grades, policy = portfolio.model.grades, portfolio.policy
    given = (portfolio.reference, portfolio.before(portfolio.current), portfolio.current)
    samples = [s.having(roles.GRADE) for s in given if s and roles.GRADE in s]
    found = _shares_by_sample(portfolio, samples)
    current, reference = samples[-1], next((s for s in found if s.period is None), None)
    if len(grades) < 2 or current not in found:
        reason = f"It needs two grades, and {counted(policy.min_cell, 'graded customer')}."
        not_run = [Note("Concentration", reason)]
        return section("rating", unassessed("hhi", current, reason), not_run=not_run)
    now, before = found[current], found[reference] if reference else None
    checks = [_level(current, now, policy), _rise(current, before, now, policy)]
    ecb_test = _ecb_test(current, before, now)

    lead = (
        f"In {named(current)} the largest grade, {grades[int(np.argmax(now.number))]}, holds "
        f"{show(now.number.max(), 'percent')} of the book. The concentration index (HHI) is "
        f"{show(now.hhi)}{f', against {show(before.hhi)} in the reference' if before else ''}."
    )
    drawn = {period_name(s.label): found[s].number for s in (reference, current) if s}
    not_run = untested("Concentration", checks)
    if (exposure := now.shown_exposure) is None:
        not_run.append(Note("Concentration by exposure", f"None is known for {named(current)}."))
    else:
        drawn[f"{current.label}, by exposure"] = exposure
    ungraded = portfolio.current.n - current.n
    left_out = f"Left out for having no grade: {counted(ungraded, 'row')} of {named(current)}."
    measures = [m for s, shares in found.items() for m in _measures(portfolio, s, shares)]
    verdict, chart = finding("Concentration in grades", checks, lead), None
    if needs_evidence(portfolio, verdict):
        chart = figure("Share of the book in each grade", "rating.grade_shares", grades, drawn)
    return section(
        "rating",
        [verdict, chart],
        _table(found, ecb_test, placement(portfolio, verdict)),
        Text(left_out, note=True) if ungraded else None,
        [checks, ecb_test, [m for m in measures if m.key != checks[0].measure.key]],
        methods=[_METHOD],
        not_run=not_run,
    )


def concentration_for_supervisor(portfolio: Portfolio) -> Section:
    """The ECB's table, which is for the start of the tested year and not the report's period."""
    grades, year = portfolio.model.grades, latest_year(portfolio)
    graded = [sample.having(roles.GRADE) for sample in (portfolio.reference, year) if sample]
    found = _shares_by_sample(portfolio, graded)
    if not year or len(grades) < 2 or graded[-1] not in found:
        return section("rating")
    *before, now = found.values()
    initial, current = before and concentration(before[0].number), concentration(now.number)
    figures = {
        "Performing grades (K)": len(grades),
        "Coefficient of variation, initial": initial.cv if initial else None,
        "Coefficient of variation": current.cv,
        "Herfindahl index, initial": initial.index if initial else None,
        "Herfindahl index": current.index,
        "p-value": _ecb_test(year, before[0] if before else None, now).p_value,
        "Herfindahl index by exposure": None if now.exposure is None else _indices(now.exposure)[1],
    }
    caption = f"2.5.5.3 Concentration: {period_name(year.label)}"
    note = "The reference stands in for the sample of the initial validation."
    return for_supervisor(caption, ["Figure", "Value"], list(figures.items()), note)


def _shares_by_sample(portfolio: Portfolio, graded: list[Sample]) -> dict[Sample, _Shares]:
    """The shares of those samples that may be shown."""
    grades, min_cell = portfolio.model.grades, portfolio.policy.min_cell
    shown = (sample for sample in graded if is_showable(portfolio, sample))
    return {s: _shares(s, len(grades), by_grade(s, grades, min_cell)) for s in shown}


@cached
def _shares(sample: Sample, grades: int, runs: list[Slice]) -> _Shares:
    codes = sample[roles.GRADE].to_numpy()
    weights = sample.design.row_weights(sample.n)
    number = np.bincount(codes, weights, grades) / weights.sum()
    influence = 2 * (number[codes] - np.sum(number**2)) * weights / weights.sum()
    exposure = None
    if roles.EXPOSURE in sample:
        amounts = sample[roles.EXPOSURE].fill_null(0).to_numpy() * weights
        exposure = np.bincount(codes, amounts, grades) / amounts.sum() if amounts.any() else None
    joined: list = []
    for run in (list(part.values) for part in runs if len(part.values) > 1):
        joined += run
        if exposure is not None:
            exposure[run] = [exposure[run].sum()] + [0] * (len(run) - 1)
    return _Shares(number, exposure, sample.design.sum_of_squares(influence), joined)


def _indices(shares: Floats) -> tuple[float, float, float]:
    found = concentration(shares)
    return found.hhi, found.index, found.largest_share


def _measures(portfolio: Portfolio, sample: Sample, shares: _Shares) -> list[Measure]:
    measures = []
    for suffix, whole, shown in (
        ("", shares.number, shares.number),
        ("_exposure", shares.exposure, shares.shown_exposure),
    ):
        if whole is not None and shown is not None:
            indices = zip(_INDICES, _indices(whole), strict=True)
            measures += [measure(name + suffix, value, sample) for name, value in indices]
            measures += [
                Measure(f"grade_share{suffix}", float(share), sample.label, subject=grade)
                for grade, share in zip(portfolio.model.grades, shown, strict=True)
                if not np.isnan(share)
            ]
    return measures


def _level(sample: Sample, now: _Shares, policy: Policy) -> Check:
    floor = 1 / len(now.number)
    gap: Gap | Undefined = Gap.normal(
        now.hhi, sqrt(now.variance), null=floor, count=sample.n, unit="row"
    )
    if floor >= policy.hhi.amber:
        gap = Undefined(f"With so few grades the HHI cannot be under {show(floor)}.")
    rule = Rule(policy.hhi, "HHI", show_plain, is_warning=True)
    return judge(measure("hhi", now.hhi, sample), gap, rule, policy, name="its level")


def _rise(sample: Sample, before: _Shares | None, now: _Shares, policy: Policy) -> Check:
    gap: Gap | Undefined = Undefined("The reference has no grades.")
    found = measure("hhi_rise", None, sample)
    if before:
        error = sqrt(before.variance + now.variance) / before.hhi
        gap = Gap.normal(now.hhi / before.hhi - 1, error, count=sample.n, unit="row")
        found = measure("hhi_rise", gap.size, sample, p_value=gap.p_value)
    rule = Rule(policy.hhi_rise, "rise", is_warning=True)
    return judge(found, gap, rule, policy, name="its rise")


def _ecb_test(sample: Sample, before: _Shares | None, now: _Shares) -> Measure:
    if before is None:
        return unassessed("concentration_test", sample, "The reference has no grades.")
    try:
        p_value = concentration_test(before.number, now.number)
    except UndefinedError as error:
        return unassessed("concentration_test", sample, str(error))
    return measure("concentration_test", p_value, sample, p_value=p_value)


def _table(found: dict[Sample, _Shares], ecb_test: Measure, where: Placement) -> Section:
    columns: Columns = [
        ("Sample", "text"),
        ("Measured by", "text"),
        ("HHI", "number"),
        ("ECB index", "number"),
        ("Largest grade", "percent"),
    ]
    rows = [[period_name(s.label), "Number", *_indices(x.number)] for s, x in found.items()]
    rows += [
        [period_name(sample.label), "Exposure", *_indices(shares.exposure)]
        for sample, shares in found.items()
        if shares.exposure is not None
    ]
    note = "The ECB index runs from 0 for an even spread to 1 for a single grade."
    if ecb_test.p_value is not None:
        note += f" The ECB's test of a rise since the reference gives {show_p(ecb_test.p_value)}."
    return table("Concentration", columns, rows, note, placement=where)
