"""The rating system chapter: does the scale sort, spread and keep its customers sensibly?"""

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.formats import counted, show
from reportlib.metrics.rating.process import rating_process
from reportlib.policy import at_most_amber, judge_size, worst
from reportlib.results import Finding, Measure, Note, Section, Text
from reportlib.sections.calibration.groups import has_weight
from reportlib.sections.common import NO_MATURE_PERIOD, joined, measure
from reportlib.sections.rating.concentration import spread_over_grades
from reportlib.sections.rating.heterogeneity import heterogeneity
from reportlib.sections.rating.homogeneity import homogeneity
from reportlib.sections.rating.migration import migration

_PROCESS = {
    "outdated": (roles.OUTDATED, "outdated", "Share of outdated ratings"),
    "override": (roles.OVERRIDDEN, "overridden", "Share of overrides"),
}
_PROCESS_METHOD = Note(
    "Override and outdated shares",
    "Outdated ratings are a share of all rows, and overrides a share of the rows that are not "
    "outdated. Lower is better. Source: ECB validation reporting instructions, 2.5.2.",
)


def rating_system(portfolio: Portfolio) -> Section:
    """Heterogeneity, homogeneity, concentration, migration, overrides and outdated ratings."""
    if portfolio.model.grade:
        parts = [_separation(portfolio), spread_over_grades(portfolio), migration(portfolio)]
    else:
        reason = "The settings name no grade column, so the tests of a rating scale do not apply."
        skipped = Note("Heterogeneity, homogeneity, concentration and migration", reason)
        parts = [Section("rating", [Text(reason)], not_run=[skipped])]
    return joined(*parts, _process(portfolio))


def _separation(portfolio: Portfolio) -> Section:
    """Compare the event rates between and within the grades of the latest mature period."""
    sample = portfolio.judged and portfolio.judged.tested.having(roles.GRADE)
    if sample is None or not has_weight(sample):
        reason = f"No row of {sample.label} has a grade and an outcome." if sample else ""
        note = Note("Heterogeneity and homogeneity", reason or NO_MATURE_PERIOD)
        return Section("rating", not_run=[note])
    return joined(heterogeneity(portfolio, sample), homogeneity(portfolio, sample))


def _process(portfolio: Portfolio) -> Section:
    sample, policy = portfolio.current, portfolio.policy
    columns = {name: sample.rows[r] for name, (r, _, _) in _PROCESS.items() if r in sample.rows}
    not_run = [
        Note(title, f"The settings name no column that marks {word} ratings.")
        for name, (_, word, title) in _PROCESS.items()
        if name not in columns
    ]
    if not columns:
        return Section("rating", not_run=not_run)
    flags = {name: column.fill_null(False) for name, column in columns.items()}
    items = rating_process(**flags, sample_weight=sample.weight).items
    measures: list[Measure] = []
    sentences = []
    for name, item in items.items():
        metric, (_, word, title) = f"{name}_share", _PROCESS[name]
        empty = columns[name].null_count()
        if item.share is None or empty == sample.n:
            reason = f"No row of {sample.label} tells whether its rating is {word}."
            measures.append(measure(metric, None, sample, status="not_assessable", reason=reason))
            not_run.append(Note(title, reason))
            sentences.append(reason)
            continue
        limit = getattr(policy, metric)
        measures.append(measure(metric, item.share, sample, status=judge_size(item.share, limit)))
        base = "the other" if name == "override" and "outdated" in items else "the"
        unknown = f"; {counted(empty, 'row')} with no entry counted as not {word}" if empty else ""
        when = "" if sentences else f"In {sample.label}, "
        sentences.append(
            f"{when}{show(item.share, 'percent')} of {base} ratings were {word} "
            f"({counted(item.customers, 'row')}{unknown}), against a limit of "
            f"{100 * limit.amber:g}%."
        )
    status = worst(m.status for m in measures)
    key = next(m.key for m in measures if m.status == status)
    finding = Finding("Rating process", at_most_amber(status), " ".join(sentences), key=key)
    return Section("rating", [], [finding], measures, methods=[_PROCESS_METHOD], not_run=not_run)
