"""The feature chapter: does each feature still tell events from non-events?"""

from dataclasses import dataclass

from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.drift.power import PowerChange
from reportlib.formats import counted, listed, show, show_limit
from reportlib.policy import at_most_amber, worst
from reportlib.results import (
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
    MOST_BODY_ROWS,
    NO_MATURE_PERIOD,
    measure,
    period_name,
    place,
    unassessed,
    why_not_red,
)
from reportlib.sections.population.lights import NO_FEATURES, NO_VALUES, verdict
from reportlib.sections.population.measured_power import (
    Power,
    bin_rates,
    comparable_features,
    power,
    power_changes,
    reference_power,
)
from reportlib.sections.population.scores import in_pairs
from reportlib.sections.ranking.measured import ranked

CHAPTER = "features"
TITLE = "Power of the features"
WEAK_GINI = 0.05  # a feature under this in the reference has no power to lose
WEAK_ERRORS = 2.5  # nor has one within so many standard errors of zero
MOST_DRAWN = 4
METHODS = [
    Note(
        "Gini and information value (IV) of a feature",
        "The Gini is 2·AUC − 1 of the feature taken alone, without its sign; categories are ranked "
        "by event rate. IV = Σ (e − g)·ln(e / g), over the bins' shares e of events and g of "
        "non-events, with a bin for empty values. Higher is stronger, and both run high on few "
        "events (Siddiqi, 2006).",
    ),
    Note(
        "Power kept",
        "The feature's bins are put in the order of risk that the reference suggests. The Gini of "
        "that order now is divided by its Gini in the reference, and a fall is tested with "
        "DeLong's variance. Categories are ordered on one half of the reference and measured on "
        f"the other. A feature is judged if its Gini there is {WEAK_GINI} or more, and "
        f"{WEAK_ERRORS} standard errors above zero.",
    ),
]


@dataclass(frozen=True, slots=True)
class _Line:
    name: str
    title: str
    before: Power
    now: Power | None
    kept: Measure | None

    @property
    def is_flagged(self) -> bool:
        return self.kept is not None and self.kept.status in ("amber", "red")


def feature_power(portfolio: Portfolio) -> Section:
    """Compare each feature's power in the latest mature period with the reference."""
    model, reference = portfolio.model, portfolio.reference.tested
    before = reference_power(portfolio)
    if not before:
        reason = ranked(portfolio, portfolio.reference).shortage or NO_VALUES
        reason = reason if model.features else NO_FEATURES
        return Section(CHAPTER, [Text(reason)], not_run=[Note(TITLE, reason)])
    sample = portfolio.judged.tested if portfolio.judged else None
    reason = NO_MATURE_PERIOD
    if portfolio.judged:
        shortages = (ranked(portfolio, s).shortage for s in (portfolio.reference, portfolio.judged))
        reason = next(filter(None, shortages), "")
    compared = None if reason else sample
    lines = _lines(portfolio, before, compared)

    measures = [line.kept for line in lines if line.kept]
    for line in lines:
        measures += _power_measures(line.name, line.before, reference, "")
        if sample:
            measures += _power_measures(line.name, line.now, sample, reason)
    standing = sorted(lines, key=lambda line: not line.is_flagged)
    rates, rate_measures = _event_rates(portfolio, standing[:MOST_DRAWN], compared)
    shown = standing[: min(max(sum(x.is_flagged for x in lines), 10), MOST_BODY_ROWS)]
    label = sample.label if sample else "now"
    is_cut = len(shown) < len(lines)
    caption = "Power of the leading features" if is_cut else "Power of every feature"
    finding = _finding(portfolio, lines, place(sample) if sample else "", reason)
    not_run = [Note(TITLE, finding.text)] if finding.status == "not_assessable" else []
    if absent := [model.label(name) for name in model.features if name not in before]:
        not_run.append(Note(f"Power of {listed(absent)}", NO_VALUES))
    return Section(
        CHAPTER,
        [
            *why_not_red(line.kept.status for line in lines if line.kept),
            _table(caption, shown, label),
            *rates[:1],
        ],
        [finding],
        [*measures, *rate_measures],
        details=[*[_table("Power of every feature", lines, label)] * is_cut, *rates[1:]],
        methods=METHODS,
        not_run=not_run,
    )


def _lines(portfolio: Portfolio, before: dict[str, Power], sample: Sample | None) -> list[_Line]:
    model, policy = portfolio.model, portfolio.policy
    if sample is None:
        return [_Line(name, model.label(name), old, None, None) for name, old in before.items()]
    features = comparable_features(portfolio)
    now = power(sample, features)
    changes = power_changes(
        portfolio.reference, sample, features, model.weight_kind, policy.min_cell, model.seed
    )

    def kept(name: str, change: PowerChange | None) -> Measure | None:
        if change is None or change.before < max(WEAK_GINI, WEAK_ERRORS * change.before_error):
            return None
        share, p_value = change.now / change.before, change.p_value
        status, reason = verdict(1 - share, policy.gini_drop, p_value, policy, "", len(features))
        return measure(
            "power_kept", share, sample, subject=name, p_value=p_value, status=status, reason=reason
        )

    return [
        _Line(name, model.label(name), old, now.get(name), kept(name, changes.get(name)))
        for name, old in before.items()
    ]


def _power_measures(name: str, found: Power | None, sample: Sample, reason: str) -> list[Measure]:
    if found is None:
        reason = reason or "One class carries no weight."
        return [unassessed(metric, sample, reason, subject=name) for metric in ("gini", "iv")]
    figures = {"gini": found.gini, "iv": found.iv}
    return [measure(metric, value, sample, subject=name) for metric, value in figures.items()]


def _finding(portfolio: Portfolio, lines: list[_Line], period: str, reason: str) -> Finding:
    judged = [(line, line.kept) for line in lines if line.kept]
    if not judged:
        reason = reason or "No feature has clear power in the reference."
        return Finding(TITLE, "not_assessable", reason)
    status = at_most_amber(worst(kept.status for _, kept in judged))
    among = f"{counted(len(judged), 'feature')} that had power in the reference"
    if lost := [(line, kept) for line, kept in judged if line.is_flagged]:
        names = [f"{line.title} ({_how_much(kept.value or 0)})" for line, kept in lost]
        text = f"In {period}, {len(lost):,} of the {among} lost part of it: {listed(names, 4)}."
        return Finding(TITLE, status, text, key=lost[0][1].key)
    limit = show_limit(portfolio.policy.gini_drop.amber)
    text = f"In {period}, of the {among}, none "
    if noisy := sum(kept.within_chance for _, kept in judged):
        text += f"has clearly lost it. The fall is past the limit of {limit} for {noisy:,} of "
        text += "them, but chance cannot be ruled out."
    else:
        text += f"has lost {limit} of it."
    return Finding(TITLE, status, text, within_chance=bool(noisy))


def _how_much(share: float) -> str:
    return f"{show(share, 'percent')} kept" if share >= 0 else "it now points the other way"


def _table(caption: str, lines: list[_Line], period: str) -> Table:
    columns = [
        Column("Feature"),
        Column("Gini, reference", "number"),
        Column(f"Gini, {period}", "number"),
        Column("IV, reference", "number"),
        Column(f"IV, {period}", "number"),
        Column("Power kept", "percent"),
        Column("Status", "light"),
    ]
    rows: list[list[Cell]] = []
    for line in lines:
        old, (gini, iv) = line.before, (line.now.gini, line.now.iv) if line.now else (None, None)
        kept = line.kept.value if line.kept else None
        rows.append([line.title, old.gini, gini, old.iv, iv, kept, light(line.kept)])
    note = (
        "Gini and information value (IV) measure each feature alone; higher is stronger. Power "
        "kept says how well the reference's order of the bins still ranks, and is negative if that "
        "order has reversed. The Gini takes each period's own order, so the two can disagree. A "
        "feature with no clear power in the reference is not judged."
    )
    return Table(caption, columns, rows, note)


def _event_rates(
    portfolio: Portfolio, lines: list[_Line], sample: Sample | None
) -> tuple[list[Block], list[Measure]]:
    reference, min_cell = portfolio.reference, portfolio.policy.min_cell
    samples = [reference.tested, *([sample] if sample else [])]
    panels, measures = [], []
    for line in lines:
        rates = [bin_rates(reference, either, line.name, min_cell) for either in samples]
        labels = [label for label in rates[0] if any(found[label] for found in rates)]
        series = [[(b := found[label]) and b.rate for label in labels] for found in rates]
        if labels:
            panels.append((line.title, labels, series))
        measures += [
            Measure(
                "bin_event_rate",
                found.rate,
                either.label,
                f"{line.name}={label}",
                line.name,
                n=found.rows,
                events=found.events,
            )
            for either, by_bin in zip(samples, rates, strict=True)
            for label, found in by_bin.items()
            if found
        ]
    note = (
        "Features that lost power come first, then the strongest. Bins come from the reference; a "
        f"rate on fewer than {counted(min_cell, 'row')} is left out."
    )
    names = [period_name(either.label) for either in samples]
    return in_pairs("Event rate by bin", "features.event_rates", panels, names, note=note), measures
