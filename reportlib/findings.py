"""From checks to a finding. Multiplicity is allowed for, and a verdict is worded, here alone."""

import re
from collections.abc import Sequence

from reportlib.checks import COLOURS, SEVERITY, Check, Gap, capped, gravest, worst
from reportlib.formats import Status, capitalised, counted, listed, show_p
from reportlib.results import Finding, Note

MAX_NAMED = 3
MAX_REASONS = 25  # of one test, in the appendix

# Not after an abbreviation in a name, such as "St." or "Avg.".
_SENTENCE_END = re.compile(r"(?<=\.)(?<!\b[A-Z][a-z]\.)(?<!\b[A-Z][a-z]{2}\.) (?=[A-Z\d“])")
_STATISTICS = re.compile(r" \((?:[\d.]+% [a-z]|[\d,]+ [a-z]|p [=<])[^()]*\)")


def finding(
    title: str,
    checks: Sequence[Check],
    lead: str = "",
    *,
    noun: str = "",
    latest: Sequence[Check] = (),
    recent: Sequence[Check] = (),
) -> Finding:
    """One verdict on `checks`, after the `lead`, which states the numbers.

    Parameters
    ----------
    noun
        What each of several checks is, such as "grade". Without it the worst one speaks.
    latest
        Checks of the latest periods alone. They can raise the finding, and need not be green.
    recent
        The same, but a light of theirs that is too weak to raise it still stops a green.
    """
    ordered, others = sorted(checks, key=lambda check: check.concern), [*latest, *recent]
    first, status, sudden = ordered[0], status_of(checks), raised_to(others)
    sentences = [
        lead,
        _verdict_on_many(ordered, noun, status) if noun else _verdict_on_one(first, status),
    ]
    brief = _gist(checks, lead, noun) if status in COLOURS else ""
    if not sudden and any(check.is_raised and check.doubt for check in recent):
        sudden, others = "not_assessable", list(recent)
    if sudden and SEVERITY[sudden] > SEVERITY[status]:
        joint = "Worse," if status in COLOURS else "But"
        first, status = gravest(others), sudden
        news = f"{first.name} stands out: {first.detail}."
        sentences += [f"{joint} {news}", _verdict_on_one(first, status)]
        brief = capitalised(news)
    if status == "amber" and first.status == "red" and first.rule.is_warning:
        sentences.append("It is amber at most, as this alone does not show a worse model.")
    return Finding(
        title,
        status,
        " ".join(filter(None, sentences)),
        required=any(check.rule.required for check in checks),
        key=first.measure.key if status in COLOURS or not noun else None,
        action=first.rule.action * (status in COLOURS),
        gist=brief,
    )


def status_of(checks: Sequence[Check]) -> Status:
    """The light of several checks together. Green needs the red limit ruled out in each tested."""
    tested = [check for check in checks if isinstance(check.gap, Gap)]
    is_clear = tested and not any(check.doubt for check in tested)
    return raised_to(checks) or ("green" if is_clear else "not_assessable")


def raised_to(checks: Sequence[Check]) -> Status | None:
    """Amber or red, if more of the checks fail, or fail more clearly, than chance would have it."""
    lights = [
        _capped_status(check) for check in checks if check.is_raised and _is_unadjusted(check)
    ]
    family = [check for check in checks if check.p_value is not None and not _is_unadjusted(check)]
    for colour in COLOURS if family else ():
        failing = [c for c in family if SEVERITY[_capped_status(c)] >= SEVERITY[colour]]
        if simes(failing, len(family)) < getattr(family[0].policy.finding_p_value, colour):
            lights.append(colour)
    return worst(lights) if lights else None


def simes(failing: Sequence[Check], tests: int) -> float:
    """The joint p-value of the `failing` among so many `tests`: the least of tests·p / rank."""
    p_values = sorted(check.p_value or 0 for check in failing)
    return min([1, *(tests * p_value / rank for rank, p_value in enumerate(p_values, 1))])


def untested(title: str, checks: Sequence[Check]) -> list[Note]:
    """For the appendix, each inconclusive check with its reason, and what would settle it."""
    by_reason: dict[str, list[str]] = {}
    for check in checks:
        if check.status == "not_assessable":
            by_reason.setdefault(check.measure.reason, []).append(check.name)
    if len(by_reason) > MAX_REASONS:
        names = [name for own in by_reason.values() for name in own]
        by_reason = {f"{len(names):,} are inconclusive. Each has its reason in results.csv.": names}
    return [
        Note(f"{title}: {listed(names, 12)}" if any(names) else title, reason)
        for reason, names in by_reason.items()
    ]


def gist(verdict: Finding) -> str:
    """A finding in one sentence: its own `gist`, or its first without intervals and counts.

    Examples
    --------
    >>> gist(Finding("T", "red", "The Gini (40 events) is 0.2 (95% interval 0.1 to 0.3). It fell."))
    'The Gini is 0.2.'
    """
    return verdict.gist or _first_sentence(verdict.text)


def title_in_sentence(title: str) -> str:
    """A title as words of a sentence. One that opens with a name or an abbreviation is kept."""
    keeps_capital = title[1:2].isupper() or title.startswith("Gini")
    return title if keeps_capital else title[:1].lower() + title[1:]


def _is_unadjusted(check: Check) -> bool:
    """Whether its light passes to a finding with no adjustment for multiple tests."""
    return check.rule.is_main or check.p_value is None or check.policy.multiplicity == "none"


def _capped_status(check: Check) -> Status:
    return capped(check.status, "amber") if check.rule.is_warning else check.status


def _first_sentence(text: str) -> str:
    return _STATISTICS.sub("", _SENTENCE_END.split(text)[0])


def _gist(checks: Sequence[Check], lead: str, noun: str) -> str:
    """Why a finding is raised, where its lead may state only the figure of a check that passes."""
    failing = sorted((check for check in checks if check.is_raised), key=lambda c: c.concern)
    if noun:
        joint = ":" if len(failing) == 1 else ", most clearly"
        return f"{_how_many_fail(checks, noun)}{joint} {_named(failing[0])}."
    if checks[0].is_raised or not lead:
        return ""
    return f"{_first_sentence(lead).removesuffix('.')}; the {_past_the_limit(failing[0])}."


def _how_many_fail(checks: Sequence[Check], noun: str) -> str:
    failing = sum(check.is_raised for check in checks)
    tested = sum(isinstance(check.gap, Gap) for check in checks)
    return f"{failing:,} of {counted(tested, noun)} {'fails' if failing == 1 else 'fail'}"


def _named(check: Check) -> str:
    return f"{check.name} ({check.detail})" if check.detail else check.name


def _limit_passed(check: Check) -> Status:
    is_red = isinstance(check.gap, Gap) and check.gap.size >= check.rule.limit.red
    return "red" if is_red else "amber"


def _past_the_limit(check: Check) -> str:
    rule, colour = check.rule, _limit_passed(check)
    limit = rule.write(getattr(rule.limit, colour))
    return f"{rule.noun} is past the {colour} limit of {limit}"


def _verdict_on_one(check: Check, status: Status) -> str:
    gap, rule = check.gap, check.rule
    if not isinstance(gap, Gap):
        return gap.reason
    colour, past = _limit_passed(check), f"The {_past_the_limit(check)}"
    evidence = "" if check.p_value is None else show_p(check.p_value)
    if status in COLOURS:
        if not evidence:
            return f"{past}. {rule.fault}".strip()
        if status != colour and rule.cap == "red" and not rule.is_warning:
            return f"{past}, on evidence ({evidence}) that only reaches amber. {rule.fault}".strip()
        return f"{past} and is unlikely to be chance ({evidence}). {rule.fault}".strip()
    outcome = check.doubt
    if not outcome and gap.upper:
        outcome = f"The red limit of {rule.write(rule.limit.red)} is ruled out."
    if check.is_raised:
        needed = check.policy.finding_p_value.amber
        objection = f"a supporting test needs p < {needed:g}"
        if (check.p_value or 0) < needed:
            objection = "that is too little for a finding among so many tests"
        return f"{past} ({evidence}), but {objection}. {outcome}".strip()
    if gap.size > 0 and gap.size >= rule.limit.amber:
        return f"{past}, but that could be chance ({evidence}). {outcome}".strip()
    within = f"The {rule.noun} is within the limit of {rule.write(rule.limit.amber)}."
    return outcome or (within if gap.size > 0 else "")


def _verdict_on_many(ordered: list[Check], noun: str, status: Status) -> str:
    tested = [check for check in ordered if isinstance(check.gap, Gap)]
    if not tested:
        return f"No {noun} can be tested. {ordered[0].doubt}"
    failing, among = [check for check in tested if check.is_raised], counted(len(tested), noun)
    sentences = []
    if failing:
        text = _how_many_fail(tested, noun)
        if not _is_unadjusted(failing[0]):
            text += f", and chance would give {len(tested) * failing[0].policy.p_value.amber:.2g}"
        sentences.append(f"{text}: {listed(list(map(_named, failing)), MAX_NAMED + 1)}.")
        if not _is_unadjusted(failing[0]):
            joint = f"joint {show_p(simes(failing, len(tested)))}"
            is_chance = status not in COLOURS
            verdict = "too little for a finding" if is_chance else "unlikely to be chance"
            sentences.append(f"That is {verdict} ({joint}).")
    if status not in COLOURS:
        clear = sum(not check.doubt for check in tested)
        is_counted = tested[0].p_value is None
        what = "The limit is kept" if is_counted else "The red limit is ruled out"
        sentences.append(f"{what} in {clear:,} of {among}.")
        unclear = [check for check in tested if check.doubt]
        sentences += [f"The most doubtful is {check.name}. {check.doubt}" for check in unclear[:1]]
    if others := len(ordered) - len(tested):
        sentences.append(f"{counted(others, f'other {noun}')} could not be tested.")
    return " ".join(sentences)
