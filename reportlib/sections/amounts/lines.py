"""One group's realised values against its estimates: the figures, and the check of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportlib.checks import Check, Gap, Rule, gravest, judge, relative_gap, too_few
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import show
from reportlib.metrics.amounts import TTest, moments, winsorised
from reportlib.results import Measure
from reportlib.sections.amounts.bounds import pseudo_observation, upper_bound, why_not_green
from reportlib.sections.amounts.values import Values, values_of
from reportlib.sections.common import measure
from reportlib.sections.lines import Line

TOO_LOW = "More is realised than is estimated, so risk is understated."
TOO_HIGH = "Less is realised than is estimated. That may be an intended margin of conservatism."


@dataclass(frozen=True, slots=True)
class AmountLine(Line):
    """The line of a group whose estimates are tested against its realised values."""

    tested: Sample
    test: TTest | None

    @property
    def has_outliers(self) -> bool:
        """Whether winsorising changes its mean."""
        return self.others["mean_winsorised"].value != self.others["mean_realised"].value


def line_of(
    portfolio: Portfolio,
    sample: Sample,
    title: str,
    key: dict[str, Any],
    name: str = "",
    by_exposure: bool = False,
    **options: Any,
) -> AmountLine | None:
    """The tests of a mature sample, or None if no row counts. `options` are fields of the `Rule`.

    It is judged on its values as they are and on the winsorised ones, and the worse light stands.
    """
    policy, tested = portfolio.policy, sample.tested
    raw = values_of(tested, by_exposure)
    if not raw.size:
        return None
    treated = replace(raw, realised=winsorised(raw.realised, policy.outlier_margin))
    test, found = raw.t_test(), _measures(portfolio, tested, raw, treated)
    suffix = "_exposure" * by_exposure
    found = {metric: replace(m, metric=metric + suffix, **key) for metric, m in found.items()}
    detail = "{} realised against {} estimated".format(
        *(show(found[metric].value, "percent") for metric in ("mean_realised", "mean_estimated"))
    )
    if has_outliers := not np.array_equal(raw.realised, treated.realised):
        detail += f", or {show(found['mean_winsorised'].value, 'percent')} once winsorised"

    upper = upper_bound(portfolio, raw)
    doubt = too_few("row", tested.n, raw.size, policy.min_events, "this group")
    rule = Rule(policy.estimate_gap, fault=TOO_LOW, cap="amber" if doubt else "red", **options)
    unknown = why_not_green(portfolio, sample, raw, upper)
    count = 0 if unknown or has_outliers else tested.records  # 0 promises no number of rows
    main = found.pop("t_test")
    gaps = (
        Gap(each.shortfall, _cautious_p_value(each), upper, count, "row", too_few=doubt or unknown)
        for each in (treated, raw)
    )
    checks = [judge(main, gap, rule, policy, name=name or title, detail=detail) for gap in gaps]
    return AmountLine(title, gravest(checks), found, tested, test)


def too_high(portfolio: Portfolio, sample: Sample) -> Check:
    """The check of estimates that are too high, even if what is unknown turns out badly."""
    policy = portfolio.policy
    values = values_of(sample.scored, unknown=policy.open_outcome)
    lifted = np.maximum(values.realised, -policy.outlier_margin)
    estimated = values.mean(values.estimated)
    surplus = moments(values.estimated - lifted, values.design)
    p_value = surplus.with_row(estimated - pseudo_observation(portfolio, values)).p_value
    found = measure("t_test_too_high", surplus.mean, sample.scored, p_value=p_value)
    gap = Gap(relative_gap(estimated, values.mean(lifted)), p_value)
    return judge(found, gap, Rule(policy.prudence_gap, fault=TOO_HIGH, cap="amber"), policy)


def _measures(
    portfolio: Portfolio, tested: Sample, raw: Values, treated: Values
) -> dict[str, Measure]:
    estimated = raw.mean(raw.estimated)
    found = [measure("mean_estimated", estimated, tested)]
    for values, mean_name, test_name in (
        (raw, "mean_realised", "t_test"),
        (treated, "mean_winsorised", "t_test_winsorised"),
    ):
        mean, test = values.mean(values.realised), values.t_test()
        interval = test.interval(100 * portfolio.model.confidence) if test else None
        p_value = test.p_value if test else None
        found.append(measure(mean_name, mean, tested))
        found.append(measure(test_name, mean - estimated, tested, interval, p_value=p_value))
    return {each.metric: each for each in found}


def _cautious_p_value(values: Values) -> float:
    """The t-test's p-value with one more row that realises nothing, which few rows may lack."""
    gaps = moments(values.realised - values.estimated, values.design)
    return gaps.with_row(-values.mean(values.estimated)).p_value
