from datetime import date

import polars as pl
import pytest

from reportlib.metrics.stability import AUCStability
from reportlib.sections.ranking import auc_trend


def figures(section):
    return {m.metric: m for m in section.measures}


def test_the_chapter_equals_the_library_across_a_gap(loans, make_portfolio):
    frame = loans().filter(pl.col("month") != date(2023, 6, 1))
    section, rows = auc_trend(make_portfolio(frame)), frame[3000:]
    fit = AUCStability().fit(rows["y"], rows["pd"], rows["month"])
    score, slope = figures(section)["stability_score"], figures(section)["auc_slope"]
    assert (score.value, score.lower, score.upper) == pytest.approx(
        (fit.stability_score_, *fit.stability_score_ci_)
    )
    assert (score.status, slope.status) == (None, "green")
    assert slope.value == pytest.approx(fit.slope_)


def test_a_steady_decline_is_a_warning(loans, make_portfolio):
    blur = pl.col("noise") * (pl.col("month").dt.month() - 3).clip(0) / 3
    frame = loans(4000).with_columns(pd=1 / (1 + (-pl.col("x1") - blur).exp()))
    section = auc_trend(make_portfolio(frame))
    (finding,) = section.findings
    assert (finding.status, figures(section)["auc_slope"].status) == ("amber", "red")
    assert "falls from" in finding.text


@pytest.mark.parametrize(("period", "has_score"), [("2023-04", False), ("2023-05", True)])
def test_too_few_periods_are_not_assessable(loans, make_portfolio, period, has_score):
    section = auc_trend(make_portfolio(loans(), period))
    assert figures(section)["auc_slope"].status == section.findings[0].status == "not_assessable"
    assert (figures(section)["stability_score"].value is not None) == has_score
