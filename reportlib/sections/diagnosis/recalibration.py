"""A recalibration that is fitted on earlier periods, and the lights that it gives on later ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import expit

from reportlib.cache import cached
from reportlib.checks import COLOURS, Check, worst
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, pooled
from reportlib.data.slices import Slice
from reportlib.errors import UndefinedError
from reportlib.findings import status_of
from reportlib.formats import capitalised, show
from reportlib.metrics.amounts import winsorised
from reportlib.metrics.calibration.obligors import calibration_line
from reportlib.metrics.calibration.recalibration import recalibrate
from reportlib.results import Finding, Light, Section, Text
from reportlib.sections.amounts import lines
from reportlib.sections.amounts.values import values_of
from reportlib.sections.calibration import groups, rates
from reportlib.sections.common import measure, named, require_events, section
from reportlib.sections.diagnosis.nouns import nouns_of
from reportlib.tables import Columns, table

_SCORE = pl.col(roles.SCORE)


@dataclass(frozen=True, slots=True, eq=False)
class _Formula:
    """A new score, in words and as an expression. Its numbers are rounded as they are printed."""

    text: str
    score: pl.Expr
    intercept: float
    slope: float


@dataclass(frozen=True, slots=True)
class _Judged:
    """The mean prediction and outcome of some rows, and their checks by the title of a column."""

    predicted: float
    observed: float
    checks: dict[str, list[Check]]


def fit_and_try(portfolio: Portfolio, periods: Sequence[Sample], ranking: Finding) -> Section:
    """The formula from the earlier half of `periods`, and its trial on the rest."""
    half, has_events = max(len(periods) // 2, 1), portfolio.model.traits.has_events
    earlier = pooled(periods[:half]).tested
    try:
        require_events(portfolio, earlier)
        formula = (_logistic_formula if has_events else _scaling_formula)(portfolio, earlier)
    except UndefinedError as error:
        return section("", Text(f"No recalibration can be tried. {error}"))
    text = f"A recalibration on {named(earlier)} gives {formula.text}."
    measures = [
        measure("recalibration_intercept", formula.intercept, earlier),
        measure("recalibration_slope", formula.slope, earlier),
    ]
    later = pooled(periods[half:]).tested if periods[half:] else None
    if not (later and later.has_weight):
        return section("", Text(f"{text} No later period can judge it yet."), measures)
    return section("", Text(text), _trial(portfolio, later, formula, ranking), measures)


def _logistic_formula(portfolio: Portfolio, sample: Sample) -> _Formula:
    """A line in the PD's log-odds, or in the score itself if that is no PD."""
    is_pd = portfolio.model.is_probability
    intercept, slope = _fitted(sample, is_pd)
    if (is_pd or not sample.higher_is_safer) != (slope > 0):
        raise UndefinedError(f"In {named(sample)} the score does not rank the right way.")
    name, term = ("logit(PD)", (_SCORE / (1 - _SCORE)).log()) if is_pd else ("score", _SCORE)
    factor = "" if slope == 1 else f"{np.format_float_positional(abs(slope))} × "
    right = f"{show(intercept)} {'+' if slope > 0 else '−'} {factor}{name}"
    text = f"logit(new PD) = {right}, where logit(p) = ln(p / (1 − p))"
    return _Formula(text, 1 / (1 + (-intercept - slope * term).exp()), intercept, slope)


@cached
def _fitted(sample: Sample, is_probability: bool) -> tuple[float, float]:
    if is_probability:
        line = recalibrate(sample.y, sample.score, sample.design)
        return round(line.intercept, 3), float(f"{line.slope:.4g}")
    centre, scale = sample.score.mean(), 4 * sample.score.std() or 1
    free = calibration_line(sample.y, expit((sample.score - centre) / scale), sample.design)
    slope = float(f"{free.slope / scale:.4g}")
    return round(float(free.intercept - slope * centre), 3), slope


def _scaling_formula(portfolio: Portfolio, sample: Sample) -> _Formula:
    """The factor that covers the realised mean, both as it is and winsorised."""
    values = values_of(sample)
    treated = winsorised(values.realised, portfolio.policy.outlier_margin)
    realised = max(values.mean(values.realised), values.mean(treated))
    if min(realised, estimated := values.mean(values.estimated)) <= 0:
        raise UndefinedError(f"In {named(sample)} a mean is not above zero.")
    factor = round(realised / estimated, 3)
    return _Formula(f"new estimate = {show(factor)} × estimate", factor * _SCORE, 0, factor)


def _trial(portfolio: Portfolio, old: Sample, formula: _Formula, ranking: Finding) -> Section:
    source = old.source.with_columns(formula.score.alias(roles.SCORE))
    new = replace(
        old, source=source, higher_is_safer=False, scaling=None, parents=(old,), recipe=formula.text
    )
    if portfolio.model.traits.has_events:
        basis = groups.basis_of(portfolio)
        before = _rates(portfolio, old, basis)
        after = _rates(portfolio, new, replace(basis, reference=None))
    else:
        before, after = _amounts(portfolio, old), _amounts(portfolio, new)
    titles = [title for title, checks in before.checks.items() if checks]
    nouns = nouns_of(portfolio.model)
    columns: Columns = [
        (capitalised(nouns.scores), "text"),
        (capitalised(nouns.predicted), "percent"),
        (nouns.observed, "percent"),
        *((title, "light") for title in titles),
    ]
    lights = [[status_of(each.checks[title]) for title in titles] for each in (before, after)]
    rows = [
        ["As they are", before.predicted, before.observed, *map(Light, lights[0])],
        ["Recalibrated", after.predicted, after.observed, *map(Light, lights[1])],
    ]
    note = "These periods had no part in the fit. The lights are a trial, and are not the report's."
    if (left := worst(lights[1])) in COLOURS:
        note += f" Calibration would still be {left}, so this formula alone is not enough."
    if ranking.status in COLOURS:
        note += f" Ranking would stay {ranking.status}."
    caption = f"Calibration in {named(old)}, before and after the recalibration"
    mean = measure("recalibrated_rate", after.predicted, old)
    return section("", table(caption, columns, rows, note), mean)


def _segments(portfolio: Portfolio, sample: Sample) -> list[list[Slice]]:
    return [portfolio.slices(column, sample) for column in portfolio.model.segments]


def _rates(portfolio: Portfolio, sample: Sample, basis: groups.Basis) -> _Judged:
    total = groups.whole(sample, basis)
    parts = {"Portfolio": [total]}
    if portfolio.model.grade:
        parts["By grade"] = groups.by_slice(sample, basis, portfolio.grades(sample))
    else:
        parts["By score band"] = groups.by_band(sample, basis, portfolio.policy.min_cell)
    cuts = _segments(portfolio, sample)
    parts["By segment"] = [group for cut in cuts for group in groups.by_slice(sample, basis, cut)]

    def check(group: groups.Group) -> Check:
        is_main = group is total
        return rates.line_of(portfolio, group, "", {}, is_main=is_main, required=is_main).check

    checks = {title: list(map(check, found)) for title, found in parts.items()}
    return _Judged(total.pd, total.rate, checks)


def _amounts(portfolio: Portfolio, sample: Sample) -> _Judged:
    def checks(
        samples: list[Sample], is_main: bool = False, by_exposure: bool = False
    ) -> list[Check]:
        rule = {"is_main": is_main, "required": is_main}
        found = (
            lines.line_of(portfolio, each, "", {}, "", by_exposure, **rule) for each in samples
        )
        return [line.check for line in found if line]

    values, segments = values_of(sample), _segments(portfolio, sample)
    found = {
        "Portfolio": checks([sample], is_main=True),
        "By class": checks([part.of(sample) for part in portfolio.classes(sample)]),
        "By segment": checks([part.of(sample) for cut in segments for part in cut]),
        "By exposure": checks([sample] * (roles.EXPOSURE in sample), by_exposure=True),
    }
    return _Judged(values.mean(values.estimated), values.mean(values.realised), found)
