import numpy as np
import pytest

from reportlib.charts.stability import plot_auc_stability, plot_stability_comparison
from reportlib.errors import InputError
from reportlib.metrics.stability import AUCStability


def fitted(shift):
    y = np.arange(400) % 2
    score = np.random.default_rng(0).normal(size=400) + shift * y
    return AUCStability().fit(y, score, np.arange(400) // 100)


def test_the_plot_has_bars_mean_and_trend():
    fit = fitted(1)
    lines, bars = plot_auc_stability(fit).axes
    aucs, mean, trend = (line.get_ydata() for line in lines.lines)
    assert list(aucs) == fit.period_aucs_["auc"].to_list()
    assert mean[0] == fit.mean_auc_
    assert np.diff(trend) == pytest.approx(fit.slope_)
    assert [bar.get_height() for bar in bars.patches] == [100] * 4


def test_models_stand_side_by_side_on_one_scale():
    figure = plot_stability_comparison({name: fitted(i) for i, name in enumerate("abc")})
    panels = [axes for axes in figure.axes if axes.lines]
    assert [axes.get_title("left")[0] for axes in panels] == ["a", "b", "c"]
    assert len({axes.get_ylim() for axes in panels}) == 1


def test_an_unfitted_model_is_refused():
    with pytest.raises(InputError, match="Call its fit method"):
        plot_auc_stability(AUCStability())
