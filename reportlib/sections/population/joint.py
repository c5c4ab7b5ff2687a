"""The drift chapter, third part: have the features moved when they are taken together?"""

from dataclasses import dataclass

from reportlib.checks import Check, Gap, Rule, Undefined, judge, z_of
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.drift.domain import PERIOD_CAP
from reportlib.drift.draws import TRAINING_CAP
from reportlib.drift.reconstruction import EXPLAINED_VARIANCE, MAX_DEVIATIONS, MAX_ROWS
from reportlib.findings import finding, untested
from reportlib.formats import show, show_plain
from reportlib.results import REFERENCE, Figure, Measure, Note, Section, Text
from reportlib.sections.common import (
    NO_FEATURES,
    figure,
    interval_title,
    lacks_rows,
    measure,
    named,
    needs_evidence,
    placement,
    positions,
    section,
    skipped,
    unassessed,
)
from reportlib.sections.learners import domain_test, learner_settings
from reportlib.sections.options import chapter
from reportlib.sections.population.lines import CHAPTER, NO_VALUES, psi_gap
from reportlib.sections.population.measured_drift import reconstruction
from reportlib.sections.population.measured_power import comparable_features
from reportlib.tables import Columns, Placement, table

TITLE = "Joint drift of the features"
ERROR_BINS = 10
DOMAIN, PCA = "Domain classifier", "PCA reconstruction error"
METHODS = [
    Note(
        DOMAIN,
        f"Boosted trees learn to tell the period's rows from the reference's, on at most "
        f"{TRAINING_CAP:,} of each, and their AUC is measured on other rows of a random "
        f"{PERIOD_CAP:,}. It is 0.5 if the two cannot be told apart and 1 if they do not overlap; "
        "the test is Mann-Whitney's.",
    ),
    Note(
        PCA,
        f"Features are standardised, held to {MAX_DEVIATIONS:g} standard deviations and reduced "
        f"to the principal components with {EXPLAINED_VARIANCE:.0%} of the variance in half of the "
        "reference; a category counts as its frequency. A row's error is its distance from its "
        f"reconstruction, and is measured on at most {MAX_ROWS:,} random rows. Higher is worse: "
        "if the mean has risen, the light judges the PSI of the errors against the other half.",
    ),
]


@dataclass(frozen=True, slots=True)
class _Period:
    """The checks of the classifier and of the PCA errors. `usual` is the reference's mean error."""

    domain: Check
    errors: Check
    mean_error: Measure
    usual: float | None


@chapter("features")
def joint_drift(portfolio: Portfolio) -> Section:
    """Look in every period for changes that no single feature shows, such as in correlations."""
    if not comparable_features(portfolio):
        if not portfolio.model.features:
            return skipped(CHAPTER, TITLE, NO_FEATURES)
        return section(CHAPTER, Text(NO_VALUES), not_run=[Note(TITLE, NO_VALUES)])
    samples = map(portfolio.like_reference, portfolio.periods)
    periods = [_Period(_domain(portfolio, s), *_errors(portfolio, s)) for s in samples]
    now = periods[-1]
    usual = next((period.usual for period in periods if period.usual is not None), None)
    checks = [now.domain, now.errors]
    verdict = finding(TITLE, checks, _lead(portfolio, now))
    chart = _chart(portfolio, periods, usual) if needs_evidence(portfolio, verdict) else None
    return section(
        CHAPTER,
        verdict,
        chart,
        _table(portfolio, periods, usual, "appendix" if chart else placement(portfolio, verdict)),
        [(period.domain, period.mean_error, period.errors) for period in periods],
        None if usual is None else Measure("pca_error", usual, REFERENCE),
        methods=METHODS,
        not_run=untested(TITLE, checks),
    )


def _domain(portfolio: Portfolio, sample: Sample) -> Check:
    policy = portfolio.policy
    test = domain_test(portfolio.reference, sample, learner_settings(portfolio))
    rule = Rule(policy.domain_auc, "classifier's AUC", show_plain, is_warning=True)
    if isinstance(test, Undefined):
        return judge(measure("domain_auc", None, sample), test, rule, policy, name=DOMAIN)
    found = measure("domain_auc", test.auc, sample, (test.lower, test.upper), p_value=test.p_value)
    error = (test.upper - test.auc) / z_of((1 - portfolio.model.confidence) / 2)
    too_few = lacks_rows(portfolio, portfolio.reference, sample)
    gap = Gap.normal(
        test.auc, error, p_value=test.p_value, count=sample.n, unit="row", too_few=too_few
    )
    return judge(found, gap, rule, policy, name=DOMAIN)


def _errors(portfolio: Portfolio, sample: Sample) -> tuple[Check, Measure, float | None]:
    policy, features = portfolio.policy, comparable_features(portfolio)
    found = reconstruction(portfolio.reference, sample, features, portfolio.model.seed)
    fault = "The features no longer fit together as they did."
    rule = Rule(policy.psi, "PSI of the errors", show_plain, fault, is_warning=True)
    if isinstance(found, Undefined):
        check = judge(measure("pca_psi", None, sample), found, rule, policy, name=PCA)
        return check, unassessed("pca_error", sample, found.reason), None
    usual, pca = found
    # Customers whom the components were fitted on have smaller errors, so a fall proves nothing.
    size = pca.psi if pca.error > usual else 0.0
    gap = psi_gap(portfolio, sample, size, pca.p_value, ERROR_BINS - 1)
    psi = measure("pca_psi", pca.psi, sample, p_value=pca.p_value)
    return judge(psi, gap, rule, policy, name=PCA), measure("pca_error", pca.error, sample), usual


def _lead(portfolio: Portfolio, now: _Period) -> str:
    sentences = []
    if (auc := now.domain.measure.value) is not None:
        sentences.append(
            f"From all the features, {named(portfolio.current)} can be told from the reference "
            f"with an AUC of {show(auc)}, where 0.5 means no difference."
        )
    if now.usual is not None:
        sentences.append(
            f"The reconstruction error is {show(now.mean_error.value)}, against {show(now.usual)} "
            "in the reference."
        )
    return " ".join(sentences)


def _chart(portfolio: Portfolio, periods: list[_Period], usual: float | None) -> Figure | None:
    aucs = [(period.domain.measure.value, period.domain.status) for period in periods]
    errors = [(period.mean_error.value, period.errors.status) for period in periods]
    if max(sum(value is not None for value, _ in series) for series in (aucs, errors)) < 2:
        return None
    limit = portfolio.policy.domain_auc
    return figure(
        "Joint drift by period",
        "drift.joint_by_period",
        [sample.label for sample in portfolio.periods],
        positions(portfolio.periods),
        aucs,
        (limit.amber, limit.red),
        errors,
        usual,
        note="First: how well a classifier, a model trained for the purpose, tells the period's "
        "rows from the reference's; 0.5 means not at all. Second: how badly the reference's "
        "correlations describe the period's rows.",
    )


def _table(
    portfolio: Portfolio, periods: list[_Period], usual: float | None, where: Placement
) -> Section:
    columns: Columns = [
        ("Period", "text"),
        ("Classifier's AUC", "number"),
        (interval_title(portfolio), "number"),
        ("Status of the AUC", "light"),
        ("Reconstruction error", "number"),
        ("PSI of the errors", "number"),
        ("Status of the errors", "light"),
    ]
    rows = [
        [auc.period, auc, auc.interval, p.domain, p.mean_error, p.errors.measure, p.errors]
        for p in periods
        if (auc := p.domain.measure)
    ]
    note = f"The reference's reconstruction error is {show(usual)}; only a rise is judged."
    return table(
        "Joint drift in every period",
        columns,
        rows,
        "" if usual is None else note,
        keep="latest",
        placement=where,
    )
