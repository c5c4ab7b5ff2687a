import numpy as np
import pytest

from reportlib.charts.periods import plot_metric_by_period
from reportlib.charts.svg import to_svg
from reportlib.errors import InputError


def test_lines_and_bars_have_an_axis_each():
    series = [[0.5, None, 0.4], np.array([0.3, 0.2, 0.1])]
    figure = plot_metric_by_period(
        [202412, 202501, 202502], series, [10, 20, 30], ["$5m to $7m", "_b"], "Gini", "Title"
    )
    lines, bars = figure.axes
    np.testing.assert_equal([x.get_ydata() for x in lines.lines], [[0.5, np.nan, 0.4], series[1]])
    assert [bar.get_height() for bar in bars.patches] == [10, 20, 30]
    svg = figure._repr_mimebundle_()["image/svg+xml"]
    assert all(f">{text}<" in svg for text in ("$5m to $7m", "_b", "Gini", "Title", "202412"))


@pytest.mark.parametrize("count", [0, 1, 120])
def test_any_number_of_periods_is_drawn(count):
    figure = plot_metric_by_period(range(count), [np.ones(count)], np.ones(count))
    assert len(figure.axes[1].patches) == count
    assert to_svg(figure).startswith("<svg")


@pytest.mark.parametrize(
    ("series", "labels", "message"),
    [
        ([[1]], None, r"series\[0\] has 1"),
        ([1, 2], None, "put its column in brackets"),
        ([[1, 2]], ["a", "b"], "labels"),
    ],
)
def test_bad_input(series, labels, message):
    with pytest.raises(InputError, match=message):
        plot_metric_by_period([1, 2], series, [5, 5], labels)
