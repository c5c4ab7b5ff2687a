"""The causes in words, and as a waterfall."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from reportlib.checks import COLOURS, critical_z
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.diagnosis.causes import Effect, Explanation, WaterfallStep
from reportlib.diagnosis.feeds import Spike
from reportlib.formats import Format, capitalised, listed, show, show_interval
from reportlib.results import Finding, Section, Text
from reportlib.sections.common import figure, interval_title, measure, named, section
from reportlib.sections.diagnosis.nouns import Nouns, nouns_of
from reportlib.sections.diagnosis.where import WeakSegment

_TITLES = {"mix": "New mix", "level": "Level", "slope": "Slope"}
_NOT_NEW = "That cannot be told from the reference's own fit, so it may be as old as the model."


def lead(
    portfolio: Portfolio, found: Explanation, span: Sample, weak: Sequence[WeakSegment]
) -> str:
    """The main cause in one sentence, and then the others."""
    if weak and weak[0].is_main(found):
        ratio, nouns = show(weak[0].ratio, "ratio"), nouns_of(portfolio.model)
        where = f"where {weak[0].words}, with {ratio} times the {nouns.outcomes} {nouns.predicted}"
        return f"In {named(span)}, most of the excess is {where}."
    if not found.causes:
        return (
            f"No cause stands out in {named(span)}: the mix, the level, the slope and each feature "
            "are within chance of the reference, or too near it to matter."
        )
    sentences = [_sentence(portfolio, found, found.causes[0])]
    if not found.causes[0].is_new and not _was_wrong(found):
        is_shown_old = any(cause.is_new for cause in found.causes)
        sentences.append("It was so in the reference already." if is_shown_old else _NOT_NEW)
    if others := found.causes[1:]:
        shares = [f"{_name(portfolio, c)} ({found.share(c):.0%})" for c in others]
        main = f"This makes up {found.share(found.causes[0]):.0%} of the explanation"
        sentences.append(f"{main}, and the rest is {listed(shares)}.")
    if rival := found.causes[0].rival:
        other = "the whole score" if rival == "slope" else f"{portfolio.model.label(rival)} alone"
        sentences.append(f"A fault in {other} would fit the data nearly as well.")
    return " ".join(sentences)


def chapters(
    found: Explanation,
    weak: Sequence[WeakSegment],
    ranked: list[Finding],
    calibrated: list[Finding],
) -> tuple[str, ...]:
    """The chapters whose findings the causes account for."""
    kinds = {cause.kind for cause in found.causes}
    explained = []
    if kinds - {"level"} and any(each.status in COLOURS for each in ranked[:1]):
        explained += ["ranking", "segments", "stability", "features"]
    # A level moves all rows alike, so it explains no fault of a part if the whole has none.
    concerned = calibrated[:1] if kinds == {"level"} and not weak else calibrated
    if (kinds or weak) and any(each.status in COLOURS for each in concerned):
        explained.append("calibration")
    return tuple(explained)


def _name(portfolio: Portfolio, step: WaterfallStep) -> str:
    if step.kind in _TITLES:
        return f"the {_TITLES[step.kind].lower()}" + ", which was off before" * (not step.is_new)
    return "the feed of " * (step.kind == "feed") + portfolio.model.label(step.name)


def _was_wrong(found: Explanation) -> bool:
    """Whether the main cause is a level that the reference shows to have been off, the same way."""
    off = Effect(found.before.values - 1, found.before.variances)
    is_alike = off.values[1] * (found.after.values[1] - 1) > 0
    return found.causes[0].kind == "level" and bool(off.is_significant[1] and is_alike)


def _sentence(portfolio: Portfolio, found: Explanation, cause: WaterfallStep) -> str:
    label, (old, new) = portfolio.model.label(cause.name), (found.before, found.after)
    if cause.kind == "mix":
        moved = listed([portfolio.model.label(name) for name in found.moved], 3) or "the score"
        return f"The mix of customers has changed, by {moved}, and like customers behave as before."
    if cause.kind == "level":
        ratio, earlier = (show(end.values[1], "ratio") for end in (new, old))
        nouns = nouns_of(portfolio.model)
        side = "low" if new.values[1] > 1 else "high"
        joint = "as they were" if _was_wrong(found) and not cause.is_new else "against"
        before = (
            f"({earlier}) in the reference" if joint != "against" else f"{earlier} in the reference"
        )
        return (
            f"The level of the {nouns.scores} is too {side}: {nouns.outcomes} are {ratio} times "
            f"those {nouns.predicted}, {joint} {before}."
        )
    if cause.kind == "feed" and cause.spike:
        return f"The feed of {label} looks broken: {_spike(cause.spike)}."
    has_part = any(step.kind == "feature" and step.kept is not None for step in found.steps)
    score = "the rest of the score" if has_part and cause.is_new else "the score as a whole"
    subject = score if cause.kind == "slope" else label
    hint = f", and {_spike(cause.spike)}" if cause.spike else ""
    text = f"{_change(subject, cause)}{hint}."
    return text if text.startswith(f"{label} ") else capitalised(text)  # a name keeps its spelling


def _change(subject: str, cause: WaterfallStep) -> str:
    if cause.kept is None:
        verb = "has changed" if cause.is_new else "is not what the model takes it to be"
        return f"the link between {subject} and the outcome {verb}"
    if not cause.is_new:
        return (
            f"{subject} has {cause.kept:z.0%} of the effect on the outcome that the model gives it"
        )
    basis = "its effect in the reference"
    if cause.kept < -0.25:
        return f"{subject} works the wrong way round, with {-cause.kept:.0%} of {basis}"
    if cause.kept < 0.25:
        left = f"{cause.kept:.0%}" if cause.kept >= 0.01 else "none"
        return f"{subject} has all but stopped predicting: {left} of {basis} is left"
    if cause.kept < 1:
        return f"{subject} has lost power, with {cause.kept:.0%} of {basis} left"
    return f"{subject} has gained power: it has {cause.kept:.0%} of {basis}"


def _spike(spike: Spike) -> str:
    what = "is empty" if spike.value is None else "holds one and the same value"
    now, before = (show(share, "percent") for share in (spike.now, spike.before))
    return f"it {what} in {now} of the rows, against {before} in the reference"


def steps(portfolio: Portfolio, found: Explanation, span: Sample) -> Section:
    """The split into mix and the rest, the waterfall, and their measures."""
    z, label = critical_z(portfolio.model.confidence), portfolio.model.label
    nouns = nouns_of(portfolio.model)
    titles = [
        _TITLES.get(s.kind) or label(s.name) + ": feed" * (s.kind == "feed") for s in found.steps
    ]
    unexplained = Effect(found.unexplained, np.zeros(2))
    effects = [found.before, *(step.effect for step in found.steps), unexplained, found.after]
    chart = figure(
        f"From the reference to {named(span)}, step by step",
        "diagnosis.waterfall",
        ["Reference", *titles, "Unexplained", "Now"],
        np.array([effect.values for effect in effects]),
        z * np.sqrt([effect.variances for effect in effects]),
        [nouns.gini, f"{nouns.observed} ÷ {nouns.predicted} {nouns.outcomes}"],
        note=f"Lines are {interval_title(portfolio)}s. What was already wrong in the reference is "
        "in the first line. The level moves all rows alike, and the slope is the score's power.",
    )
    parts = {f"{step.kind}={step.name}": step.effect for step in found.steps}
    parts["rest=not_mix"] = found.rest
    shares: dict[str, float] = defaultdict(float)  # a feature may be two causes
    for cause in found.causes:
        shares[cause.name] += found.share(cause)
    return section(
        "",
        Text(_split(found, z, nouns)),
        chart,
        [measure("cause", share, span, subject=name) for name, share in shares.items()],
        [
            measure(metric, effect.values[at], span, tuple(effect.intervals(z)[at]), subject=name)
            for at, metric in enumerate(("gini_step", "ratio_step"))
            for name, effect in _by_subject(parts).items()
        ],
    )


def _by_subject(parts: dict[str, Effect]) -> dict[str, Effect]:
    """By the kind alone, where that is all there is to the name."""
    short = {"rest=not_mix": "not_mix"} | {f"{kind}={kind}": kind for kind in _TITLES}
    return {short.get(name, name): effect for name, effect in parts.items()}


def _split(found: Explanation, z: float, nouns: Nouns) -> str:
    mix = next((step.effect for step in found.steps if step.kind == "mix"), None)
    sentences = []
    subjects: dict[str, Format] = {
        f"The {nouns.gini}": "number",
        f"{nouns.observed} over {nouns.predicted} {nouns.outcomes}": "ratio",
    }
    for at, (subject, format) in enumerate(subjects.items()):
        before, after = (show(end.values[at], format) for end in (found.before, found.after))
        sentence = f"{subject} went from {before} to {after}"
        if mix:
            by_mix, rest = (_with_interval(e, at, z, format) for e in (mix, found.rest))
            sentence += f": the new mix of customers explains {by_mix}, and leaves {rest}"
        sentences.append(sentence + ".")
    return " ".join(sentences)


def _with_interval(effect: Effect, at: int, z: float, format: Format) -> str:
    lower, upper = effect.intervals(z)[at]
    return f"{show(effect.values[at], format)} ({show_interval(lower, upper, format)})"
