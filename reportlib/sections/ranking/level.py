"""What a comparison with the reference cannot show: a score too poor, or too good, in both."""

from collections.abc import Callable
from math import sqrt

import numpy as np
from scipy.special import ndtr

from reportlib.checks import Check, Gap, Rule, gravest, judge
from reportlib.config import Limit
from reportlib.data.portfolio import Portfolio
from reportlib.findings import finding
from reportlib.formats import listed, show, show_plain
from reportlib.metrics.roots import find_root
from reportlib.results import Finding, Section
from reportlib.sections.common import measure, named, section
from reportlib.sections.ranking.fall import relative_fall
from reportlib.sections.ranking.gauc import gauc_floor
from reportlib.sections.ranking.metric import Measured, is_reversed

FLOOR, TOO_GOOD = "Ranking against the floor", "Ranking too good to be true"
VALUES = "Values of the score"
FAULTS_OF_DATA = {TOO_GOOD, VALUES}
_LEAK = "Check that the scores were taken before the outcomes, and that no input reveals them."
_TURNED = "Check the coding of the score and the outcome before the model is used again."
_HALF_WAY = Limit(amber=0.5, red=0.5)


def score_level(portfolio: Portfolio, base: Measured, judged: list[Measured]) -> Section:
    """The findings on the own size of a Gini or gAUC. Each is shown only if it is not green.

    `judged` are the window and the latest period, if any.
    """
    found = section("ranking", _direction(portfolio, [base, *judged[:1]]), _binary_score(portfolio))
    parts: list = []
    if judged and judged[0].interval:
        floor = _floor(portfolio, judged[0])
        lead = f"The {base.metric.label} in {named(judged[0].sample)} is {judged[0].shown}."
        parts += [floor, finding(FLOOR, [floor], lead) if floor.status != "green" else None]
    checks = [_ceiling(portfolio, result) for result in (base, *judged) if result.interval]
    checks += [check for result in judged[:1] if (check := _rise(portfolio, base, result))]
    if checks:
        verdict = finding(TOO_GOOD, checks, gravest(checks).detail)
        raised = [check for check in checks if check.is_raised]
        parts += [raised, verdict] if verdict.status == "amber" else []
    return section("ranking", found, parts)


def _floor(portfolio: Portfolio, result: Measured) -> Check:
    """The check against the floor, whose gap is the Gini's distance from 1."""
    name, gini, interval = f"{result.metric.name}_floor", result.value or 0, _interval(result)
    floor = portfolio.policy.gini_floor
    if not result.sample.has_events:
        floor = gauc_floor(portfolio, result.sample)
    p_value = 1 - _p_value_above(interval, floor.amber)
    gap = Gap(1 - gini, p_value, lambda level: 1 - interval(100 - 200 * level)[0], result.events)
    rule = Rule(
        Limit(amber=1 - floor.amber, red=1 - floor.red),
        result.metric.label,
        lambda limit: show_plain(round(1 - limit, 12)),
        "The score ranks too poorly, whatever it did in the reference.",
        action="Redevelop or replace the model.",
        is_main=True,
        required=True,
    )
    found = measure(name, gini, result.sample, result.interval, p_value=p_value)
    return judge(found, gap, rule, portfolio.policy)


def _ceiling(portfolio: Portfolio, result: Measured) -> Check:
    """The check of a Gini past the ceiling, tested against twice the ceiling's distance from 1."""
    metric, gini = result.metric, result.value or 0
    ceiling = metric.chance + (1 - metric.chance) * portfolio.policy.gini_ceiling
    gap = Gap(gini, _p_value_above(_interval(result), 2 * ceiling - 1))
    rule = Rule(
        Limit(amber=ceiling, red=1),
        metric.label,
        show_plain,
        cap="amber",
        is_main=True,
        action=_LEAK,
    )
    found = measure(f"{metric.name}_ceiling", gini, result.sample, p_value=gap.p_value)
    detail = f"The {metric.label} in {named(result.sample)} is {result.shown}."
    return judge(found, gap, rule, portfolio.policy, detail=detail)


def _rise(portfolio: Portfolio, base: Measured, result: Measured) -> Check | None:
    """The check of a large rise, which points to a leak. One in some rows can hide a fall."""
    drop, before, now = relative_fall(portfolio, base, result), base.value or 0, result.value or 0
    if not isinstance(drop, Gap) or before == 1:
        return None
    # A high Gini on few events understates its own error, so the larger of the two stands for both.
    error = sqrt(2) * max(x.estimate.standard_error or 0 for x in (base, result) if x.estimate)
    gap = Gap((now - before) / (1 - before), Gap.normal(now - before, error).p_value)
    name, label = base.metric.name, base.metric.label
    noun = f"rise, as a share of the way to a perfect {label},"
    rule = Rule(_HALF_WAY, noun, action=_LEAK, cap="amber")
    found = measure(f"{name}_rise", gap.size, result.sample, p_value=gap.p_value)
    detail = f"The {label} rose from {base.shown} to {result.shown} in {named(result.sample)}."
    return judge(found, gap, rule, portfolio.policy, detail=detail)


def _interval(result: Measured) -> Callable[[float], tuple[float, float]]:
    assert result.estimate and result.estimate.interval
    return result.estimate.interval


def _p_value_above(interval: Callable[[float], tuple[float, float]], value: float) -> float:
    """The one-sided p-value against a truth of `value` or less, by inverting an interval."""

    def excess(z: float) -> float:
        level = max(100 * (2 * ndtr(abs(z)) - 1), 1.01)
        return interval(level)[int(z > 0)] - value

    if excess(-7) >= 0 or excess(7) <= 0:
        return float(excess(-7) < 0)
    return float(ndtr(find_root(excess, -7, 7, 1e-10)))


def _direction(portfolio: Portfolio, results: list[Measured]) -> Finding | None:
    if not (backwards := [result for result in results if is_reversed(portfolio, result)]):
        return None
    values = listed([f"{show(result.value)} in {named(result.sample)}" for result in backwards])
    has_events = portfolio.model.traits.has_events
    worse = "more events" if has_events else "higher realised values"
    text = (
        f"The {results[0].metric.label} is {values}: the score ranks the wrong way, and the rows "
        f"scored as safer have {worse}. It has not been turned round."
    )
    if backwards[0] is results[0] and has_events:
        risk = "more" if portfolio.reference.higher_is_safer else "less"
        text += (
            f" If a higher score means {risk} risk, or the outcome is coded the other way round, "
            "correct the settings."
        )
    return Finding("Direction of the score", "red", text, action=_TURNED)


def _binary_score(portfolio: Portfolio) -> Finding | None:
    if not portfolio.model.traits.has_events:
        return None
    samples = (portfolio.reference.scored, portfolio.current.scored)
    if not (binary := [named(s) for s in samples if s.n > 1 and np.isin(s.score, (0, 1)).all()]):
        return None
    text = (
        f"In {listed(binary)} the score holds only 0 and 1. These look like decisions, which "
        "understate the model's Gini."
    )
    return Finding(VALUES, "amber", text, action="Supply the score from before the cut-off.")
