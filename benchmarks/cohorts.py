"""Simulated cohorts with dates of default and repayment, whose truth is known."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit

from benchmarks.books import level_for, month_start, strength_for
from reportlib.config import Model, ReportSettings, Setup
from reportlib.data.book import open_book
from reportlib.data.load import load_rows
from reportlib.data.portfolio import Portfolio
from reportlib.periods import add_months

COLUMNS = {"period": "granted", "event_date": "defaulted", "exit_date": "repaid"}


@dataclass(frozen=True)
class Cohorts:
    """Monthly cohorts, of which the first are the `reference`. Faults touch only the others.

    Attributes
    ----------
    rate, gini
        What the model expects over the window of `months`. Defaults peak half-way through it.
    factor, slope
        What multiplies the true PD, and the slope of its log-odds at an unchanged event rate.
    sooner
        The standard deviation of each cohort's pace of defaults, on the scale of logarithms.
    repaying
        The monthly chance that an average loan is repaid. Safer ones are repaid sooner.
    """

    rows: int = 5000
    reference: int = 4
    monitored: int = 1
    months: int = 12
    rate: float = 0.05
    gini: float = 0.55
    factor: float = 1
    slope: float = 1
    sooner: float = 0
    repaying: float = 0.01

    def cut_off(self, age: int) -> date:
        """The day on which the latest cohort is `age` months old."""
        return month_start(self.start_of(self.reference + self.monitored - 1) + age)

    def start_of(self, cohort: int) -> int:
        """A gap after the reference lets it mature, however young the other cohorts are."""
        return cohort + self.months * (cohort >= self.reference)


def draw(book: Cohorts, seed: int) -> pl.DataFrame:
    """The loans, with every date. `y` is the final outcome, and `pd_M` the PD at M months.

    `net_pd_M` is that PD if no loan were repaid.
    """
    rng, count = np.random.default_rng(seed), book.reference + book.monitored
    cohort = np.repeat(np.arange(count), book.rows)
    risk, strength = rng.normal(size=cohort.size), strength_for(book.rate, book.gini)
    net = expit(level_for(book.rate, strength) + strength * risk)
    flatter = book.slope * strength
    truth = np.where(
        cohort < book.reference, net, expit(level_for(book.rate, flatter) + flatter * risk)
    )
    steps = np.arange(book.months + 1) / book.months
    timing = (steps + 3 * steps**2 - 2 * steps**3) / 2
    pace = np.exp(rng.normal(0, book.sooner, count) * (np.arange(count) >= book.reference))
    own_timing = expit(logit(timing) + np.log(pace)[:, None])[cohort]
    factor = np.where(cohort < book.reference, 1, book.factor)
    leaving = np.minimum(book.repaying * np.exp(-0.3 * risk), 1)
    # A loan that would default in the month of its repayment defaults.
    default = (own_timing * (factor * truth)[:, None] < rng.random(cohort.size)[:, None]).sum(
        axis=1
    )
    repaid = rng.geometric(leaving) if book.repaying else np.full(cohort.size, book.months + 1)
    y = (default <= book.months) & (default <= repaid)
    start = np.array([book.start_of(each) for each in range(count)])[cohort]
    days = pl.Series([month_start(month) for month in range(start.max() + book.months + 2)])
    gross = np.cumsum(np.diff(timing) * (1 - leaving[:, None]) ** np.arange(book.months), axis=1)
    horizons = sorted({*range(12, book.months, 12), book.months})
    return pl.DataFrame(
        {
            "granted": days[start],
            "defaulted": days[start + default].set(pl.Series(~y), None),
            "repaid": days[start + np.minimum(repaid, book.months)].set(
                pl.Series(y | (repaid > book.months)), None
            ),
            "y": y,
            "pd": net * gross[:, -1],
            "grade": np.array(list("ABCDE"))[np.searchsorted([-0.8, 0, 0.6, 1.3], risk)],
            "is_reference": cohort < book.reference,
            **{f"pd_{month}": net * gross[:, month - 1] for month in horizons},
            **{f"net_pd_{month}": net * timing[month] for month in horizons},
        }
    )


def portfolio_of(loans: pl.DataFrame, as_of: date, **settings: object) -> Portfolio:
    """The latest period's portfolio."""
    until = str(add_months(loans.filter("is_reference")["granted"].max(), 1).replace(day=1))
    own = {
        "data": "-",
        "reference": {"until": until},
        "outcomes_as_of": as_of,
        "frequency": "month",
    }
    model = Model.model_validate(COLUMNS | own | settings)
    setup = Setup(name="book", model=model, report=ReportSettings(), path=Path("validation.toml"))
    return open_book(setup, load_rows(setup, loans)).portfolio()
