"""The drift chapter, third part: have the features moved when they are taken together?"""

from dataclasses import dataclass

from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.drift.domain import PERIOD_CAP
from reportlib.drift.draws import TRAINING_CAP
from reportlib.drift.reconstruction import EXPLAINED_VARIANCE, MOST_DEVIATIONS, MOST_ROWS
from reportlib.formats import show, show_p
from reportlib.policy import at_most_amber, worst
from reportlib.results import (
    REFERENCE,
    Block,
    Cell,
    Column,
    Finding,
    Measure,
    Note,
    Section,
    Table,
    Text,
    light,
)
from reportlib.sections.common import (
    figure,
    interval_title,
    measure,
    place,
    unassessed,
    why_not_red,
)
from reportlib.sections.learners import domain_test
from reportlib.sections.population.lights import NO_FEATURES, NO_VALUES, too_small, verdict
from reportlib.sections.population.measured_drift import reconstruction
from reportlib.sections.population.measured_power import comparable_features
from reportlib.sections.population.scores import CHAPTER

TITLE = "Joint drift of the features"
DOMAIN, PCA = "Domain classifier", "PCA reconstruction error"
METHODS = [
    Note(
        DOMAIN,
        f"Boosted trees learn to tell the period's rows from the reference's, on at most "
        f"{TRAINING_CAP:,} of each, and their AUC is measured on other rows of a random "
        f"{PERIOD_CAP:,}. It is 0.5 if the two cannot be told apart and 1 if they do not overlap; "
        "the test is Mann-Whitney's (Lopez-Paz and Oquab, 2017).",
    ),
    Note(
        PCA,
        f"Features are standardised, held to {MOST_DEVIATIONS:g} standard deviations and reduced "
        f"to the principal components with {EXPLAINED_VARIANCE:.0%} of the variance in half of the "
        "reference; a category counts as its frequency. A row's error is its distance from its "
        f"reconstruction, and is measured on at most {MOST_ROWS:,} random rows. Higher is worse: "
        "if the mean has risen, the light judges the PSI of the errors against the other half "
        "(Jackson and Mudholkar, 1979).",
    ),
]


@dataclass(frozen=True, slots=True)
class _Period:
    """`usual` is the PCA error of the reference, and `spread` the PSI of the errors."""

    domain: Measure
    error: Measure
    spread: Measure
    usual: float | None


def joint_drift(portfolio: Portfolio) -> Section:
    """Look in every period for changes that no single feature shows, such as in correlations."""
    if not comparable_features(portfolio):
        reason = NO_VALUES if portfolio.model.features else NO_FEATURES
        return Section(CHAPTER, [Text(reason)], not_run=[Note(TITLE, reason)])
    periods = [_period(portfolio, sample) for sample in portfolio.periods]
    now = periods[-1]
    measures = [m for period in periods for m in (period.domain, period.error, period.spread)]
    usual = next((period.usual for period in periods if period.usual is not None), None)
    if usual is not None:
        measures.append(Measure("pca_error", usual, REFERENCE))
    table = _table(portfolio, periods, usual)
    charts = _chart(portfolio, periods, usual)
    return Section(
        CHAPTER,
        blocks=[*why_not_red([now.domain.status, now.spread.status]), *(charts or [table])],
        findings=[_finding(portfolio, now)],
        measures=measures,
        details=[table] if charts else [],
        methods=METHODS,
        not_run=[
            Note(name, m.reason)
            for name, m in ((DOMAIN, now.domain), (PCA, now.spread))
            if m.status == "not_assessable"
        ],
    )


def _period(portfolio: Portfolio, sample: Sample) -> _Period:
    model, policy, small = portfolio.model, portfolio.policy, too_small(portfolio, sample)
    if isinstance(test := domain_test(portfolio, sample), str):
        domain = unassessed("domain_auc", sample, test)
    else:
        status, reason = verdict(test.auc, policy.domain_auc, test.p_value, policy, small, tests=2)
        fields = {"lower": test.lower, "upper": test.upper, "p_value": test.p_value}
        domain = measure("domain_auc", test.auc, sample, status=status, reason=reason, **fields)
    features = comparable_features(portfolio)
    found = reconstruction(portfolio.reference, sample, features, model.weight_kind, model.seed)
    if isinstance(found, str):
        error, spread = (unassessed(metric, sample, found) for metric in ("pca_error", "pca_psi"))
        return _Period(domain, error, spread, None)
    usual, pca = found
    # Customers whom the components were fitted on have smaller errors, so a fall proves nothing.
    gap = pca.psi if pca.error > usual else 0.0
    status, reason = verdict(gap, policy.psi, pca.p_value, policy, small, tests=2)
    spread = measure("pca_psi", pca.psi, sample, p_value=pca.p_value, status=status, reason=reason)
    return _Period(domain, measure("pca_error", pca.error, sample), spread, usual)


def _finding(portfolio: Portfolio, now: _Period) -> Finding:
    domain, spread, period = now.domain, now.spread, place(portfolio.current)
    status = at_most_amber(worst([domain.status, spread.status]))
    if status == "not_assessable":
        return Finding(TITLE, status, f"Too little data for {period}. {domain.reason}")
    sentences = []
    if domain.p_value is not None:
        limits = portfolio.policy.domain_auc
        outcome = f"That is under the limit of {show(limits.amber, 'ratio')}."
        if _is_flagged(domain):
            passed = limits.red if domain.status == "red" else limits.amber
            outcome = f"That is past the {domain.status} limit of {show(passed, 'ratio')} "
            outcome += f"({show_p(domain.p_value)})."
        elif domain.reason:
            outcome = domain.reason
        sentences.append(
            f"From all the features, {period} can be told from the reference with an AUC of "
            f"{show(domain.value)}, where 0.5 means no difference. {outcome}"
        )
    errors = f"{show(now.error.value)} against {show(now.usual)} in the reference"
    if _is_flagged(spread):
        sentences.append(
            "The features no longer fit together as they did: the reconstruction error is "
            f"{errors}."
        )
    elif not sentences:
        sentences.append(f"The reconstruction error has not clearly risen: it is {errors}.")
    key = next((m.key for m in (domain, spread) if _is_flagged(m)), None)
    within_chance = status == "green" and domain.within_chance
    return Finding(TITLE, status, " ".join(sentences), key=key, within_chance=within_chance)


def _is_flagged(measure: Measure) -> bool:
    return measure.status in ("amber", "red")


def _chart(portfolio: Portfolio, periods: list[_Period], usual: float | None) -> list[Block]:
    aucs = [(period.domain.value, period.domain.status) for period in periods]
    errors = [(period.error.value, period.spread.status) for period in periods]
    if max(sum(x != "not_assessable" for _, x in series) for series in (aucs, errors)) < 2:
        return []
    limit = portfolio.policy.domain_auc
    chart = figure(
        "Joint drift by period",
        "drift.joint_by_period",
        [sample.label for sample in portfolio.periods],
        [sample.period.position for sample in portfolio.periods if sample.period],
        aucs,
        (limit.amber, limit.red),
        errors,
        usual,
        note="Left: how well a classifier, a model trained for the purpose, tells the period's "
        "rows from the reference's; 0.5 means not at all. Right: how badly the reference's "
        "correlations describe the period's rows.",
    )
    return [chart]


def _table(portfolio: Portfolio, periods: list[_Period], usual: float | None) -> Table:
    columns = [
        Column("Period"),
        Column("Classifier's AUC", "number"),
        Column(interval_title(portfolio), "number"),
        Column("Status of the AUC", "light"),
        Column("Reconstruction error", "number"),
        Column("PSI of the errors", "number"),
        Column("Status of the errors", "light"),
    ]
    rows: list[list[Cell]] = [
        [
            p.domain.period,
            p.domain.value,
            (p.domain.lower, p.domain.upper),
            light(p.domain),
            p.error.value,
            p.spread.value,
            light(p.spread),
        ]
        for p in periods
    ]
    note = f"The reference's reconstruction error is {show(usual)}; only a rise is judged."
    return Table("Joint drift in every period", columns, rows, "" if usual is None else note)
