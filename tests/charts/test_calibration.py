from reportlib.charts.calibration import calibration_plot, over_time
from reportlib.charts.svg import to_svg

SERIES = [0.01, 0.1], [0.0, 0.3], [(0.0, 0.02), (0.2, 0.4)], ["green", "red"]


def drawn(figure):
    return {line.get_label(): line.get_xydata().tolist() for line in figure.axes[0].lines}


def test_the_plot_marks_the_grade_that_fails():
    figure = calibration_plot(["$5m to $7m", "B"], *SERIES)
    assert drawn(figure)["Observed"] == [[0.01, 0.0]]
    assert drawn(figure)["Observed, red"] == [[0.1, 0.3]]
    assert ">$5m to $7m<" in to_svg(figure)


def test_gaps_in_time_stay_gaps():
    assert drawn(over_time(["2024-01", "2024-06"], [0, 5], *SERIES))["Predicted"] == [
        [0, 0.01],
        [5, 0.1],
    ]
