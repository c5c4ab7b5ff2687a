"""The trials of the verdict: a book with a known truth, and the result that would be right."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmarks.books import GRADE_EDGES, GRADES, MONITORED, Book, master_scale, month_start, pd_at

PD, T, Y, LUCK, RISK = (pl.col(name) for name in ("pd", "t", "y", "luck", "risk"))
LAST, BAD = T == 11, MONITORED & (Y == 1)
GREEN, RED = ("green",), ("red",)
RAISED = ("amber", "red")
NOT_RAISED = ("green", "not_assessable")
NOT_RED = (*NOT_RAISED, "amber")
NOT_GREEN = (*RAISED, "not_assessable", "refused")


@dataclass(frozen=True)
class Trial:
    """In this `share` of runs, `overall` should be one of the `right` and a finding `says` so."""

    title: str
    book: Book
    right: tuple[str, ...]
    share: float = 0.95
    says: str = ""

    @property
    def is_sound(self) -> bool:
        return "green" in self.right


def times(factor: float, where: pl.Expr) -> pl.Expr:
    return pl.when(where).then(PD * factor).otherwise(PD)


def put(where: pl.Expr, **values: object) -> Callable[[pl.DataFrame], pl.DataFrame]:
    """Overwrite some columns in the rows `where`."""
    changes = {name: pl.when(where).then(value).otherwise(name) for name, value in values.items()}
    return lambda frame: frame.with_columns(**changes)


def drop(where: pl.Expr) -> Callable[[pl.DataFrame], pl.DataFrame]:
    return lambda frame: frame.remove(where)


def as_points(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pd=(600 - 40 * RISK).round())


def sampled(frame: pl.DataFrame) -> pl.DataFrame:
    """All events, and a fifth of the rest."""
    kept = frame.filter((Y == 1) | (LUCK < 0.2))
    return kept.with_columns(weight=pl.when(Y == 1).then(1).otherwise(5))


def half_in_lower_case(frame: pl.DataFrame) -> pl.DataFrame:
    named = frame.with_columns(id=pl.format("C{}", "id"))
    lower = pl.col("id").str.to_lowercase()
    return named.with_columns(key=pl.when(MONITORED & (LUCK < 0.5)).then(lower).otherwise("id"))


def half_padded(frame: pl.DataFrame) -> pl.DataFrame:
    named = frame.with_columns(id=pl.format("C{}", "id"))
    padded = pl.format("{}/1", "id")
    return named.with_columns(key=pl.when(MONITORED & (LUCK < 0.5)).then(padded).otherwise("id"))


def with_every_role(frame: pl.DataFrame) -> pl.DataFrame:
    """Dates of events, a few sound overrides, and decisions that decline the worst grade."""
    rng = np.random.default_rng(int(frame["luck"][0] * 2**32))
    timing, moved, against, sex = (pl.Series(draw) for draw in rng.random((4, frame.height)))
    approved = (pl.col("grade") != GRADES[-1]) ^ (against < 0.03)
    has_event = approved & (Y.fill_null((LUCK < PD).cast(pl.Int8)) == 1)
    blurred = frame["risk"].to_numpy() + rng.normal(size=frame.height) * (moved < 0.05).to_numpy()
    return frame.with_columns(
        approved=approved,
        y=pl.when(approved).then(Y),
        defaulted=pl.when(has_event).then(pl.col("month") + pl.duration(days=1 + 363 * timing)),
        model_grade=pl.Series(GRADES)[np.searchsorted(GRADE_EDGES, blurred)],
        sex=sex < 0.5,
    )


def rows_for(events: int) -> int:
    """The rows in a month that give so many events a year."""
    return round(events / 12 / 0.03)


POINTS = {"score_kind": "higher_is_safer"}
CYCLE = {"philosophy": "through_the_cycle"}
JOINED = {"outcomes": {"data": "events.parquet", "key": ["id"], "unmatched": "no_event"}}
BY_YEAR = {"id": None, "frequency": "year", "reference": {"until": str(month_start(0).year)}}
NO_WINDOW = {"outcome_months": 0, "outcomes_as_of": None}
SEASON = 1 + 0.25 * (2 * np.pi * (T - 11) / 12).cos()
EVERY_CHAPTER = {
    "event_date": "defaulted",
    "lgd": 0.45,
    "asset_class": "other_retail",
    "grades": None,
    "master_scale": master_scale(Book()),
    "grade_before_override": "model_grade",
    "decision": "approved",
    "cutoff": float(pd_at(Book(), GRADE_EDGES[-1])),
    "protected": {"sex": "true"},
}
SIZES = (30, 100, 300, 1000, 3000)

AT_THE_LIMIT = {
    f"rate_{n}": Trial(
        f"Defaults 1.5× PD, {n:,} events a year", Book(rows_for(n / 1.5), truth=1.5 * PD), NOT_GREEN
    )
    for n in SIZES
} | {
    f"gini_{n}": Trial(
        f"Gini down 20%, {n:,} events a year", Book(rows_for(n), fall=0.2), NOT_GREEN
    )
    for n in SIZES
}

FAULTY = {
    "rate": Trial("Defaults 1.6× PD, 600 rows a month", Book(600, truth=1.6 * PD), RAISED),
    "gini": Trial("Gini down 35%, 700 rows a month", Book(700, fall=0.35), RAISED),
    "thin": Trial("Defaults 3× PD, 100 rows a month", Book(100, truth=3 * PD), RED),
    "half_loaded": Trial(
        "Defaults 2× PD, and the last month half loaded",
        Book(truth=2 * PD, spoil=drop(LAST & (LUCK < 0.5))),
        RED,
        says="Check that all were loaded",
    ),
    "useless": Trial("Gini 0.055, in the reference too", Book(gini=0.055), RED, says="too poorly"),
    "noise": Trial("Reference Gini 0.22, then noise", Book(gini=0.22, fall=1.0), RED),
    "points": Trial(
        "A points score; defaults triple", Book(truth=3 * PD, spoil=as_points, settings=POINTS), RED
    ),
    "rescored": Trial(
        "Defaulters scored again after the event: Gini 0.97",
        Book(spoil=put(BAD & (LUCK < 0.93), pd=0.4 + PD / 2)),
        RAISED,
        says="before the outcomes",
    ),
    "in_default": Trial(
        "Gini halved; 4% of rows were in default already",
        Book(fall=0.5, spoil=put(LUCK < 0.04, pd=1.0, y=1)),
        RED,
    ),
    "largest": Trial(
        "The largest 3% of loans, 55% of exposure, at 3× PD",
        Book(2000, truth=times(3, pl.col("x5") > 1.881)),
        RED,
        says="of the exposure",
    ),
    "segment": Trial(
        "A 6% segment at 3× PD, with 200 events",
        Book(3100, truth=times(3, pl.col("channel") == "broker")),
        RED,
    ),
    "safest": Trial(
        "The three safest grades at 3× PD", Book(truth=times(3, pl.col("grade") <= "C")), RED
    ),
    "open": Trial(
        "Defaults 2× PD; no outcome window; open loans coded 0",
        Book(truth=2 * PD, spoil=put(LUCK < (T + 1) / 13, y=0), settings=NO_WINDOW),
        RAISED,
        says="look unfinished",
    ),
    "no_outcomes": Trial(
        "No outcome for 30 months", Book(waiting=30, settings=NO_WINDOW), ("amber",), says="stale"
    ),
    "old_cut_off": Trial(
        "The outcomes' cut-off 18 months behind the rows",
        Book(waiting=30),
        ("amber",),
        says="stale",
    ),
    "future": Trial(
        "A cut-off in the future", Book(settings={"outcomes_as_of": month_start(999)}), ("refused",)
    ),
    "lower_case": Trial(
        "Defaults 2× PD; half the keys of the default list in lower case",
        Book(truth=2 * PD, spoil=half_in_lower_case, settings=JOINED),
        NOT_GREEN,
    ),
    "last_month": Trial(
        "Only the last month is bad: 2× PD, 100 events",
        Book(1667, truth=times(2, LAST)),
        RAISED,
        0.9,
    ),
    "cycle_gini": Trial(
        "A through-the-cycle PD; Gini down 35%",
        Book(1667, mature=24, fall=0.35, correlation=0.12, settings=CYCLE),
        RAISED,
    ),
    "cycle_low": Trial(
        "A through-the-cycle PD at a third of the truth",
        Book(1667, 0.01, mature=60, truth=3 * PD, correlation=0.12, settings=CYCLE),
        RAISED,
        0.8,
    ),
}

# Further ways in which a bad model might pass. In each, any result but green is right.
HIDDEN = {
    name: Trial(title, book, NOT_GREEN)
    for name, (title, book) in {
        "long_window": (
            "A thin book, sound for five years, then 2× PD for one",
            Book(100, reference=60, mature=72, truth=times(2, T >= 60)),
        ),
        "last_quarter": ("Only the last three months at 2× PD", Book(truth=times(2, T >= 9))),
        "last_ranking": (
            "The last three months rank at random",
            Book(2000, fall=(T >= 9).cast(float)),
        ),
        "cancelling": (
            "Six months at 0.4× PD, then six at 1.6×",
            Book(truth=PD * pl.when(T < 6).then(0.4).otherwise(1.6)),
        ),
        "part_leak": (
            "Gini halved, and hidden by scoring 40% of defaulters again",
            Book(fall=0.5, spoil=put(BAD & (LUCK < 0.4), pd=0.5 + PD / 2)),
        ),
        "rescored_to_1": (
            "Defaults 2× PD, and half the defaulters scored again at PD 1",
            Book(truth=2 * PD, spoil=put(BAD & (LUCK < 0.5), pd=1.0)),
        ),
        "lost_months": (
            "Defaults 1.5× PD, and four months' events coded 0",
            Book(truth=1.5 * PD, spoil=put(T.is_between(3, 6), y=0)),
        ),
        "unscored": (
            "Defaults 2× PD; half the defaulters lose their score, except in the last month",
            Book(truth=2 * PD, spoil=put(T.is_between(0, 10) & (Y == 1) & (LUCK < 0.5), pd=None)),
        ),
        "no_outcome": (
            "Defaults 1.5× PD, 1% events; a third of them have an empty outcome",
            Book(3000, 0.01, truth=1.5 * PD, spoil=put(BAD & (LUCK < 0.33), y=None)),
        ),
        "padded_keys": (
            "Defaults 2× PD; half the keys of the default list have a suffix",
            Book(truth=2 * PD, spoil=half_padded, settings=JOINED),
        ),
        "missing_months": (
            "Three bad months are missing from the file",
            Book(spoil=drop(T.is_between(6, 8))),
        ),
        "repeated": (
            "Defaults 1.5× PD, 30 events, and every row loaded ten times, with no id",
            Book(
                56, truth=1.5 * PD, spoil=lambda rows: pl.concat([rows] * 10), settings={"id": None}
            ),
        ),
        "heavy_weights": (
            "Defaults 1.5× PD, 30 events, each row with a weight of 1,000",
            Book(
                56,
                truth=1.5 * PD,
                spoil=lambda rows: rows.with_columns(weight=1000),
                settings={"weight": "weight"},
            ),
        ),
        "unnamed": (
            "Defaults 1.5× PD in snapshots of 1,000 customers, with no id",
            Book(snapshots=True, spoil=put(pl.lit(True), pd=PD / 1.5), settings={"id": None}),
        ),
        "poor_reference": (
            "Gini 0.45 in the reference too, and 0.6 at approval",
            Book(gini=0.45, settings={"initial_auc": 0.8}),
        ),
        "flat_pds": (
            "The right order and mean, but PDs squeezed half way to that mean",
            Book(spoil=put(pl.lit(True), pd=(PD + 0.03) / 2)),
        ),
    }.items()
}  # fmt: skip

SOUND = {
    "sound": Trial("Sound, 500 events, new customers", Book(rows_for(500)), GREEN, 0.92),
    "every_chapter": Trial(
        "Sound, 500 events, with the chapters for scorecards, IRB and early outcomes too",
        Book(rows_for(500 / 0.78), waiting=12, spoil=with_every_role, settings=EVERY_CHAPTER),
        GREEN,
        0.92,
    ),
    "snapshots": Trial(
        "Sound, 500 defaulters, monthly snapshots with id", Book(8700, snapshots=True), GREEN, 0.92
    ),
    "weights": Trial(
        "Sound, 500 events, and a fifth of the other rows with weights",
        Book(rows_for(500), spoil=sampled, settings={"weight": "weight"}),
        GREEN,
        0.92,
    ),
    "sound_points": Trial(
        "Sound, 500 events, a points score",
        Book(rows_for(500), spoil=as_points, settings=POINTS),
        GREEN,
        0.92,
    ),
    **{
        f"sound_{n}": Trial(f"Sound, {n:,} events a year", Book(rows_for(n)), NOT_RAISED, 0.88)
        for n in (10, *SIZES)
    },
    "cycle": Trial(
        "Sound through the cycle, correlation 0.12, five years of 20,000 rows",
        Book(1667, mature=60, correlation=0.12, settings=CYCLE),
        NOT_RAISED,
        0.85,
    ),
    "by_year": Trial(
        "Sound snapshots grouped by year, with no id",
        Book(3000, snapshots=True, settings=BY_YEAR),
        NOT_RED,
        says="id is not set",
    ),
    "events_first": Trial(
        "Sound; in the newest month only the events are filled",
        Book(rows_for(500), mature=13, spoil=put((T == 12) & (Y == 0), y=None)),
        NOT_RAISED,
        0.88,
        says="is not judged",
    ),
    "season": Trial(
        "Sound, with a season of ±25%, at its peak", Book(3000, truth=PD * SEASON), GREEN, 0.92
    ),
    "cut_off": Trial(
        "Exact PDs; a new cut-off removes the riskiest 7%",
        Book(3000, spoil=drop(MONITORED & (RISK > 1.476))),
        NOT_RED,
        says="new mix of scores",
    ),
}

TRIALS = AT_THE_LIMIT | FAULTY | HIDDEN | SOUND
