import numpy as np
import polars as pl
import pytest

from reportlib.cache import CACHE_VARIABLE
from reportlib.metrics.power import feature_power as library_power
from reportlib.metrics.psi import psi
from reportlib.sections.population import data_quality, feature_drift, feature_power


def test_a_declared_code_has_its_own_bin_in_every_figure(
    loans, make_portfolio, tmp_path, monkeypatch
):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    frame = loans(rows=2000, months=4)
    share = np.where(np.arange(frame.height) < 6000, 0.01, 0.1)
    is_code = np.random.default_rng(1).random(frame.height) < share
    frame = frame.with_columns(x=pl.when(pl.Series(is_code)).then(0).otherwise("x1"))
    before, after = frame[:6000], frame[6000:]
    found = []
    for special in ({}, {"x": [0]}):
        portfolio = make_portfolio(frame, features=["x"], special=special)
        measures = [*feature_drift(portfolio).measures, *feature_power(portfolio).measures]
        found.append({(m.metric, m.segment): m.value for m in measures if m.period == "2023-04"})
    plain, declared = ({metric: v for (metric, _), v in each.items()} for each in found)
    assert plain["psi"] < 0.1 < 0.2 < declared["psi"]
    assert declared["psi"] == pytest.approx(psi(before["x"], after["x"], special=[0]))
    assert declared["iv"] == library_power(after[["x"]], after["y"], special={"x": [0]})["iv"][0]
    assert found[1]["bin_event_rate", "x=Code 0"] == after.filter(x=0)["y"].mean()


def test_a_declared_code_is_not_out_of_range(loans, make_portfolio):
    frame = loans(rows=4, months=4).with_columns(x=pl.Series([-9999, -1, 400, 600] * 4))
    portfolio = make_portfolio(
        frame,
        features=["x"],
        ranges={"x": [300, 850]},
        special={"x": -9999},
        policy={"min_cell": 1},
    )
    counts = {
        m.period: m.value for m in data_quality(portfolio).measures if m.metric == "out_of_range"
    }
    assert counts == {"reference": 3, "2023-04": 1}
