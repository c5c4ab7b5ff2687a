"""Does each row's PD fit its grade on the master scale?"""

import numpy as np

from reportlib.checks import Gap, Rule, gravest, judge
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.findings import finding
from reportlib.formats import counted, show
from reportlib.metrics.inputs import Flags, Floats, Integers
from reportlib.results import Measure, Note, Section
from reportlib.sections.common import is_showable, named, section, skipped
from reportlib.tables import Columns, table

TITLE = "PDs against their grades"
_ROUNDING = 1e-6  # a PD that was stored with seven digits still equals the scale's
_FAULT = "Grades and PDs disagree, so one of them is wrong in the extract or in the capital."
_ACTION = "Check the mapping of PDs to grades, and that master_scale is the scale in use."
_METHOD = Note(
    TITLE,
    "A PD fits its grade if it lies strictly between the scale's PDs of the two neighbouring "
    "grades, so that the bank's own band edges need not be known. An overridden rating that still "
    "has the model's PD is counted apart, and sets no light.",
)


def fit_to_scale(portfolio: Portfolio) -> Section:
    """The share of PDs that do not fit, in the latest period with outcomes and in the report's."""
    policy = portfolio.policy
    periods = dict.fromkeys(filter(None, (portfolio.judged, portfolio.current)))
    samples = [period.scored.having(roles.GRADE) for period in periods]
    samples = [s for s in samples if is_showable(portfolio, s)]
    if not (portfolio.model.is_probability and samples):
        return skipped("rating", TITLE, "It needs rows with a grade, and a score that is a PD.")
    rule = Rule(policy.off_scale_share, "share", fault=_FAULT, action=_ACTION)
    checks, rows = [], []
    for sample in samples:
        weights = sample.design.row_weights(sample.n)
        low, high, unmoved = _misfits(portfolio, sample)
        share = float(np.average(low | high, weights=weights))
        found = Measure("off_scale_share", share, sample.label, n=sample.n)
        counts = [int(flags.sum()) for flags in (low, high, unmoved)]
        checks.append(judge(found, Gap(share), rule, policy, detail=_lead(sample, share, *counts)))
        rows.append([sample.label, sample.n, *counts, share, checks[-1]])
    titles = ("Rows", "PD too low", "PD too high", "Overridden, with the model's PD")
    columns: Columns = [("Period", "text"), *((title, "count") for title in titles)]
    columns = [*columns, ("Share that does not fit", "percent"), ("Status", "light")]
    return section(
        "rating",
        finding(TITLE, checks, gravest(checks).detail),
        table("PDs that do not fit their grade", columns, rows, placement="body_if_raised"),
        checks,
        methods=[_METHOD],
    )


def _lead(sample: Sample, share: float, low: int, high: int, explained: int) -> str:
    text = f"In {named(sample)} every PD fits its grade{', overrides aside' * bool(explained)}."
    if low or high:
        text = (
            f"In {named(sample)}, {show(share, 'percent')} of the PDs do not fit their grade: "
            f"{low:,} too low and {high:,} too high."
        )
    aside = f"In {counted(explained, 'override')} the PD has not followed the grade."
    return f"{text} {aside}" if explained else text


def _misfits(portfolio: Portfolio, sample: Sample) -> tuple[Flags, Flags, Flags]:
    """The PDs that are too low, those too high, and those that an override explains."""
    model = portfolio.model
    scale = np.array([model.master_scale[grade] for grade in model.grades])
    low, high = _outside(sample.score, sample[roles.GRADE].to_numpy(), scale)
    explained = np.full(sample.n, False)
    if roles.GRADE_BEFORE in sample:
        before = sample[roles.GRADE_BEFORE].fill_null(sample[roles.GRADE]).to_numpy()
        explained = ~np.logical_or(*_outside(sample.score, before, scale))
    elif roles.OVERRIDDEN in sample:
        explained = sample[roles.OVERRIDDEN].fill_null(False).to_numpy()
    return low & ~explained, high & ~explained, (low | high) & explained


def _outside(pd: Floats, grade: Integers, scale: Floats) -> tuple[Flags, Flags]:
    """Whether each PD reaches the next lower, or the next higher, of the scale's distinct PDs."""
    steps = np.concatenate([[-np.inf], np.unique(scale), [np.inf]])
    at = steps.searchsorted(scale)[grade]
    return pd <= steps[at - 1] * (1 + _ROUNDING), pd >= steps[at + 1] * (1 - _ROUNDING)
