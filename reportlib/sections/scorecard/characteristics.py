"""Characteristic analysis: each bin's share and event rate, and what has moved the mean score."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from reportlib.cache import cached
from reportlib.checks import Check, Gap, Rule, judge, only_if_raised, relative_gap
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import showable
from reportlib.findings import finding
from reportlib.formats import counted, show
from reportlib.metrics.binning import Bins
from reportlib.metrics.rates import Rate, group_rates, p_higher
from reportlib.results import Finding, Measure, Note, Section
from reportlib.sections.bins import shown_bins
from reportlib.sections.common import NO_FEATURES, lacks_rows, named, section, skipped
from reportlib.sections.options import chapter
from reportlib.sections.population.measured_power import comparable_features, splits_few
from reportlib.sections.populations import shares_and_rates
from reportlib.sections.rates import rate_measure
from reportlib.sections.scorecard.shift import Shift, score_shift, shift_table
from reportlib.tables import Columns, table

CHAPTER, TITLE = "characteristics", "Order of the bins"
_ACTION = "Check these characteristics' feeds, and review their points."
METHODS = [
    Note(
        "Shift in the mean score",
        "Least squares of the score on all characteristics' bins gives each bin's points, exactly "
        "if the score is a sum of them. A characteristic's part of the shift is Σ (share now − "
        "share in the reference) · points. A PD is taken as its log-odds.",
    ),
    Note(
        "Reversals",
        "Neighbouring bins, or categories in the order of their risk, are paired if the reference "
        "sets their event rates apart. A pair is reversed if the safer one is now the riskier, by "
        "Fisher's exact test. It is a supporting test.",
    ),
]


@dataclass(frozen=True, slots=True)
class _Characteristic:
    """A feature's bins, their event rates in the reference and the window, and their reversals."""

    name: str
    bins: Bins
    rates: dict[Sample, list[Rate]]
    pairs: dict[tuple[int, int], Check]


@chapter("features", "bins", needs_events=True)
def characteristic_analysis(portfolio: Portfolio) -> Section:
    """Shares and event rates by bin against the reference, and the parts of the score's shift."""
    reference, current = portfolio.reference, portfolio.like_reference(portfolio.current)
    names = comparable_features(portfolio)
    if not names:
        return skipped(CHAPTER, "Characteristic analysis", NO_FEATURES, is_named=True)
    problem = lacks_rows(portfolio, reference.scored, current.scored)
    if problem or not (reference.scored.has_weight and current.scored.has_weight):
        return skipped(CHAPTER, "Characteristic analysis", problem, is_said=True)
    min_cell = portfolio.policy.min_cell
    shift = score_shift(reference, current, names, portfolio.model.is_probability, min_cell)
    found = [_characteristic(portfolio, name) for name in shift.largest_first]
    checks = [check for each in found for check in each.pairs.values()]
    return section(
        CHAPTER,
        shift_table(portfolio, shift),
        _verdict(portfolio, checks) if checks else None,
        [_table(portfolio, each, shift, rank) for rank, each in enumerate(found)],
        checks,
        methods=METHODS,
    )


def _characteristic(portfolio: Portfolio, name: str) -> _Characteristic:
    model, reference, min_cell = portfolio.model, portfolio.reference, portfolio.policy.min_cell
    bins, rates = shown_bins(reference, name, min_cell), {}
    for sample in filter(None, (reference, portfolio.window)):
        found = _event_rates(reference, sample.tested, name, min_cell)
        shown = showable(np.array([rate.customers for rate in found]), min_cell)
        # Other tables pool the small values of these columns in another way.
        if name in (model.grade, *model.segments, *model.protected) and not shown.all():
            shown[:] = False
        if name in reference.bins and splits_few(reference, sample.tested, name, min_cell):
            shown[:] = False
        rates[sample] = [rate if ok else Rate() for rate, ok in zip(found, shown, strict=True)]
    return _Characteristic(name, bins, rates, _pairs(portfolio, name, bins, rates))


@cached
def _event_rates(reference: Sample, tested: Sample, name: str, min_cell: int) -> list[Rate]:
    bins = shown_bins(reference, name, min_cell)
    return group_rates(tested.y == 1, bins.assign(tested[name]), len(bins.labels), tested.design)


def _pairs(
    portfolio: Portfolio, name: str, bins: Bins, rates: dict[Sample, list[Rate]]
) -> dict[tuple[int, int], Check]:
    """A check for each pair of neighbours that the reference sets apart, the safer bin first."""
    policy, window = portfolio.policy, portfolio.window
    if not window:
        return {}
    before, now = rates.values()
    order = [at for at in range(len(before)) if before[at] and now[at]]
    if bins.is_numeric:  # codes and empty values have no neighbours
        apart = {bins.missing, *bins.assign(list(bins.special) or [np.nan]).tolist()}
        order = [at for at in order if at not in apart]
    else:
        order.sort(key=lambda at: before[at].value)
    rule, checks = Rule(policy.inversion_gap, is_warning=True, action=_ACTION), {}
    for pair in pairwise(order):
        safer, riskier = sorted(pair, key=lambda at: before[at].value)
        if p_higher(before[riskier], before[safer]) >= policy.p_value.amber:
            continue
        first, second = now[safer], now[riskier]
        gap = Gap(relative_gap(first.value, second.value), p_higher(first, second))
        key = f"{name}={bins.labels[safer]}", f"{name}={bins.labels[riskier]}"
        found = Measure("bin_reversal", first.value - second.value, window.label, *key)
        detail = (
            f"{show(first.value, 'percent')} at “{bins.labels[safer]}” against "
            f"{show(second.value, 'percent')} at “{bins.labels[riskier]}”"
        )
        found = replace(found, p_value=gap.p_value)
        check = judge(found, gap, rule, policy, name=portfolio.model.label(name), detail=detail)
        checks[safer, riskier] = only_if_raised(check)
    return checks


def _verdict(portfolio: Portfolio, checks: list[Check]) -> Finding:
    assert portfolio.window
    turned = sum((check.measure.value or 0) > 0 for check in checks)
    lead = (
        f"Of {counted(len(checks), 'pair')} of neighbouring bins whose event rates differ in the "
        f"reference, {turned or 'none'} {'are' if turned > 1 else 'is'} reversed in "
        f"{named(portfolio.window)}."
    )
    verdict = finding(TITLE, checks, lead, noun="pair")
    if verdict.status == "amber":
        return verdict
    return Finding(TITLE, None, lead + " That is too little for a finding." * bool(turned))


def _table(portfolio: Portfolio, found: _Characteristic, shift: Shift, rank: int) -> Section:
    """One characteristic. It stands in the body if it has a reversal or moved the score most."""
    name, rows, measures = found.name, [], []
    compared = portfolio.reference, portfolio.current
    marks = dict.fromkeys(range(len(found.bins.labels)), "")
    for pair, check in sorted(found.pairs.items(), key=lambda item: item[1].is_raised):
        if (check.measure.value or 0) > 0:
            marks |= dict.fromkeys(
                pair, "Reversed" if check.is_raised else "Reversed, perhaps by chance"
            )
    for at, label in enumerate(found.bins.labels):
        if not shift.shares[name][:, at].any():
            continue
        key: dict = {"segment": f"{name}={label}", "subject": name}
        shares = [
            Measure("characteristic_share", share, sample.label, **key)
            for sample, share in zip(compared, shift.shares[name][:, at], strict=True)
        ]
        rates = [
            rate_measure(portfolio, "characteristic_event_rate", each[at], sample, each[at], **key)
            for sample, each in found.rates.items()
        ]
        measures += [*shares, *rates]
        rows.append(
            [label, shift.points[name][at], *shares, *rates, *[marks[at]] * any(marks.values())]
        )
    columns: Columns = [
        ("Bin", "text"),
        ("Log-odds" if portfolio.model.is_probability else "Points", "ratio"),
        ("Share, reference", "percent"),
        (f"Share, {named(portfolio.current)}", "percent"),
        ("Event rate, reference", "percent"),
        ("Event rate, window", "percent"),
        ("Order", "text"),
    ]
    note = f"{shares_and_rates(portfolio)} " * bool(portfolio.model.decision)
    note += f"{columns[1][0]} are fitted, and are against the average row."
    is_notable = portfolio.full or rank == 0 or "Reversed" in marks.values()
    shown = table(
        f"Characteristic: {portfolio.model.label(name)}",
        columns[: len(rows[0])],
        rows,
        note,
        strong=[at for at, row in enumerate(rows) if row[-1] == "Reversed"],
        placement="body" if is_notable else "appendix",
    )
    return section(CHAPTER, shown, measures)
