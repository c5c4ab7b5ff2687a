from datetime import date
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from polars import col
from scipy.special import expit, logit

from benchmarks.causes import marks, plant
from reportlib import open_portfolio
from reportlib.errors import ReportlibError
from reportlib.results import Figure, Finding, Table, to_bundle
from reportlib.sections import diagnosis, ranking
from reportlib.sections.deferring import DeferredCharts
from reportlib.sections.diagnosis import why

ROW = pl.int_range(pl.len())


@pytest.fixture
def portfolio(make_settings):
    return lambda frame, **settings: open_portfolio(str(make_settings(frame, **settings)))


@pytest.fixture
def explain(portfolio):
    def run(frame, full=False, **settings):
        with DeferredCharts().collecting():
            return diagnosis.explain(portfolio(frame, **settings), full=full)

    return run


@pytest.fixture(scope="module")
def too_low():
    """All odds have risen by 80%."""
    book = plant("level", 0)
    sizes = np.random.default_rng(0).lognormal(9, 0.5, book.frame.height).round()
    region = pl.Series(["north", "south", "west"]).gather(np.arange(book.frame.height) % 3)
    return book.frame.with_columns(exposure=sizes, region=region), book.settings


def values(section, metric):
    return {(m.segment or m.subject): m.value for m in section.measures if m.metric == metric}


def words(section):
    tables = [b for b in (*section.blocks, *section.details) if isinstance(b, Table)]
    cells = [str(cell) for table in tables for row in table.rows for cell in row]
    return " ".join([*(getattr(block, "text", "") for block in section.shown), *cells])


@pytest.mark.parametrize("fault", ["reverses", "constant", "level", "slope", "mix", "segment"])
def test_each_fault_gets_its_remedy(explain, fault):
    book = plant(fault, 1, events=1000)
    right = marks(book, explain(book.frame, full=True, **book.settings))
    assert right["Remedy"]
    assert right["Segment" if fault == "segment" else "Main cause"]


def test_a_feature_keeps_its_spelling_at_the_start_of_a_sentence(explain):
    book = plant("reverses", 1, events=1000)
    section = explain(book.frame, full=True, **book.settings)
    assert section.findings[0].text.split()[0] in book.settings["features"]


@pytest.mark.parametrize(("whole", "explained"), [("amber", ("calibration",)), ("green", ())])
def test_a_level_explains_no_fault_of_a_part_unless_the_whole_has_one(whole, explained):
    found = SimpleNamespace(causes=[SimpleNamespace(kind="level")])
    calibrated = [Finding("Portfolio", whole, ""), Finding("Spread", "amber", "")]
    assert why.chapters(found, [], [], calibrated) == explained


def test_a_sound_model_has_no_chapter(explain):
    book = plant("none", 0)
    found = explain(book.frame, **book.settings)
    assert not (found.shown or found.measures or found.untested)
    assert "Diagnosis: not run. Neither ranking" in to_bundle(found)["text/html"]


@pytest.mark.parametrize(("column", "causes"), [("x0", {"x0": 1}), ("unused", {})])
def test_an_empty_feed_is_diagnosed_under_a_green_only_if_it_harms(explain, column, causes):
    book = plant("none", 0, events=3000)
    is_lost = (pl.len() // 2 <= ROW) & (ROW % 5 < 2)
    part = 0.45 * col("x0") * is_lost * (column == "x0")  # which the score then lacks
    frame = book.frame.with_columns(
        unused=col("x0").reverse(), pd=1 / (1 + (1 / col("pd") - 1) * part.exp())
    ).with_columns(pl.when(~is_lost).then(column))
    found = explain(frame, **book.settings | {"features": ["x0", "x1", "x2", "unused"]})
    assert values(found, "cause") == causes


def test_the_charts_are_drawn(portfolio, too_low):
    found = diagnosis.explain(portfolio(too_low[0], **too_low[1]))
    waterfall, groups = (block for block in found.blocks if isinstance(block, Figure))
    assert ">Level<" in waterfall.svg and ">Riskiest<" in groups.svg
    assert waterfall.narrow and groups.narrow


@pytest.mark.parametrize("lgd", [0.4, "lgd"])
def test_the_loss_gap_is_that_of_the_window(explain, too_low, lgd):
    frame, settings = too_low
    frame = frame.with_columns(lgd=0.2 + ROW % 5 / 10 if lgd == "lgd" else lgd)
    found = explain(frame, **settings, exposure="exposure", lgd=lgd, segments=["region"])
    window = frame.tail(frame.height // 2)
    gap = (col("exposure") * col("lgd") * (col("y") - col("pd"))).sum()
    by_region = {f"region={name}": x for name, x in window.group_by("region").agg(gap).rows()}
    expected = {"": window.select(gap).item(), **by_region}
    assert values(found, "expected_loss_gap") == pytest.approx(expected)


@pytest.mark.parametrize("settings", [{}, {"exposure": "exposure", "lgd": "empty"}])
def test_without_an_lgd_the_cost_is_in_events(explain, too_low, settings):
    found = explain(too_low[0].with_columns(empty=pl.lit(None, float)), **too_low[1] | settings)
    window = too_low[0].tail(too_low[0].height // 2)
    assert values(found, "excess_events") == pytest.approx({"": (window["y"] - window["pd"]).sum()})
    assert not values(found, "expected_loss_gap")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lgd": 0.45}, "exposure is missing"),
        ({"lgd": 45, "exposure": "exposure"}, "must be a share"),
        ({"lgd": "exposure", "exposure": "exposure"}, "holds no LGD"),
    ],
)
def test_a_wrong_lgd_is_refused(explain, too_low, settings, message):
    with pytest.raises(ReportlibError, match=message):
        explain(too_low[0], **too_low[1] | settings)


def test_the_printed_formula_gives_the_recalibrated_rate(explain, too_low):
    frame, settings = too_low
    found = {m.metric: m for m in explain(frame, **settings).measures}
    intercept, slope = (found[f"recalibration_{name}"] for name in ("intercept", "slope"))
    first_later = found["recalibrated_rate"].period[:7]
    assert slope.period[-7:] < first_later
    later = frame.filter(col("month").dt.strftime("%Y-%m") >= first_later)
    new = expit(intercept.value + slope.value * logit(later["pd"].to_numpy()))
    assert found["recalibrated_rate"].value == pytest.approx(new.mean())


def test_a_fall_by_mix_alone_is_at_most_amber(portfolio):
    book = plant("none", 0, events=3000)
    is_kept = (pl.len() // 2 > ROW) | (col("pd") < col("pd").quantile(0.7))
    with DeferredCharts().collecting():
        found = ranking.by_period(portfolio(book.frame.filter(is_kept), **book.settings))
    assert found.findings[0].status == "amber"


def test_a_weak_segment_is_never_smaller_than_the_privacy_rule(explain):
    book = plant("none", 0)
    is_odd = (pl.len() // 2 <= ROW) & (ROW % 100 == 0)
    frame = book.frame.with_columns(
        broker=pl.when(is_odd).then(pl.lit("Acme")).otherwise(pl.lit("Direct")),
        y=pl.when(is_odd).then(1).otherwise("y"),
    )
    settings = book.settings | {"features": ["broker"], "full": True}
    assert "broker = Acme" in values(explain(frame, **settings), "weak_segment")
    hidden = explain(frame, **settings, policy={"min_cell": 200})
    assert "Acme" not in words(hidden) and not values(hidden, "weak_segment")


def test_missing_outcomes_point_to_the_data(explain):
    book = plant("none", 0, events=1000)
    frame = book.frame.with_columns(y=col("y") * (pl.len() * 0.7 > ROW))
    found = explain(frame, **book.settings | {"outcome_months": 0})
    assert values(found, "remedy") == {"fix_data": 1}


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({}, {"features": []}),
        ({"pd": 600 - 30 * (col("pd") / (1 - col("pd"))).log()}, {"score_kind": "higher_is_safer"}),
        ({"w": 1 + ROW % 3}, {"weight": "w"}),
        ({"w": 1 + ROW % 3}, {"weight": "w", "weight_kind": "frequency"}),
        ({"id": ROW % 9000}, {"id": "id"}),
        ({"pd": col("pd").round(2)}, {}),
        ({"pd": pl.when(ROW % 9 > 0).then("pd"), "x0": pl.lit(None, float), "x1": 1}, {}),
        (
            {"x0": col("month").dt.month(), "x1": col("x1") > 0, "x2": pl.format("a{}", ROW % 99)},
            {},
        ),
        ({}, {"philosophy": "through_the_cycle"}),
    ],
)
def test_any_kind_of_book_gets_the_same_cause(explain, too_low, columns, settings):
    found = explain(too_low[0].with_columns(**columns), full=True, **too_low[1] | settings)
    shares = values(found, "cause")
    assert max(shares, key=shares.get) == "level"


def test_periods_too_small_to_show_are_diagnosed_with_the_rest(explain, too_low):
    frame, settings = too_low
    months = frame["month"].unique().sort()
    found = explain(frame.filter((col("month") != months[-3]) | (ROW % 500 == 0)), **settings)
    assert values(found, "remedy") == {"recalibrate": 1}


def test_a_book_with_no_dates_has_no_first_bad_period(explain, too_low):
    frame = too_low[0].with_columns(part=(pl.len() // 2 <= ROW).cast(int))
    settings = {"period": None, "reference": {"column": "part", "value": 0}}
    found = explain(frame, **settings)
    assert "level" in values(found, "cause") and not values(found, "change_point")


def test_too_few_events_say_so(explain):
    book = plant("level", 0, events=6)
    assert "No cause can be sought" in words(explain(book.frame, full=True, **book.settings))


def test_every_raised_finding_names_an_action(report, loans):
    frame = loans().with_columns(
        pd=pl.when(col("month") > date(2023, 3, 1)).then(col("pd").reverse() / 2).otherwise("pd")
    )
    found = report(frame, features=["x1", "x2"], segments=["region"])
    raised = [each for each in found.findings.values() if each.status in ("amber", "red")]
    assert len(raised) > 2 and all(each.action for each in raised)
    assert "ranking" in found.findings["Main cause"].explains


def amounts(fault, spread, seed=0):
    """Six years of LGDs, with a fault in the last two. `spread` takes some outside 0 to 1."""
    rng, year = np.random.default_rng(seed), np.repeat(np.arange(2018, 2024), 1500)
    cover, debt = rng.normal(size=(2, year.size))
    estimate = expit(-0.4 + 0.8 * cover + 0.5 * debt)
    faulty = {"level": np.minimum(1.25 * estimate, 0.99), "cover": expit(-0.4 + 0.5 * debt)}
    mean = np.where(year >= 2022, faulty.get(fault, estimate), estimate)
    y = rng.beta(2 * mean, 2 - 2 * mean) + rng.normal(0, spread, year.size)
    columns = {"cover": cover, "debt": debt, "ead": rng.lognormal(9, 0.5, year.size)}
    settings = {"kind": "lgd", "period": "year", "reference": {"until": 2020}, "exposure": "ead"}
    settings["features"] = ["cover", "debt"]
    return pl.DataFrame({"y": y, "pd": estimate, "year": year, **columns}), settings


@pytest.mark.parametrize("spread", [0, 0.3])
@pytest.mark.parametrize(("fault", "remedy"), [("level", "recalibrate"), ("cover", "redevelop")])
def test_an_lgd_is_diagnosed_like_a_pd(explain, fault, remedy, spread):
    frame, settings = amounts(fault, spread, seed=100)
    found = explain(frame, **settings)
    shares = values(found, "cause")
    assert (max(shares, key=shares.get), values(found, "remedy")) == (fault, {remedy: 1})
    assert [m.period for m in found.measures if m.metric == "change_point"] == ["2022"]
    gap = frame.filter(year=2023).select((col("ead") * (col("y") - col("pd"))).sum()).item()
    assert values(found, "amount_gap")[""] == pytest.approx(gap)
    assert "recalibrated_rate" in {m.metric for m in found.measures}
    assert "event" not in words(found) and "PD" not in words(found)


@pytest.mark.parametrize("spread", [0, 0.3])
def test_a_sound_lgd_has_no_cause(explain, spread):
    frame, settings = amounts("none", spread)
    found = explain(frame, full=True, **settings)
    assert not values(found, "cause") and not values(found, "weak_segment")
