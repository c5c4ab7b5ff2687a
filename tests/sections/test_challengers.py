import polars as pl
import pytest

from reportlib.metrics.comparison import delong_test
from reportlib.metrics.stability import AUCStability
from reportlib.sections.ranking import challengers


def gap(section):
    return next(m for m in section.measures if m.key[:2] == ("challenger_auc_gap", "2023-09"))


def test_a_clearly_better_challenger_is_amber(loans, make_portfolio):
    frame = loans(8000).with_columns(pd="challenger", challenger="pd")
    section = challengers.against_challengers(make_portfolio(frame, challengers=["challenger"]))
    rows = frame[-8000:]
    expected = delong_test(rows["y"], rows["pd"], rows["challenger"])
    assert (gap(section).value, gap(section).p_value) == pytest.approx(
        (expected.gap, expected.p_value)
    )
    assert gap(section).value > 0
    assert section.findings[0].status == "amber"


@pytest.mark.parametrize("column", ["challenger", "pd"])
def test_a_worse_or_equal_challenger_is_green(loans, make_portfolio, column):
    frame = loans().with_columns(rival=column)
    section = challengers.against_challengers(make_portfolio(frame, challengers=["rival"]))
    assert gap(section).value <= 0
    assert section.findings[0].status == "green"


@pytest.mark.parametrize(("kept", "status"), [(500, "green"), (0, "not_assessable")])
def test_rows_without_a_challengers_score_are_counted_out(loans, make_portfolio, kept, status):
    frame = loans().with_columns(pl.when(pl.int_range(pl.len()) < 8000 + kept).then("challenger"))
    section = challengers.against_challengers(make_portfolio(frame, challengers=["challenger"]))
    assert (gap(section).n, gap(section).status) == (kept, status)
    assert f"no score for {1000 - kept:,} rows" in section.blocks[0].note


def test_stability_side_by_side(loans, make_portfolio):
    frame = loans()
    section = challengers.challengers_over_time(make_portfolio(frame, challengers=["challenger"]))
    rows = frame[3000:]
    fits = [AUCStability().fit(rows["y"], rows[s], rows["month"]) for s in ("pd", "challenger")]
    scores = [row[4] for row in section.blocks[1].rows]
    assert scores == pytest.approx([fit.stability_score_ for fit in fits])


def test_without_challengers_the_chapter_says_so(loans, make_portfolio):
    section = challengers.against_challengers(make_portfolio(loans()))
    assert section.not_run and not section.findings
