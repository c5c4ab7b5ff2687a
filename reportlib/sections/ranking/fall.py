"""The fall of a metric since the reference, allowing for the mix of customers and the cycle."""

from dataclasses import replace
from math import sqrt

from reportlib.checks import Check, Gap, Undefined, judge, more_needed, z_of
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.formats import show
from reportlib.sections.common import effective_sizes, is_thin
from reportlib.sections.outcome_rows import Search, mix_fall
from reportlib.sections.ranking.metric import Measured, correlations
from reportlib.sections.standardised import at_event_rate_of, reweighted

_MANY_OPEN = "Many workouts are open, and the quick ones may rank worse, so it is amber at most."
_WAIT = "Judge it again when more workouts have closed, or raise outcome_months."


def check_fall(
    portfolio: Portfolio,
    before: Measured,
    now: Measured,
    name: str,
    correlation: float | None = None,
    **key: str,
) -> Check:
    """The check of `now` against the reference's `before`. A new mix alone is never red."""
    metric, policy = now.metric, portfolio.policy
    gap = relative_fall(portfolio, before, now, correlation)
    is_warning = isinstance(gap, Gap) and is_thin(portfolio, before.sample, now.sample)
    rule = metric.rule(portfolio, is_warning=is_warning)
    if portfolio.window and portfolio.model.resolved:
        rows = portfolio.window.scored
        if rows.unresolved.records > policy.excluded_share.red * rows.records:
            rule = replace(rule, cap="amber", fault=_MANY_OPEN, action=_WAIT)
    found = now.measure(p_value=gap.p_value if isinstance(gap, Gap) else None, **key)
    words = {"name": name, "detail": f"{now.shown} against {before.shown}"}
    check = judge(found, gap, rule, policy, **words)
    if not (check.is_raised and isinstance(gap, Gap)):
        return check
    mix, what = _expected_fall(before, reweighted(before.sample, now.sample)), "score"
    deciding = [sample.tested for sample in (portfolio.window, portfolio.judged) if sample]
    if metric.name == "gini" and portfolio.model.features and now.sample in deciding:
        by_features = mix_fall(Search.of(portfolio), now.sample)
        if by_features > mix + rule.limit.amber / 2:
            mix, what = by_features, "customer"
    if mix < rule.limit.amber / 2:
        return check
    rest = Gap.normal(gap.size - mix, gap.size / z_of(gap.p_value or 0))
    is_red = judge(found, rest, rule, policy).status == "red"
    fault = (
        f"The new mix of {what}s alone would take {show(mix, 'percent')} off the {metric.lead}, "
        f"with each {what} as risky as before{'.' if is_red else ', so it is amber at most.'}"
    )
    if not is_red:
        rule = replace(rule, cap="amber", action="Watch it, and ask if the new mix is intended.")
    return judge(found, gap, replace(rule, fault=fault), policy, **words)


def _expected_fall(before: Measured, weighted: Sample) -> float:
    """The fall that the reference itself would show, with other weights."""
    metric, value = before.metric, before.value or 0
    try:
        expected = metric.estimate(weighted, roles.SCORE).value
    except UndefinedError:
        return 0.0
    return (value - expected) / (value - metric.chance)


def relative_fall(
    portfolio: Portfolio, before: Measured, now: Measured, correlation: float | None = None
) -> Gap | Undefined:
    """How far `now` lies under `before`, as a share of its lead over chance. A rise is negative."""
    metric, old, new = now.metric, before.estimate, now.estimate
    if before.problem or not old:
        return Undefined(now.problem or before.problem)
    if (lead := old.value - metric.chance) <= 0:
        reason = f"The reference's {metric.label} is no better than chance, so it cannot fall."
        return Undefined(now.problem or reason)
    if now.problem or not new:
        return Undefined(f"{now.problem} {_more_events_needed(portfolio, before, now)}".strip())
    if old.standard_error is None or new.standard_error is None:
        return Undefined(f"The {metric.label} has no standard error on so few customers.")
    shared = float(correlations([before, now])[0, 1]) if correlation is None else correlation
    kept = 1 - metric.rule(portfolio).limit.red

    def combined(a: float, b: float) -> float:
        return sqrt(max(a * a + b * b - 2 * shared * a * b, 0))

    def upper(level: float) -> float:
        """Exact at the red limit, from the two intervals (Zou and Donner's MOVER)."""
        assert old.interval and new.interval
        higher, lower = old.interval(100 - 200 * level)[1], new.interval(100 - 200 * level)[0]
        return gap.size + combined(kept * (higher - old.value), new.value - lower) / lead

    a, b = old.standard_error, new.standard_error
    size = (old.value - new.value) / lead
    if portfolio.model.is_through_the_cycle:  # the same score ranks worse in a bad year
        then, this = (
            _expected_fall(before, at_event_rate_of(before.sample, x.sample)) for x in (before, now)
        )
        size -= this - then
    gap = Gap.normal(size, combined(a, b) / lead, count=now.events)
    fixed_share = (kept * a) ** 2 / ((kept * a) ** 2 + b * b) if a else 0
    return replace(gap, upper=upper, fixed_share=fixed_share)


def _more_events_needed(portfolio: Portfolio, before: Measured, now: Measured) -> str:
    """A sentence on the events that a small sample needs, if it varies as the reference does."""
    if not (before.estimate and (error := before.estimate.standard_error) and now.sample.events):
        return ""
    metric, sizes = now.metric, [min(effective_sizes(x.sample)) for x in (before, now)]
    if not sizes[1]:
        return ""
    red = metric.rule(portfolio).limit.red
    variances = ((1 - red) * error) ** 2, error**2 * sizes[0] / sizes[1]
    margin = z_of(portfolio.policy.p_value.amber) * sqrt(sum(variances))
    allowed = red * (before.estimate.value - metric.chance) / margin
    return more_needed(now.events, allowed, variances[0] / sum(variances))
