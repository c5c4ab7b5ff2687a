import io
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib as mpl
import pytest

from reportlib.charts.canvas import canvas
from reportlib.charts.labels import label_periods, legend
from reportlib.charts.style import themed
from reportlib.charts.svg import to_svg
from reportlib.results import from_bundle

LABELS = ["$5m to *about* $7m", r"$\nonsense$", "_score", "<b> 0.123456", "Łódź Жук ≥ β"]


@themed
def chart(labels=LABELS, periods=("a", "b")):
    figure, panels = canvas(columns=2)
    for axes in panels:
        for label in labels:
            axes.plot(range(len(periods)), label=label)
        label_periods(axes, periods)
        axes.set_title("Title", weight="bold")
    legend(figure)
    return figure


def texts(figure):
    return [text.text for text in ElementTree.fromstring(to_svg(figure)).iterfind(".//{*}text")]


def test_labels_are_printed_once_as_they_are(caplog):
    assert texts(chart())[-len(LABELS) - 1 :] == ["Title", *LABELS]
    assert not caplog.records


def test_the_users_settings_neither_change_nor_matter():
    plain = to_svg(chart())
    with mpl.rc_context({"font.size": 30, "axes.facecolor": "black", "text.usetex": True}):
        before = dict(mpl.rcParams.copy().find_all("^(?!backend)"))
        assert to_svg(chart()) == plain
        assert dict(mpl.rcParams.copy().find_all("^(?!backend)")) == before


def test_a_chart_can_be_saved_by_its_user():
    buffer = io.BytesIO()
    chart().savefig(buffer, format="png")
    assert buffer.getvalue()[:4] == b"\x89PNG"


def test_a_chart_shows_itself_in_a_notebook():
    figure = chart()
    assert from_bundle(figure._repr_mimebundle_()).svg == to_svg(figure)


@pytest.mark.parametrize("count", [1, 7, 24, 120])
def test_period_labels_do_not_touch_and_end_with_the_last(count):
    periods = [f"2024-W{n:03}" for n in range(count)]
    figure = chart(["a"], periods)
    figure.draw_without_rendering()
    ticks = figure.axes[0].get_xticklabels()
    boxes = [tick.get_window_extent() for tick in ticks]
    assert ticks[-1].get_text() == periods[-1]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_a_long_legend_makes_room_for_itself():
    figure = chart([f"A challenger with a long name, {n}" for n in range(8)])
    figure.draw_without_rendering()
    box = figure.legends[0].get_window_extent()
    assert box.x1 <= figure.bbox.x1 and box.y0 >= figure.axes[0].get_tightbbox().y1
