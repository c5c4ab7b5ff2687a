from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.text import Text

from reportlib.charts import drift, features
from reportlib.charts.svg import to_svg

STRANGE = ["$5m to *about* $7m", "<script>", "{{ x }}", "_hidden", "Zażółć β ≥ Ж", "=1+1"]
LONG = "months_since_the_most_recent_delinquency_on_any_revolving_a"


def texts(figure):
    return [node.text for node in ElementTree.fromstring(to_svg(figure)).findall(".//{*}text")]


def assert_legible(figure):
    """No text leaves the figure or covers another."""
    shown = set(texts(figure))
    FigureCanvasAgg(figure).draw()
    labels = [t for t in figure.findobj(Text) if t.get_visible() and t.get_text() in shown]
    hidden = {
        tick.label1
        for axes in figure.axes
        for axis in (axes.xaxis, axes.yaxis)
        for tick in axis.majorTicks
        if not min(axis.get_view_interval()) <= tick.get_loc() <= max(axis.get_view_interval())
    }
    boxes = [t.get_window_extent().padded(-1, -2.5) for t in labels if t not in hidden]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_shades_darken_in_greyscale():
    greys = [
        1 - alpha + alpha * np.dot(to_rgb(colour), [0.299, 0.587, 0.114])
        for _, colour, alpha in drift.SHADES.values()
    ]
    assert (np.diff(greys) < -0.1).all()


@pytest.mark.parametrize(("n_features", "n_periods"), [(1, 1), (25, 12), (50, 120)])
def test_the_heat_map_names_every_feature_legibly(n_features, n_periods):
    names = [LONG, *STRANGE, *(f"feature {i}" for i in range(50))][:n_features]
    periods = [f"{2015 + i // 12}-{i % 12 + 1:02d}" for i in range(n_periods)]
    shades = np.random.default_rng(0).choice([*drift.SHADES, "other"], (n_features, n_periods))
    figure = drift.heat_map(names, periods, shades.tolist(), ["12.345"] * n_features)
    assert {*names, periods[-1]} <= set(texts(figure))
    assert_legible(figure)
    assert figure.get_figheight() < 9


def test_the_heat_map_puts_each_shade_in_its_cells():
    shades = [["green", "red", "red"], ["amber", "green", "amber"]]
    (axes,) = drift.heat_map(["a", "b"], ["1", "2", "3"], shades, ["", ""]).axes
    paths = {patch.get_label(): patch.get_path() for patch in axes.patches}
    for row, column in np.ndindex(2, 3):
        inside = [label for label, path in paths.items() if path.contains_point((column, row))]
        assert inside == [drift.SHADES[shades[row][column]][0]]


@pytest.mark.parametrize("n_panels", [1, 2])
def test_labels_of_bins_stay_text_and_fit(n_panels):
    labels, shares = [*STRANGE, LONG], [0.1] * 7
    for figure in (
        drift.distributions([(LONG, "PSI 10.123", labels, shares, shares)] * n_panels, "2024-01"),
        features.event_rates([(LONG, labels, [shares, [None] * 7])] * n_panels, ["Reference", "7"]),
    ):
        assert set(STRANGE) <= set(texts(figure))
        assert_legible(figure)


def test_bars_are_as_long_as_the_shares():
    (axes,) = drift.distributions([("x", "", ["a", "b"], [0.3, 0.7], [0.9, 0.1])], "now").axes
    lengths = {p.get_label(): p.get_path().vertices[1::5, 0].tolist() for p in axes.patches}
    assert lengths == {"Reference": [0.3, 0.7], "now": [0.9, 0.1]}


def test_lines_leave_out_what_is_not_assessable_and_mark_alarms():
    points = [(0.05, "green"), (3.0, "not_assessable"), (0.3, "red")]
    figure = drift.psi_by_period(list("abc"), [1, 2, 4], {"Score": points}, (0.1, 0.25))
    lines = {line.get_label(): line.get_xydata() for line in figure.axes[0].lines}
    np.testing.assert_equal(lines["PSI of the score"], [[1, 0.05], [2, np.nan], [4, 0.3]])
    assert lines["Red period"].tolist() == [[4, 0.3]]
    assert_legible(figure)
    assert_legible(drift.joint_by_period(list("abc"), [1, 2, 4], points, (0.6, 0.7), points, 0.1))
