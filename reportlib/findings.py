"""From checks to a finding. A verdict is worded here alone."""

from collections.abc import Sequence

from reportlib.checks import Check, Gap, capped, worst
from reportlib.formats import Status, counted, listed, show_limit, show_p
from reportlib.results import Finding, Note

MAX_NAMED = 3


def finding(title: str, checks: Sequence[Check], lead: str = "", *, noun: str = "") -> Finding:
    """One verdict on `checks`, after the `lead`, which states the numbers.

    `noun` is what each of several checks is, such as "grade". Without it the worst one speaks.
    """
    ordered = sorted(checks, key=lambda check: check.concern)
    first, status = ordered[0], worst(map(_counts_as, checks))
    sentences = [lead, _of_many(ordered, noun) if noun else _of_one(first)]
    if status == "amber" and first.status == "red":
        sentences.append("It is amber at most, as this alone does not show a worse model.")
    return Finding(
        title,
        status,
        " ".join(filter(None, sentences)),
        required=any(check.rule.required for check in checks),
        key=first.measure.key if first.is_raised or not noun else None,
        within_chance=status == "green" and first.within_chance,
    )


def untested(title: str, checks: Sequence[Check]) -> list[Note]:
    """For the appendix, the checks that could not be assessed, those with one reason together."""
    by_reason: dict[str, list[str]] = {}
    for check in checks:
        if check.status == "not_assessable":
            by_reason.setdefault(check.measure.reason, []).append(check.name)
    return [
        Note(f"{title}: {listed(names, 12)}" if any(names) else title, reason)
        for reason, names in by_reason.items()
    ]


def earlier_warnings(history: Sequence[Check]) -> str:
    """A sentence on past periods, lest a last one that is green or untested hide them."""
    raised = [past.measure.period for past in history if past.is_raised]
    if not raised or history[-1].is_raised:
        return ""
    return f"It was amber or red in {counted(len(raised), 'earlier period')}, last in {raised[-1]}."


def _counts_as(check: Check) -> Status:
    return capped(check.status, "amber") if check.rule.is_warning else check.status


def _of_one(check: Check) -> str:
    gap, rule = check.gap, check.rule
    if check.status == "not_assessable" or not isinstance(gap, Gap):
        return check.measure.reason
    if not (check.is_raised or check.within_chance):
        within = f"The {rule.noun} is within the limit of {_limit(check, 'amber')}."
        return within if gap.size > 0 else ""
    colour = "red" if gap.size >= rule.limit.red else "amber"
    past = f"The {rule.noun} is past the {colour} limit of {_limit(check, colour)}"
    if gap.p_value is None:
        return f"{past}. {rule.fault}".strip()
    evidence = show_p(gap.p_value)
    if check.within_chance:
        return f"{past}, but chance cannot be ruled out ({evidence})."
    if check.status != colour and rule.cap == "red":
        return f"{past}, on evidence ({evidence}) that only reaches amber. {rule.fault}".strip()
    return f"{past} and is unlikely to be chance ({evidence}). {rule.fault}".strip()


def _of_many(ordered: list[Check], noun: str) -> str:
    tested = [check for check in ordered if check.status != "not_assessable"]
    if not tested:
        return f"No {noun} can be tested. {ordered[0].measure.reason}"
    among, gap = counted(len(tested), noun), tested[0].rule.noun
    if raised := [check for check in tested if check.is_raised]:
        text = f"The {gap} is past the limit in {len(raised):,} of {among}{_named(raised)}"
    elif past := [check for check in tested if check.within_chance]:
        text = f"The {gap} is past the limit in {len(past):,} of {among}{_named(past)} "
        text += "Chance cannot be ruled out."
    else:
        text = f"The {gap} is within the limit in the {among} tested."
    if others := len(ordered) - len(tested):
        text += f" {counted(others, noun)} could not be tested."
    return text


def _named(checks: list[Check]) -> str:
    names = [f"{check.name} ({check.detail})" if check.detail else check.name for check in checks]
    return f": {listed(names, MAX_NAMED + 1)}."


def _limit(check: Check, colour: str) -> str:
    return show_limit(getattr(check.rule.limit, colour), check.rule.format)
