"""What the evidence points to."""

from collections.abc import Sequence
from typing import Literal

from reportlib.checks import COLOURS, worst
from reportlib.data.portfolio import Portfolio
from reportlib.diagnosis.causes import Explanation
from reportlib.results import Finding, Measure, Section, Text
from reportlib.sections.common import section
from reportlib.sections.data import arrival, reconciliation
from reportlib.sections.diagnosis.where import WeakSegment
from reportlib.sections.options import findings_of
from reportlib.sections.ranking import level

Remedy = Literal["recalibrate", "redevelop", "fix_data", "monitor"]

ACTIONS: dict[Remedy, str] = {
    "recalibrate": "The evidence points to recalibrating the model.",
    "redevelop": "The evidence points to redeveloping the model.",
    "fix_data": "The evidence points to mending the data, and then scoring again.",
    "monitor": "The evidence points to watching the model, and not to changing it.",
}
_NO_OPINION = "This is evidence for the validator, not an opinion."
_REASONS: dict[Remedy, str] = {
    "recalibrate": "The fault is in the size of the predictions, which a formula can change.",
    "redevelop": "A recalibration keeps the order of the rows, so it cannot mend this.",
    "fix_data": "A change to the model would only fit it to the fault.",
    "monitor": "Nothing shows that a change to the model would help.",
}


def choose(
    portfolio: Portfolio,
    found: Explanation,
    weak: Sequence[WeakSegment],
    ranked: Sequence[Finding],
    calibrated: Sequence[Finding],
) -> Remedy:
    """The remedy: for the data first, then for the order of the rows, then for the PDs' size."""
    main = found.causes[0] if found.causes else None
    raised = {each.title for each in ranked if each.status in COLOURS}
    faults = {each.title for each in findings_of(reconciliation, portfolio)}
    lacks_outcomes = found.after.values[1] < 1 and faults & {arrival.UNFINISHED, arrival.LOST}
    if (main and main.spike) or raised & level.FAULTS_OF_DATA or lacks_outcomes:
        return "fix_data"
    lost = -sum(
        c.effect.values[0] for c in found.causes if c.is_new and c.kind in ("feature", "slope")
    )
    has_fallen = bool(raised) and lost >= portfolio.policy.gini_drop.amber * found.before.values[0]
    is_mix = main is not None and main.kind == "mix"
    is_local = (main and main.kind == "feature") or (weak and weak[0].is_main(found))
    if has_fallen or is_local or (level.FLOOR in raised and not is_mix):
        return "redevelop"
    calibration = worst(each.status for each in (calibrated[:1] if is_mix else calibrated))
    if calibration == "red" or (main and calibration == "amber"):
        # With no cause, a red in some part of the book is nothing that one formula would mend.
        return "recalibrate" if main or calibrated[0].status in COLOURS else "redevelop"
    is_unexplained = not main and worst(each.status for each in ranked) == "red"
    return "redevelop" if is_unexplained else "monitor"


def in_words(portfolio: Portfolio, remedy: Remedy) -> Section:
    """The remedy with its reason, and as a measure."""
    assert portfolio.window
    text = f"{ACTIONS[remedy]} {_REASONS[remedy]} {_NO_OPINION}"
    return section("", Text(text), Measure("remedy", 1, portfolio.window.label, subject=remedy))
