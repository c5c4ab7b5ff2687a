"""A sample counted as a whole, or in groups: by slice, by score band or by exposure."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, are_small, by_grade, codes_of, neighbours
from reportlib.metrics.binning import MISSING, fit_bins
from reportlib.metrics.calibration.cycle import equivalent_correlation
from reportlib.metrics.calibration.effective import Cohort, as_cohort, count_groups
from reportlib.metrics.calibration.grades import exact_bounds, jeffreys_interval
from reportlib.metrics.inputs import Floats, Integers
from reportlib.metrics.quantile_edges import edge_labels
from reportlib.periods import months_between
from reportlib.sections.standardised import score_bands

EXPOSURE_BANDS = 4


@dataclass(frozen=True, slots=True)
class Group:
    """Some rows, their events and the PD that they are tested against.

    Attributes
    ----------
    rows, events, customers, defaulters
        Plain counts of rows, and of the distinct customers behind them.
    n, defaults
        The independent obligors and defaults that the rows are worth. Tests take these.
    exposure
        Its share of the sample's exposure, if that is known.
    reference_events
        If `pd` is the reference's rate at these scores, the events that this rate is worth.
    rho
        If `pd` is through the cycle, the asset correlation of its test.
    """

    name: str
    rows: int
    events: int
    customers: float
    defaulters: float
    weight: float
    rate: float
    pd: float
    n: float
    defaults: float
    exposure: float = 0
    reference_events: float | None = None
    rho: float | None = None

    @property
    def counts(self) -> tuple[float, float, float]:
        """The defaults, obligors and PD."""
        return min(self.defaults, self.n), self.n, min(self.pd, 1.0)

    @property
    def is_adjusted(self) -> bool:
        """Whether weights or repeated customers part the effective counts from the rows."""
        return (self.n, self.defaults) != (self.rows, self.events)

    def trial(self, factor: float = 1) -> tuple[float, float, float]:
        """The arguments of a binomial test that the true rate is `factor` times the PD.

        Against the reference's rate, it asks what share of both samples' events falls to this one.
        """
        defaults, n, pd = self.counts
        if not self.reference_events:
            return defaults, n, min(factor * pd, 1.0)
        scale = 1 / max(1 - pd, 0.01)  # a common event varies less than a Poisson count
        expected, others = factor * n * pd * scale, self.reference_events
        return defaults * scale, defaults * scale + others, expected / (expected + others)

    def rate_interval(self, confidence: float) -> tuple[float, float]:
        """Jeffreys' interval, widened to hold a rate of no events or of only events."""
        lower, upper = jeffreys_interval(*self.counts[:2], ci_level=100 * confidence)
        return min(lower, self.rate), max(upper, self.rate)

    def ratio_bounds(self, level: float) -> tuple[float, float]:
        """One-sided exact bounds on the true rate over the PD."""
        successes, trials, chance = self.trial()
        ends = np.array([*exact_bounds(successes, trials, level), chance])
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = ends / (1 - ends) if self.reference_events else ends
            lower, upper = np.nan_to_num(ends[:2] / ends[2], nan=0, posinf=np.inf)
        return float(lower), float(upper)


@dataclass(frozen=True, slots=True)
class Basis:
    """What events are held against: the score, or the tested `reference`'s rates by score.

    `rho` is the asset correlation of a PD that is through the cycle.
    """

    reference: Sample | None = None
    rho: float | None = None


def basis_of(portfolio: Portfolio) -> Basis:
    """The basis that the model's settings call for."""
    model = portfolio.model
    reference = None if model.has_pds else portfolio.reference.tested
    return Basis(
        reference, portfolio.policy.asset_correlation if model.is_through_the_cycle else None
    )


def predicted(sample: Sample, basis: Basis) -> Floats:
    """The PD that each row is held against."""
    if basis.reference is None:
        return sample.pd
    bands = score_bands(basis.reference)
    return bands.rates[bands.assign(sample.risk)]


def groups_of(cohort: Cohort, codes: Integers, names: Sequence[str]) -> list[Group]:
    """The groups that carry weight, in the order of `names`."""
    c, design, size = count_groups(cohort, codes, len(names)), cohort.design, len(names)
    customers = design.customers(codes, size)
    defaulters = design.take(cohort.events).customers(codes[cohort.events], size)
    columns = (c.rows, c.events, customers, defaulters, c.weight, c.rate, c.pd, c.n, c.defaults)
    rows = zip(names, *(column.tolist() for column in columns), strict=True)
    return [group for row in rows if (group := Group(*row)).weight > 0]


def pooled_rates(groups: Sequence[Group]) -> tuple[float, float, float]:
    """The summed effective size of several groups, and their weighted event rate and PD."""
    weight = sum(group.weight for group in groups)
    rate = sum(group.weight * group.rate for group in groups) / weight
    pd = sum(group.weight * group.pd for group in groups) / weight
    return sum(group.n for group in groups), rate, pd


def _counted(sample: Sample, basis: Basis, codes: Integers, names: Sequence[str]) -> list[Group]:
    """`groups_of` a tested sample, with their exposure and all that the `basis` adds."""
    pd, bands = predicted(sample, basis), score_bands(basis.reference) if basis.reference else None
    if bands:
        in_band = bands.assign(sample.risk)
    cohort = as_cohort(sample.y, pd, sample.design)
    amounts = np.zeros(len(names))
    if roles.EXPOSURE in sample:
        exposure = sample[roles.EXPOSURE].fill_null(0).to_numpy() * cohort.weights
        amounts = np.bincount(codes, exposure, len(names)) / (exposure.sum() or 1)
    groups = []
    for group in groups_of(cohort, codes, names):
        at = names.index(group.name)
        group = replace(group, exposure=float(amounts[at]))
        if basis.rho is not None:
            years = (
                _effective_years(sample) / (1 + _effective_years(sample))
                if bands
                else _effective_years(sample)
            )
            rows = codes == at
            rho = equivalent_correlation(pd[rows], cohort.weights[rows], basis.rho, years)
            group = replace(group, rho=rho)
        elif bands:
            variance = bands.variance(in_band[codes == at], cohort.weights[codes == at])
            worth = (group.pd * group.weight) ** 2 / variance if variance else 0.0
            group = replace(group, reference_events=worth)
        groups.append(group)
    return groups


def _effective_years(sample: Sample) -> float:
    """The number of equally large years that a sample's periods are worth."""
    while len(sample.parents) == 1:
        sample = sample.parents[0]
    rows: Counter[int] = Counter()
    for part in sample.parents:
        if part.period and sample.period:
            rows[int(months_between(part.period, sample.period) / 12 + 1e-6)] += part.n
    return sum(rows.values()) ** 2 / sum(n * n for n in rows.values()) if rows else 1.0


@cached
def whole(sample: Sample, basis: Basis) -> Group:
    """A tested sample as one group, named by its period."""
    return _counted(sample, basis, np.zeros(sample.n, np.intp), [sample.label])[0]


@cached
def by_slice(sample: Sample, basis: Basis, slices: list[Slice]) -> list[Group]:
    """A group for each of the `slices` of one column."""
    if not slices:
        return []
    return _counted(sample, basis, codes_of(slices, sample), [part.name for part in slices])


@cached
def by_band(sample: Sample, basis: Basis, min_cell: int) -> list[Group]:
    """Tenths of the sample by score, safest first. Equal scores stay together."""
    return _counted(sample, basis, *_score_bands(sample, min_cell))


@cached
def by_own_bands(
    sample: Sample,
    basis: Basis,
    bins: int | tuple[float, ...],
    grades: tuple[str, ...],
    min_cell: int,
) -> list[Group]:
    """So many bands of the score, or those between these edges, safest first.

    An edge is left out if a few customers lie between it and the next, be that one of the standard
    chapter's: their events would follow by subtraction.
    """
    score = sample.score
    if isinstance(bins, int):
        bins = tuple(fit_bins(score, n_bins=bins, sample_weight=sample.weight).edges)  # type: ignore[arg-type]
    edges = np.array(bins)
    every = np.union1d(edges, standard_edges(sample, grades, min_cell))
    sizes = sample.design.customers(every.searchsorted(score), every.size + 1)
    filled = np.flatnonzero(sizes)
    # The nearest cells with customers, below and above each edge.
    above = filled.searchsorted(every.searchsorted(edges), "right")
    is_small = np.concatenate([[True], are_small(sizes[filled], min_cell), [True]])
    edges = edges[~is_small[above] & ~is_small[above + 1]]
    groups = _counted(sample, basis, edges.searchsorted(score), edge_labels(edges, False))
    return groups[::-1] if sample.higher_is_safer else groups


def standard_edges(sample: Sample, grades: tuple[str, ...], min_cell: int) -> Floats:
    """The highest score in each of the grades, or score bands, that the chapter shows."""
    codes = _score_bands(sample, min_cell)[0]
    if grades:
        codes = codes_of(by_grade(sample, grades, min_cell), sample)
    return np.array([sample.score[codes == code].max() for code in np.unique(codes)])


@cached
def by_run(sample: Sample, basis: Basis, slices: list[Slice] | None, min_cell: int) -> list[Group]:
    """The safest, middle and riskiest third of the grades in `slices`, or of the score bands."""
    if slices:
        codes, names = codes_of(slices, sample), [part.name for part in slices]
        ordered = [at for at, part in enumerate(slices) if part.is_grade]
    else:
        codes, names = _score_bands(sample, min_cell)
        ordered = np.flatnonzero(np.bincount(codes, sample.weight)).tolist()
    runs = [run.tolist() for run in np.array_split(np.array(ordered, int), 3) if run.size > 1]
    run_of = np.full(len(names), len(runs))
    for at, run in enumerate(runs):
        run_of[run] = at
    titles = [f"{names[run[0]]} to {names[run[-1]]}" for run in runs]
    return [g for g in _counted(sample, basis, run_of[codes], [*titles, ""]) if g.name]


def _joined(codes: Integers, sample: Sample, min_cell: int) -> Integers:
    """The codes of ordered bands, after each small one has joined a neighbour."""
    first_of_run = np.arange(codes.max() + 1)
    for run in neighbours(codes, sample.design, min_cell):
        first_of_run[run] = run[0]
    return first_of_run[codes]


def _score_bands(sample: Sample, min_cell: int) -> tuple[Integers, list[str]]:
    rows = min_cell if sample.design.frequencies is None else 1
    bins = fit_bins(sample.risk, min_cell=rows, sample_weight=sample.weight)
    codes = _joined(bins.assign(sample.risk), sample, min_cell)
    filled = np.bincount(codes, sample.weight, len(bins.labels)) > 0
    names = [f"Band {k}" if has else "" for k, has in zip(np.cumsum(filled), filled, strict=True)]
    return codes, names


@cached
def by_exposure(sample: Sample, basis: Basis, min_cell: int) -> list[Group]:
    """Bands that hold about equal parts of the exposure, largest loans first, and the larger half.

    A band with under `min_cell` customers joins a neighbour. Empty if all amounts are the same.
    """
    amounts = sample[roles.EXPOSURE].fill_null(-1).to_numpy()
    values, ranks = np.unique(-amounts, return_inverse=True)
    held = np.bincount(ranks, np.maximum(amounts, 0) * sample.design.row_weights(sample.n))
    if not held.any():
        return []
    codes = np.minimum(EXPOSURE_BANDS * (held.cumsum() - held) // held.sum(), EXPOSURE_BANDS - 1)
    codes = np.where(values > 0, EXPOSURE_BANDS, codes).astype(np.intp)[ranks]
    codes = _joined(codes, sample, min_cell)
    filled = np.unique(codes[codes < EXPOSURE_BANDS])
    if filled.size < 2:
        return []
    names = [""] * EXPOSURE_BANDS + [MISSING]
    for number, band in enumerate(filled.tolist(), 1):
        names[band] = {1: "Largest", filled.size: "Smallest"}.get(number, f"Band {number}")
    groups = _counted(sample, basis, codes, names)
    if filled.size > 2:
        is_larger = (codes <= filled[1]).astype(np.intp)
        groups += _counted(sample, basis, is_larger, ["", "Largest and band 2"])[1:]
    return groups
