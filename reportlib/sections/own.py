"""A validator's own test, judged and worded as the built-in ones are."""

import math
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

from reportlib.checks import Gap, Rule, Undefined, judge, normal_interval
from reportlib.config import Limit
from reportlib.config.base import validated
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import InputError
from reportlib.findings import finding
from reportlib.formats import Format, show, show_limit, show_plain
from reportlib.results import Section
from reportlib.sections.common import lacks_rows, measure, named, section
from reportlib.sections.covers import identity
from reportlib.sections.options import check_portfolio
from reportlib.sections.own_text import wording_of


def judge_figure(
    portfolio: Portfolio,
    metric: str,
    value: float | None,
    standard_error: float | None = None,
    *,
    title: str,
    amber: float,
    red: float,
    expected: float | None = None,
    lower_is_worse: bool = False,
    sample: Sample | None = None,
    chapter: str = "data",
    format: Format = "number",
) -> Section:
    """A figure of your own as a section, with its finding and its row of results.csv.

    Parameters
    ----------
    metric, title
        What results.csv and the finding call it.
    standard_error
        With one, amber and red need evidence, and green needs the red limit to be ruled out.
        Without, the figure is taken as counted, and only held against the limits.
    amber, red
        The limits on the gap: how far `value` lies above `expected`, or below if `lower_is_worse`.
    expected
        By default 0. With `lower_is_worse` it must be given.
    sample
        The rows that it was measured on. By default, those of the report's period.
    """
    check_portfolio("judge_figure", portfolio)
    value, standard_error = _number("value", value), _number("standard_error", standard_error)
    if standard_error is not None and standard_error < 0:
        raise InputError(f"standard_error must be 0 or more, but is {standard_error}.")
    if lower_is_worse and expected is None:
        raise InputError(
            "lower_is_worse needs expected, since amber and red limit the fall below it. For amber "
            "at 0.4 and red at 0.3, write expected=0.5, amber=0.1, red=0.2."
        )
    if not isinstance(sample, Sample | None):
        raise InputError("sample must be one of the portfolio's, such as portfolio.window.")
    expected = _number("expected", expected) or 0
    limit = validated(Limit, {"amber": amber, "red": red}, "judge_figure")
    rule = Rule(limit, write=show_limit if format == "percent" else show_plain, is_main=True)
    sample, lead = sample or portfolio.current, ""
    found = measure(metric, None, sample)
    gap: Gap | Undefined
    if sample.concealed or value is None or not math.isfinite(value):
        gap = Undefined(lacks_rows(portfolio, sample) or "The figure has no value.")
    elif not math.isfinite(standard_error or 0):
        found, gap = measure(metric, value, sample), Undefined("Its standard error has no value.")
    else:
        size = expected - value if lower_is_worse else value - expected
        gap, interval = _gap(size, standard_error, sample), None
        if standard_error:
            interval = normal_interval(value, standard_error, portfolio.model.confidence)
        found = measure(metric, value, sample, interval, p_value=gap.p_value)
        lead = f"In {named(sample)} it is {show(value, format)}"
        lead += f", against {show(expected, format)} expected." if expected else "."
    check = judge(found, gap, rule, portfolio.policy)
    verdict = wording_of(portfolio).result(finding("", [check], lead))
    judged = section(chapter, replace(verdict, title=title), check)
    return replace(judged, about=identity(portfolio))


def _number(name: str, given: Any) -> float | None:
    if not isinstance(given, Real | Decimal | None):
        raise InputError(
            f"{name} must be one number, but is of type {type(given).__name__}. Sum a column up "
            "first, as with .mean()."
        )
    return None if given is None else float(given)


def _gap(size: float, error: float | None, sample: Sample) -> Gap:
    if error is None:
        return Gap(size)
    too_few = "" if error > 0 else "A standard error of 0 rules nothing out."
    return Gap.normal(size, error, count=sample.n, unit="row", too_few=too_few)
