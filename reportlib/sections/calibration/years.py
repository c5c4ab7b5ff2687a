"""The multi-year tests, on periods whose outcome windows share no event."""

from itertools import groupby
from math import ceil

import polars as pl

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.formats import listed, show, show_p
from reportlib.metrics.calibration.years import four_colour_test, normal_test
from reportlib.periods import PER_YEAR, Period
from reportlib.results import Measure, Note, Section, Text
from reportlib.sections.calibration.groups import Group, pooled_rates

MAX_COLOURED_YEARS = 9


def multi_year(portfolio: Portfolio, history: dict[Sample, Group]) -> Section:
    """Test whether the PDs have been too low year after year. It sets no light."""
    years, described = _independent_years(portfolio, history)
    counts = [(n * min(rate, 1.0), n, min(pd, 1.0)) for n, rate, pd in map(pooled_rates, years)]
    try:
        test = normal_test(*zip(*counts, strict=True))
    except UndefinedError as error:
        reason = f"{error} The mature outcomes offer {described}."
        return Section(
            "calibration",
            measures=[Measure("normal_test", status="not_assessable", reason=reason)],
            not_run=[Note("Multi-year normal and four-colour tests", reason)],
        )
    groups = [group for year in years for group in year]
    n, events = sum(group.rows for group in groups), sum(group.events for group in groups)
    measures = [
        Measure("normal_test", test.z, p_value=test.p_value, n=n, events=events),
        Measure("normal_test_student", test.z, p_value=test.p_student, n=n, events=events),
    ]
    text = (
        f"The multi-year normal test asks whether the PDs were too low over {described}. It gives "
        f"z = {show(test.z, 'ratio')} and {show_p(test.p_value)}, or {show_p(test.p_student)} "
        f"allowing for a series of only {len(years)}. It has little power and sets no light."
    )
    not_run = []
    try:
        colours = four_colour_test(*zip(*counts[-MAX_COLOURED_YEARS:], strict=True))
        measures.append(Measure("four_colour_test", colours.statistic, p_value=colours.p_value))
        text += f" The Basel four-colour test of the same question gives {show_p(colours.p_value)}."
    except UndefinedError as error:
        not_run.append(Note("Four-colour test", str(error)))
    return Section("calibration", measures=measures, details=[Text(text)], not_run=not_run)


def _independent_years(
    portfolio: Portfolio, history: dict[Sample, Group]
) -> tuple[list[list[Group]], str]:
    """Whole calendar years, or single periods far enough apart; and the choice in words."""
    dated = [(sample.period, group) for sample, group in history.items() if sample.period]
    step = _periods_apart(portfolio, list(history), dated[-1][0])
    if step == 1:
        named = groupby(dated, lambda p: str(p[0].last_day.year) if p[0].last_day else p[0].label)
        years = {name: [group for _, group in year] for name, year in named}
        if len(years) > 1 or len(dated) == 1:
            return list(years.values()), listed(list(years), 6)
        span = f"{dated[0][0].label} to {dated[-1][0].label}"
        caveat = "each period taken for a year, which overstates the evidence"
        return [[group] for _, group in dated], f"{span} ({caveat})"
    chosen = [dated[-1]]
    for period, group in reversed(dated):
        if period.position <= chosen[0][0].position - step:
            chosen.insert(0, (period, group))
    labels = listed([period.label for period, _ in chosen], 6)
    return [[group] for _, group in chosen], f"{labels} (periods whose outcomes do not overlap)"


def _periods_apart(portfolio: Portfolio, samples: list[Sample], last: Period) -> int:
    """How far apart two periods must be to share no event."""
    per_year, months = PER_YEAR.get(last.kind, 1), portfolio.model.outcome_months
    window = ceil(months * per_year / 12)
    if roles.ID in samples[0]:
        defaulters = [s.with_event.select(roles.ID) for s in samples]
        ids = pl.concat(rows.drop_nulls().unique() for rows in defaulters)[roles.ID]
        repeats = ids.unique_counts()
        if len(repeats) == len(ids):
            return 1
        # Without a stated window, the number of periods in which an event shows gives it away.
        window = window or int(repeats.quantile(0.9, "higher") or 1)
        if months and any(sample[roles.PERIOD].n_unique() > 1 for sample in samples):
            window += 1  # a period's last snapshot looks further ahead than its first
    return max(window, int(per_year)) if window > 1 else 1
