"""A cumulative PD tested against its group's events: the check, the measures and the table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportlib.cache import cached
from reportlib.checks import Undefined, judge
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, codes_of
from reportlib.metrics.calibration.effective import as_cohort
from reportlib.metrics.calibration.grades import jeffreys_test
from reportlib.metrics.survival import aalen_johansen, censoring_weights, expected_kaplan_meier
from reportlib.results import Measure, Section
from reportlib.sections.calibration.groups import Group, groups_of
from reportlib.sections.calibration.rates import RateLine, check_rate
from reportlib.sections.common import interval_title, period_name
from reportlib.sections.lifetime.horizons import in_months, months_on_book, too_few_at_risk
from reportlib.sections.lines import in_sentence
from reportlib.tables import ColumnCells, Placement, table_of_columns

OBSERVED = "observed_cumulative_pd"


@dataclass(frozen=True, slots=True)
class HorizonLine(RateLine):
    """One group at the horizon of `months`. Its check is on the observed rate."""

    months: int

    @property
    def interval(self) -> tuple[float, float] | None:
        """Jeffreys' interval of the observed rate."""
        return self.check.measure.interval


def lines_of(
    portfolio: Portfolio,
    tested: Sample,
    months: int,
    slices: Sequence[Slice] = (),
    *,
    required: bool = False,
) -> list[HorizonLine]:
    """The line of a sample, or of each of its `slices`."""
    model, parts, lines = portfolio.model, {part.name: part for part in slices}, []
    horizons = sorted(each for each in model.horizons if each <= months)
    for group, problem in _groups(tested, list(slices), horizons, model.exits_compete):
        test, part = jeffreys_test(*group.counts), parts.get(group.name)
        key = tested.label, part.key if part else "", str(months)
        interval, counts = group.rate_interval(model.confidence), (group.rows, group.events)
        found = Measure(OBSERVED, group.rate, *key, *interval, test.p_value, *counts)
        title = group.name or period_name(tested.label)
        name = part.title if part else title
        name = in_sentence("grade", name) if part and part.is_grade else name
        name += f" at {in_months(months)}"
        check = check_rate(group, test, found, portfolio.policy, name, required=required)
        if problem:
            found = replace(found, p_value=None)
            check = judge(found, Undefined(problem), check.rule, check.policy, name=name)
        predicted = Measure("predicted_cumulative_pd", group.pd, *key, n=group.rows)
        lines.append(HorizonLine(title, check, {predicted.metric: predicted}, group, months))
    return lines


@cached
def _groups(
    tested: Sample, slices: list[Slice], horizons: list[int], exits_compete: bool
) -> list[tuple[Group, str]]:
    """Each group at the last of `horizons`, and why it cannot be tested, if it cannot.

    Its rates and effective counts allow for censoring. One too young to be shown is left out.
    """
    months, names = horizons[-1], [part.name for part in slices] or [""]
    codes = codes_of(slices, tested) if slices else np.zeros(tested.n, np.intp)
    everyone, cohort = (
        months_on_book(tested, exits_compete),
        as_cohort(tested.y, tested.score, tested.design),
    )
    is_old, groups = everyone.age >= months, []
    old = tested.design.take(is_old).customers(codes[is_old], len(names))
    for group in groups_of(cohort, codes, names):
        chosen = codes == names.index(group.name)
        rows, weights = everyone.take(chosen), cohort.weights[chosen]
        is_young = (rows.age < months).any() and old[names.index(group.name)] < tested.min_cell
        if slices and (is_young or not weights[rows.age >= months].any()):
            continue
        found = aalen_johansen(rows, weights, months)
        rate, variance = float(found.rate[-1]), float(found.variance[-1])
        if 0 < rate < 1 and variance:
            efficiency = rate * (1 - rate) / (variance * group.weight)
        else:
            efficiency = np.average(censoring_weights(rows, weights, months) > 0, weights=weights)
        pd, n = group.pd, max(group.n * min(float(efficiency), 1), 1e-6)
        if not exits_compete:
            pds = {each: tested[roles.horizon(each)].to_numpy()[chosen] for each in horizons}
            pd = expected_kaplan_meier(rows, weights, pds)
        problem = "" if exits_compete else too_few_at_risk(rows, weights, months)
        groups.append((replace(group, rate=rate, pd=pd, n=n, defaults=n * rate), problem))
    return groups


def horizon_table(
    portfolio: Portfolio,
    caption: str,
    first: str,
    lines: list[HorizonLine],
    note: str = "",
    placement: Placement = "body",
) -> Section:
    """Predicted against observed, with the interval and the p-value behind each light."""
    columns: ColumnCells = {
        ("Months", "count"): [line.months for line in lines],
        (first, "text"): [line.title for line in lines],
        ("Rows", "count"): [line.group.rows for line in lines],
        ("Events", "count"): [line.group.events for line in lines],
        ("Predicted", "percent"): [line.group.pd for line in lines],
        ("Observed", "percent"): [line.group.rate for line in lines],
        (interval_title(portfolio), "percent"): [line.interval for line in lines],
        ("p-value", "p"): [line.check.measure.p_value for line in lines],
        ("Status", "light"): [line.check for line in lines],
    }
    reading = "The p-value is near 0 if the PD is too low and near 1 if too high."
    return table_of_columns(caption, columns, f"{note} {reading}".strip(), placement=placement)
