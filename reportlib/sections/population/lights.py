"""Each column's drift in each period, judged by the policy."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from reportlib.config import Limit, Policy
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.drift.univariate import ColumnDrift
from reportlib.formats import Status, counted
from reportlib.policy import SEVERITY, doubt, judge
from reportlib.results import Measure
from reportlib.sections.common import place
from reportlib.sections.population.measured_drift import column_drifts, size_of

NO_FEATURES = "The settings name no features."
NO_VALUES = "The reference has no values to compare with."


@dataclass(frozen=True, slots=True)
class Line:
    """One column in one period. `psi` carries the light; `drift` is None with no comparison."""

    column: str
    title: str
    psi: Measure
    drift: ColumnDrift | None

    @property
    def is_flagged(self) -> bool:
        """Whether the light is amber or red."""
        return self.psi.status in ("amber", "red")

    @property
    def measures(self) -> list[Measure]:
        """The PSI and the figures that stand beside it."""
        if not (drift := self.drift):
            return [self.psi]
        psi, numeric = self.psi, drift.is_numeric
        figures = [
            ("jensen_shannon", drift.jensen_shannon, None),
            (
                "drift_ks" if numeric else "drift_chi_square",
                drift.statistic,
                drift.statistic_p_value,
            ),
            ("missing_share", drift.missing.value, None),
            ("beyond_range_share" if numeric else "unseen_share", drift.outside.value, None),
        ]
        key: dict[str, Any] = {"period": psi.period, "subject": psi.subject}
        key |= {"n": psi.n, "events": psi.events}
        return [psi, *(Measure(name, value, p_value=p, **key) for name, value, p in figures)]


@lru_cache(maxsize=1)
def drift_lines(portfolio: Portfolio) -> dict[str, list[Line]]:
    """For the score, the grade and each feature, a line for each period.

    A feature that is the grade too has the grade's lines, so that it gets one light.
    """
    model = portfolio.model
    features = [name for name in model.features if name != model.grade]
    subjects = {roles.SCORE: ""} | ({roles.GRADE: model.grade} if model.grade else {})
    subjects |= {name: name for name in features}
    lines: dict[str, list[Line]] = {column: [] for column in subjects}
    for sample in portfolio.periods:
        found = column_drifts(portfolio.reference, sample, tuple(subjects), model.weight_kind)
        small = too_small(portfolio, sample)
        counts = {"n": sample.n, "events": sample.events if sample.mature else None}
        for column, subject in subjects.items():
            key: dict[str, Any] = {"period": sample.label, "subject": subject, **counts}
            drift = found.columns.get(column)
            if drift is None or drift.missing.expected == 1:
                reason = NO_VALUES if found.size else small
                psi = Measure("psi", status="not_assessable", reason=reason, **key)
            else:
                tests = len(features) if column == subject else 1
                policy = portfolio.policy
                status, reason = verdict(drift.psi, policy.psi, drift.p_value, policy, small, tests)
                psi = Measure(
                    "psi", drift.psi, p_value=drift.p_value, status=status, reason=reason, **key
                )
            lines[column].append(Line(column, model.label(subject) or "Score", psi, drift))
    if model.grade in model.features:
        lines[model.grade] = lines[roles.GRADE]
    return lines


def current_features(portfolio: Portfolio) -> list[Line]:
    """The features in the report's period, those that moved most first."""
    lines = [drift_lines(portfolio)[name][-1] for name in portfolio.model.features]
    return sorted(lines, key=prominence, reverse=True)


def prominence(line: Line) -> tuple[int, float]:
    """A sort key that rises with the light, then with the PSI."""
    return SEVERITY[line.psi.status] * line.is_flagged, line.psi.value or 0.0


def verdict(
    gap: float, limit: Limit, p_value: float, policy: Policy, small: str, tests: int = 1
) -> tuple[Status, str]:
    """A light and its reason. A sample that is `small` can show a shift, but not rule one out."""
    status = judge(gap, limit, p_value, policy, tests=tests)
    if status != "green":
        return status, ""
    if small:
        return "not_assessable", small
    return status, doubt(status, gap, limit)


def too_small(portfolio: Portfolio, sample: Sample) -> str:
    """Why `sample` or the reference is too small to be called unchanged, or nothing."""
    fewest = portfolio.policy.min_cell
    for either in (portfolio.reference, sample):
        size = size_of(either, portfolio.model.weight_kind)
        if not size or round(size) < fewest:
            held = f"has {counted(either.n, 'row')}"
            if round(size) != either.n:
                held = f"is worth {counted(round(size), 'independent row')}"
            name = place(either)
            return f"{name[0].upper()}{name[1:]} {held}, and the policy asks for {fewest}."
    return ""
