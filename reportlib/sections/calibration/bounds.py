"""The most prudent PDs of a book with few defaults."""

from reportlib.cache import cached
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.metrics.calibration.low_default import pluto_tasche
from reportlib.results import Measure, Section
from reportlib.sections.calibration.groups import Group
from reportlib.sections.common import section
from reportlib.tables import Columns, table

_upper_bounds = cached(pluto_tasche)


def prudent_bounds(
    portfolio: Portfolio, sample: Sample, first: str, groups: list[Group]
) -> Section:
    """Pluto and Tasche's upper bounds for groups that run from the safest to the riskiest."""
    policy = portfolio.policy
    confidence, rho = policy.low_default_confidence, policy.asset_correlation
    counts = [group.counts[0] for group in groups], [group.n for group in groups]
    plain, correlated = (_upper_bounds(*counts, confidence=confidence, rho=r) for r in (0, rho))
    rows, measures = [], []
    for group, *bounds in zip(groups, plain.tolist(), correlated.tolist(), strict=True):
        rows.append([group.name, group.rows, group.events, group.pd, *bounds])
        measures += [
            Measure(metric, bound, sample.label, "", group.name, n=group.rows, events=group.events)
            for metric, bound in zip(
                ("pluto_tasche", "pluto_tasche_correlated"), bounds, strict=True
            )
        ]
    columns: Columns = [
        (first, "text"),
        ("Rows", "count"),
        ("Events", "count"),
        ("Predicted", "percent"),
        ("Upper bound", "percent"),
        ("Upper bound with correlation", "percent"),
    ]
    note = (
        f"Each line is pooled with all riskier ones, at a confidence of {confidence * 100:g}% and "
        f"an asset correlation of {100 * rho:g}%. The bounds serve books with few events. "
        "They are no test: a PD below its bound is not thereby wrong."
    )
    has_few = sum(counts[0]) < 2 * policy.min_events
    caption = "Most prudent PDs (Pluto-Tasche)"
    shown = table(caption, columns, rows, note, placement="body" if has_few else "appendix")
    return section("calibration", shown, measures)
