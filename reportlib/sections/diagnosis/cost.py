"""What the gap in calibration costs: in money where the amounts are known, and in events."""

from dataclasses import dataclass

import numpy as np

from reportlib.cache import cached
from reportlib.checks import critical_z
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, codes_of, showable
from reportlib.formats import counted, show, show_interval
from reportlib.metrics.calibration.loss import LossGap, expected_loss_gap
from reportlib.metrics.inputs import Floats
from reportlib.results import Heading, Measure, Section, Text
from reportlib.sections.calibration.groups import Basis, basis_of, predicted
from reportlib.sections.common import interval_title, measure, named, section
from reportlib.tables import Columns, table

MIN_DEFAULTERS = 3  # the realised loss of fewer would tell the size of their loans
MAX_BODY_PARTS = 5
_COLUMNS = ("Expected", "Realised", "Excess")


@dataclass(frozen=True, slots=True)
class _Part:
    """A grade's or segment's predicted and observed events, and its loss unless that is hidden."""

    title: str
    key: tuple[str, str]  # the segment and the subject
    events: tuple[float, float]
    loss: tuple[float, float] | None

    def pair(self, noun: str) -> tuple[float, float] | None:
        """The expected and the realised "events", or else money."""
        return self.events if noun == "events" else self.loss

    @property
    def gap(self) -> float:
        expected, realised = self.loss or self.events
        return realised - expected


def how_much(portfolio: Portfolio) -> Section:
    """The excess of events, and of loss if `exposure` and `lgd` are set, in the window."""
    assert portfolio.window
    sample, basis, lgd = portfolio.window.tested, basis_of(portfolio), portfolio.model.lgd
    if not (sample.has_weight and portfolio.reference.tested.has_weight):
        return section("")
    z = critical_z(portfolio.model.confidence)
    if not sample.has_events:
        return section("", Heading("How much"), _of_amounts(portfolio, sample, z))
    events, loss, unknown = _totals(sample, basis, lgd)
    text = f"In {named(sample)} there were {_against(portfolio, events, 'events', z)}"
    measures = [measure("excess_events", events.gap, sample, _interval(events, z))]
    if loss:
        text += f" The loss was {_against(portfolio, loss, '', z)} Both take the same LGD."
        text += f" {counted(unknown, 'row')} with no exposure or LGD add no loss." * bool(unknown)
        measures += [
            measure("expected_loss_gap", loss.gap, sample, _interval(loss, z)),
            measure("expected_loss", loss.expected, sample),
            measure("realised_loss", loss.realised, sample),
        ]
    elif lgd is None:
        text += " With exposure and lgd in the settings, this is also given in money."
    else:
        text += f" The loss is not shown, as under {MIN_DEFAULTERS} customers have one."
    if portfolio.repeats:
        text += " A customer counts in every period in which they appear."
    cuts = [portfolio.grades(sample), *map(portfolio.slices, portfolio.model.segments)]
    parts = [
        part for cut in cuts if cut for part in _parts(sample, basis, lgd if loss else None, cut)
    ]
    nouns = {"excess_events": "events"} | ({"expected_loss_gap": "loss"} if loss else {})
    return section("", Heading("How much"), Text(text), measures, _exhibit(sample, parts, nouns))


def _of_amounts(portfolio: Portfolio, sample: Sample, z: float) -> Section:
    """An LGD or CCF times its exposure, on the values as they are."""
    model = portfolio.model
    if not model.exposure:
        return section("", Text("With exposure in the settings, the gap is given in money."))
    amounts = np.nan_to_num(_at_risk(sample, 1)) * sample.design.row_weights(sample.n)
    expected, realised = float(amounts @ sample.score), float(amounts @ sample.y)
    error = sample.design.sum_of_squares(amounts * (sample.y - sample.score)) ** 0.5
    total = LossGap(expected, realised, realised - expected, error)
    text = (
        f"In {named(sample)}, the {model.kind.upper()} times the exposure came "
        f"to {_against(portfolio, total, '', z)}"
    )
    cuts = [portfolio.classes(sample), *map(portfolio.slices, model.segments)]
    parts = [part for cut in cuts if cut for part in _parts(sample, Basis(None, None), 1, cut)]
    found = measure("amount_gap", total.gap, sample, _interval(total, z))
    return section("", Text(text), found, _exhibit(sample, parts, {"amount_gap": "amount"}))


def _interval(found: LossGap, z: float) -> tuple[float, float]:
    return found.gap - z * found.standard_error, found.gap + z * found.standard_error


def _against(portfolio: Portfolio, found: LossGap, unit: str, z: float) -> str:
    realised, expected, gap = (
        show(x, "count") for x in (found.realised, found.expected, abs(found.gap))
    )
    ends = sorted(np.sign(found.gap) * np.array(_interval(found, z)))
    return (
        f"{f'{realised} {unit}'.strip()} against {expected} expected: {gap} "
        f"{'more' if found.gap >= 0 else 'fewer' if unit else 'less'} "
        f"({interval_title(portfolio)} {show_interval(ends[0], ends[1], 'count')})."
    )


def _at_risk(sample: Sample, lgd: float | str) -> Floats:
    """Exposure times LGD, which is NaN where either is empty."""
    return (
        sample[roles.EXPOSURE] * (sample[roles.LGD] if isinstance(lgd, str) else lgd)
    ).to_numpy()


@cached
def _totals(
    sample: Sample, basis: Basis, lgd: float | str | None
) -> tuple[LossGap, LossGap | None, int]:
    """The gap in events, that in loss, and the number of rows whose loss is not known."""
    pd = predicted(sample, basis)
    events = expected_loss_gap(sample.y, pd, sample_weight=sample.design)
    if lgd is None:
        return events, None, 0
    amounts = _at_risk(sample, lgd)
    loss = expected_loss_gap(sample.y, pd, np.nan_to_num(amounts), sample_weight=sample.design)
    losers = sample.design.customers((sample.y * amounts > 0).astype(np.intp), 2)[1]
    is_shown = loss.expected > 0 and not 0 < losers < MIN_DEFAULTERS
    return events, loss if is_shown else None, int(np.isnan(amounts).sum())


@cached
def _parts(sample: Sample, basis: Basis, lgd: float | str | None, cut: list[Slice]) -> list[_Part]:
    codes, size = codes_of(cut, sample).astype(np.intp), len(cut) + 1
    weights, outcomes = sample.design.row_weights(sample.n), (predicted(sample, basis), sample.y)
    amounts = np.zeros(sample.n) if lgd is None else np.nan_to_num(_at_risk(sample, lgd))
    events, losses = (
        np.transpose([np.bincount(codes, weights * scale * each, size) for each in outcomes])
        for scale in (1, amounts)
    )
    has_loss = sample.y * amounts > 0
    losers = sample.design.take(has_loss).customers(codes[has_loss], size)
    shown = showable(losers, MIN_DEFAULTERS, lgd is not None)
    kinds = {roles.GRADE: "Grade" if sample.has_events else "Pool", roles.BAND: "Band"}
    return [
        _Part(
            f"{kind} {part.name}" if (kind := kinds.get(part.role)) else part.title,
            ("", part.name) if kind else (part.key, ""),
            tuple(events[at]),
            tuple(losses[at]) if shown[at] else None,
        )
        for at, part in enumerate(cut)
    ]


def _exhibit(sample: Sample, parts: list[_Part], nouns: dict[str, str]) -> Section:
    """The parts with the largest gaps, and all of them in the appendix. `nouns` are by metric."""
    titles = [f"{word} {noun}" for noun in nouns.values() for word in _COLUMNS]
    columns: Columns = [("Part", "text"), *((title, "count") for title in titles)]

    def cells(part: _Part) -> list:
        pairs = map(part.pair, nouns.values())
        figures = [(*pair, pair[1] - pair[0]) if pair else (None,) * 3 for pair in pairs]
        return [part.title, *(figure for triple in figures for figure in triple)]

    measures = [
        Measure(metric, pair[1] - pair[0], sample.label, *part.key)
        for part in parts
        for metric, noun in nouns.items()
        if (pair := part.pair(noun))
    ]
    *_, main = nouns.values()
    known = [part for part in parts if part.pair(main)]
    hidden = f"The {main} of under {MIN_DEFAULTERS} customers is left out, with one other."
    note = hidden * (len(known) < len(parts))
    caption = f"Excess {main} by part of the book, {named(sample)}"
    whole = [cells(part) for part in parts]
    if len(parts) <= 2 * MAX_BODY_PARTS:
        return section("", table(caption, columns, whole, note), measures)
    largest = sorted(known, key=lambda part: -abs(part.gap))[:MAX_BODY_PARTS]
    cut_note = f"The parts overlap. The appendix has all {len(parts):,} lines."
    return section(
        "",
        table(f"{caption}: the largest", columns, [cells(part) for part in largest], cut_note),
        table(caption, columns, whole, note, placement="appendix"),
        measures,
    )
