"""The diagnosis chapter, which appears when ranking or calibration is amber or red."""

from contextlib import suppress
from math import inf

from reportlib.checks import COLOURS
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.diagnosis.diagnose import Diagnosis
from reportlib.errors import UndefinedError
from reportlib.results import Finding, Heading, Note, Section
from reportlib.sections import amounts, calibration
from reportlib.sections.common import NO_MATURE_PERIOD, section, skipped
from reportlib.sections.diagnosis import cost, evidence, recalibration, remedy, where, why
from reportlib.sections.options import chapter, findings_of
from reportlib.sections.outcome_rows import Search, diagnosed
from reportlib.sections.population.quality import MISSING_TITLE, data_quality
from reportlib.sections.ranking import by_period

CHAPTER = "diagnosis"
METHODS = (
    Note(
        "Causes",
        "The reference is reweighted to today's scores and features, which gives the effect of the "
        "mix (after Cai, Namkoong and Yadlowsky, 2023). One logistic model is then fitted to both "
        "samples, and the slope or a feature enters it if its coefficient differs between them. A "
        "cause's share is its effect on the Gini or on the level, over that of all causes.",
    ),
    Note(
        "Weak segments",
        "Every one or two conditions on the features are tried on half of the customers, and the "
        "best are tested on the other half, against the score at today's overall level. The "
        "p-value allows for the six halves that are tried.",
    ),
    Note(
        "First bad period",
        "The start of the single step that best fits the periods. Its interval holds the periods "
        "whose fit is within a chi-square of 7.35 of the best.",
    ),
)
SHARES = Note(
    "Diagnosis of amounts",
    "Realised values are held from 0 to 1, and each row counts as that share of an event, as in a "
    "fractional logit. Where that moves them much, they are held against the reference's values at "
    "the same estimate. So means can differ from those of the calibration chapter. The Gini "
    "is not the gAUC: it shows how well the estimates gather the realised amounts at the top.",
)


@chapter("features")
def explain(portfolio: Portfolio) -> Section:
    """Why, where and since when the model fails, what that costs, and what to do about it.

    It shows nothing unless a finding on ranking or calibration is amber or red, a feed that has
    gone empty harms the score, or it is called with an option or `full=True`.
    """
    outcomes = calibration if portfolio.model.traits.has_events else amounts
    ranked = findings_of(by_period, portfolio)
    calibrated = findings_of(outcomes.against_outcomes, portfolio)
    is_raised = any(each.status in COLOURS for each in (*ranked, *calibrated))
    if portfolio.full or is_raised:
        return _diagnosis(portfolio, ranked, calibrated)
    if found := _of_harmful_feed(portfolio):
        return _diagnosis(portfolio, ranked, calibrated, found)
    return skipped(CHAPTER, "Diagnosis", "Neither ranking nor calibration is amber or red.")


def _of_harmful_feed(portfolio: Portfolio) -> Diagnosis | None:
    """The diagnosis, if its main cause is a feed that has gone empty, however little it costs."""
    raised = {each.title for each in findings_of(data_quality, portfolio) if each.status in COLOURS}
    if portfolio.window and MISSING_TITLE in raised:
        with suppress(UndefinedError):
            found = _found(portfolio)
            if any(cause.kind == "feed" for cause in found.explanation.causes[:1]):
                return found
    return None


def _found(portfolio: Portfolio) -> Diagnosis:
    assert portfolio.window
    history = portfolio.latest(inf)
    return diagnosed(
        Search.of(portfolio), history, len(history.parents) - len(portfolio.window.parents)
    )


def _diagnosis(
    portfolio: Portfolio,
    ranked: list[Finding],
    calibrated: list[Finding],
    found: Diagnosis | None = None,
) -> Section:
    if not portfolio.window:
        return skipped(CHAPTER, "Diagnosis", NO_MATURE_PERIOD, is_said=True)
    history, search = portfolio.latest(inf), Search.of(portfolio)
    try:
        found = found or _found(portfolio)
    except UndefinedError as error:
        reason = f"No cause can be sought. {error}"
        unknown = skipped(CHAPTER, "The search for a cause", reason, is_said=True)
        return section(CHAPTER, unknown, cost.how_much(portfolio))
    span = portfolio.since(history.parents[found.start]).tested
    weak = where.weak_segments(portfolio, search, span, found.segments)
    chosen = remedy.choose(portfolio, found.explanation, weak, ranked, calibrated)
    lead = why.lead(portfolio, found.explanation, span, weak)
    has_cause = bool(found.explanation.causes or weak)
    return section(
        CHAPTER,
        Finding(
            "Main cause",
            None,
            f"{lead} A cause is an association, not a proof." if has_cause else lead,
            action=remedy.ACTIONS[chosen],
            explains=why.chapters(found.explanation, weak, ranked, calibrated),
        ),
        Heading("Why"),
        why.steps(portfolio, found.explanation, span),
        evidence.chart(portfolio, search, found.explanation, span),
        Heading("Where, and since when"),
        where.exhibit(portfolio, span, weak, bool(search.columns)),
        where.since_when(history.parents, found.onset) if portfolio.model.period else None,
        cost.how_much(portfolio),
        Heading("What to do"),
        remedy.in_words(portfolio, chosen),
        recalibration.fit_and_try(portfolio, _since_the_change(history, found), ranked[0]),
        methods=METHODS if portfolio.model.traits.has_events else (*METHODS, SHARES),
    )


def _since_the_change(history: Sample, found: Diagnosis) -> tuple[Sample, ...]:
    """The explained periods. A single one is joined by the one before, unless that was sound."""
    start = found.start
    if start == len(history.parents) - 1 and not (found.onset and found.onset.first >= start):
        start = max(start - 1, 0)
    return history.parents[start:]
