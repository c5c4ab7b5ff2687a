"""What a recalibration of the PDs would do to the risk-weighted exposure."""

from dataclasses import replace
from math import sqrt

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.checks import critical_z
from reportlib.data import roles
from reportlib.data.exposure import on_last_date
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import is_small
from reportlib.errors import UndefinedError
from reportlib.formats import counted, show, show_interval
from reportlib.metrics.calibration.capital import risk_weight
from reportlib.metrics.calibration.recalibration import Recalibration, recalibrate
from reportlib.metrics.inputs import Floats
from reportlib.results import Finding, Measure, Note, Section, Text
from reportlib.sections.calibration.groups import Basis, whole
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    calibration_sample,
    interval_title,
    key_figure,
    named,
    require_events,
    section,
    skipped,
)
from reportlib.sections.options import chapter
from reportlib.tables import Columns, table

TITLE = "Effect on risk-weighted exposure"
KEY_FIGURE = "Change in risk-weighted exposure if recalibrated"
LEFT_OUT = (
    "This sizes a gap, and is not the bank's capital figure. It leaves out exposures in default "
    "or excluded from the cohort, each loan's maturity (corporate loans take 2.5 years), the "
    "adjustments for small firms and large financial firms, scaling and supporting factors, "
    "guarantees, any floor but a PD of 0.03%, the output floor, margins of conservatism, and the "
    "shortfall of provisions."
)
_COLUMNS: Columns = [
    ("PDs", "text"),
    ("Mean PD, by exposure", "percent"),
    ("Expected loss", "count"),
    ("Risk-weighted exposure", "count"),
    ("Mean risk weight", "percent"),
]
_METHOD = Note(
    "Risk weights",
    "RW = 12.5·LGD·(Φ((Φ⁻¹(PD) + √R·Φ⁻¹(0.999)) / √(1 − R)) − PD), with the asset class's "
    "correlation R and, for corporates, the maturity adjustment. Source: Basel II (June 2006), "
    "paragraphs 272 and 328-330, checked against the risk weights of its Annex 5 as third parties "
    "reproduce them. The interval allows for noise in the number of events alone, and not for the "
    "slope or the cycle.",
)


@chapter()
def capital(portfolio: Portfolio) -> Section:
    """With `asset_class`: today's book at its PDs, and at PDs that fit the window's outcomes."""
    model = portfolio.model
    if not model.asset_class:
        return section("")
    try:
        fitted_on, line, error = _fit(portfolio)
        pd, lgd, amounts, unknown = _book(portfolio)
    except UndefinedError as problem:
        return skipped("rating", TITLE, f"No effect on capital is given. {problem}", is_said=True)

    def figures(pds: Floats) -> list[float]:
        assert model.asset_class
        weighted = float(np.sum(amounts * risk_weight(pds, lgd, model.asset_class)))
        expected = float(np.sum(amounts * lgd * pds))
        return [np.average(pds, weights=amounts), expected, weighted, weighted / amounts.sum()]

    now, then = figures(pd), figures(line.apply(pd))
    margin = critical_z(model.confidence) * error
    shifted = (replace(line, intercept=line.intercept + side * margin) for side in (-1, 1))
    changes = [figures(each.apply(pd))[2] / now[2] - 1 for each in (line, *shifted)]
    change, ends, period = changes[0], (min(changes), max(changes)), portfolio.current.label
    text = (
        f"Recalibrated to the outcomes of {named(fitted_on)}, the PDs would "
        f"{'raise' if change > 0 else 'lower'} the risk-weighted exposure of {period} by "
        f"{show(abs(change), 'percent')}, or {show(abs(then[2] - now[2]), 'count')}. The "
        f"{interval_title(portfolio)} of the change is {show_interval(*ends, 'percent')}."
    )
    note = (
        f"The asset class is {model.asset_class.replace('_', ' ')}. The recalibration is "
        f"logit(new PD) = {show(line.intercept)} + {show(line.slope)} × logit(PD)."
    )
    if unknown:
        note += f" Left out for having no PD, exposure or LGD: {counted(unknown, 'row')}."
    rows = [["As they are", *now], ["Recalibrated", *then]]
    return section(
        "rating",
        Finding(TITLE, None, text),
        table(f"Risk-weighted exposure of {period}", _COLUMNS, rows, note),
        Text(LEFT_OUT, note=True),
        key_figure(KEY_FIGURE, "percent", period, [change, None, None]),
        Measure("rwea", now[2], period, n=len(pd)),
        Measure("rwea_recalibrated", then[2], period, n=len(pd)),
        Measure("rwea_change", change, period, lower=ends[0], upper=ends[1], n=len(pd)),
        methods=[_METHOD],
    )


def _fit(portfolio: Portfolio) -> tuple[Sample, Recalibration, float]:
    """The calibration chapter's sample, its recalibration, and the standard error of the level."""
    if not portfolio.window:
        raise UndefinedError(NO_MATURE_PERIOD)
    sample = calibration_sample(portfolio)
    require_events(portfolio, sample)
    if (line := _recalibration(sample)).slope <= 0:
        raise UndefinedError(f"In {named(sample)} the PDs do not rank the right way.")
    pd = line.apply(sample.score)
    information = whole(sample, Basis()).n * np.average(pd * (1 - pd), weights=sample.weight)
    return sample, line, sqrt(portfolio.policy.variance_inflation / information)


@cached
def _recalibration(sample: Sample) -> Recalibration:
    return recalibrate(sample.y, sample.score, sample.design)


def _book(portfolio: Portfolio) -> tuple[Floats, Floats, Floats, int]:
    """The PD, LGD and weighted exposure of the report's period, and the rows that lack one."""
    model = portfolio.model
    rows = on_last_date(portfolio.current, roles.SCORE, roles.EXPOSURE, roles.LGD, roles.WEIGHT)
    known = rows.drop_nulls([x for x in (roles.SCORE, roles.EXPOSURE, roles.LGD) if x in rows])
    pd = known[roles.SCORE].to_numpy()
    amounts = (known[roles.EXPOSURE] * known.get_column(roles.WEIGHT, default=1)).to_numpy()
    lgd = known[roles.LGD].to_numpy() if roles.LGD in known else np.full(known.height, model.lgd)
    at_risk = portfolio.current.scored.where(pl.col(roles.EXPOSURE) > 0)
    at_risk = at_risk.having(roles.LGD) if roles.LGD in at_risk else at_risk
    if not np.any(amounts * lgd * (pd < 1)) or is_small(at_risk, portfolio.policy.min_cell):
        raise UndefinedError("Too few customers have a PD, an exposure and an LGD.")
    return pd, lgd, amounts, rows.height - known.height
