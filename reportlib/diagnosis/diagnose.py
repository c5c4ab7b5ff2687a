"""Why, where and since when, together: each answer sharpens the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from reportlib.diagnosis.causes import Explanation, WaterfallStep, explain, performance_of
from reportlib.diagnosis.features import Feature, fit_features, with_contributions
from reportlib.diagnosis.feeds import find_spikes, steady_features
from reportlib.diagnosis.mix import rake_reference
from reportlib.diagnosis.onset import SIGNIFICANCE, Onset, onset_of_outcomes, onset_of_values
from reportlib.diagnosis.rows import Rows
from reportlib.diagnosis.segments import Segment, find_segments
from reportlib.metrics.inputs import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Diagnosis:
    """The `explanation` and the `segments` are of the periods from `start` on."""

    start: int
    explanation: Explanation
    segments: list[Segment]
    onset: Onset | None


def diagnose(
    reference: Rows, history: Rows, window_start: int, min_cell: int, seed: int
) -> Diagnosis:
    """The diagnosis of `history` from `window_start` on, or only of the periods since a change."""
    reference, history = reference.as_events(), history.as_events()
    reference.require_events("The reference")
    before, old, past = performance_of(reference), reference.thinned(seed), history.thinned(seed)
    features = with_contributions(fit_features([old, past], min_cell), old)
    explanations: dict[int, tuple[Rows, Explanation]] = {}

    def since(start: int) -> tuple[Rows, Explanation]:
        if start not in explanations:
            chosen = history.periods >= start
            rows = history.thinned(seed, chosen)
            rows.require_events("The window")
            after = performance_of(history.without_features().take(chosen))
            explanations[start] = rows, explain(old, rows, features, (before, after))
        return explanations[start]

    def start_by(onset: Onset) -> int:
        """The onset, if it is clear and leaves events enough."""
        is_clear = onset.p_value < SIGNIFICANCE and onset.first > window_start
        has_events = is_clear and past.take(past.periods >= onset.first).has_enough_events
        return onset.first if has_events else window_start

    onset = onset_of_outcomes(old, past, _terms(old, past, features))
    start = start_by(onset)
    if not (main := _new_cause(since(start)[1])):
        start, main = window_start, _new_cause(since(window_start)[1])
    if main is None or main.kind in ("mix", "feed"):  # these show without outcomes, and sooner
        seen = onset_of_values(
            old, past, _shift_indicators(main, old, past, since(start), features)
        )
        if (other := _new_cause(since(start_by(seen))[1])) and other.kind in ("mix", "feed"):
            onset, start, main = seen, start_by(seen), other

    rows, explanation = since(start)
    segments = find_segments(rows, _expected(rows, explanation), features, min_cell, seed)
    if segments and main is None:
        flags = [segments[0].flags(each).astype(float) for each in (old, past)]
        onset = onset_of_outcomes(old, past, [(flags[0], flags[1])])
    is_new = main is not None or (segments and onset.p_value < SIGNIFICANCE)
    return Diagnosis(start, explanation, segments, onset if is_new else None)


def fall_by_mix(reference: Rows, current: Rows, min_cell: int, seed: int) -> float:
    """The share of the reference's Gini that the mix of `current` would cost."""
    old, new = reference.thinned(seed), current.thinned(seed)
    features = with_contributions(fit_features([old, new], min_cell), old)
    steady = steady_features(features, find_spikes(features, old, new))
    return float(
        1
        - performance_of(rake_reference(old, new, steady)[0]).values[0]
        / performance_of(old).values[0]
    )


def _new_cause(explanation: Explanation) -> WaterfallStep | None:
    return next((cause for cause in explanation.causes if cause.is_new), None)


def _terms(old: Rows, past: Rows, features: Sequence[Feature]) -> list[tuple[Floats, Floats]]:
    """The log-odds, and each feature's part of them or else the order of its bins."""
    terms = [(old.log_odds, past.log_odds)]
    for feature in features:
        values = (
            np.arange(feature.size, dtype=float)
            if feature.contribution is None
            else feature.contribution
        )
        terms.append((values[feature.codes(old)], values[feature.codes(past)]))
    return terms


def _shift_indicators(
    main: WaterfallStep | None,
    old: Rows,
    past: Rows,
    found: tuple[Rows, Explanation],
    features: Sequence[Feature],
) -> list:
    """For each row, a value whose mean shows a broken feed or a new mix."""
    if main and main.spike:
        return [main.spike.flags(rows) for rows in (old, past)]
    recent, explanation = found
    edges = np.quantile(old.log_odds, np.arange(1, 20) / 20)
    coders = [lambda rows: edges.searchsorted(rows.log_odds)]
    coders += [feature.codes for feature in features if feature.name in explanation.moved]
    indicators: list = [0, 0]
    for coder in coders:  # the log of how much commoner each cell has become
        before, now = (
            np.bincount(coder(r), r.weights, 32) / r.weights.sum() for r in (old, recent)
        )
        rise = np.log((now + 0.005) / (before + 0.005))
        indicators = [
            sign + rise[coder(rows)] for sign, rows in zip(indicators, (old, past), strict=True)
        ]
    return indicators


def _expected(rows: Rows, explanation: Explanation) -> Floats:
    """The PDs at the rows' own level, and at their slope if that is a cause."""
    if any(cause.kind == "slope" for cause in explanation.causes):
        intercept, slope = rows.line()
        return expit(intercept + slope * rows.log_odds)
    return expit(rows.log_odds + rows.fit(np.ones((1, rows.y.size)))[0])
