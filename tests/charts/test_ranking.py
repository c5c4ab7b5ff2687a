from reportlib.charts.ranking import gini_intervals, gini_over_time, roc_and_cap


def drawn(axes):
    return {line.get_label(): line.get_xydata().tolist() for line in axes.lines}


def test_gini_over_time_keeps_calendar_gaps_and_marks_lights():
    figure = gini_over_time(
        ["a", "b", "c"],
        [0.5, None, 0.2],
        [(0.4, 0.6), None, (0.1, 0.3)],
        ["green", "not_assessable", "red"],
        [10, 1, 30],
        positions=[1, 2, 5],
        reference=0.5,
        limits=(0.45, 0.4),
    )
    lines = drawn(figure.axes[0])
    assert lines["Red"] == [[5, 0.2]]
    assert lines["Amber limit"][0][1] == 0.45
    assert "Not assessable" not in lines


def test_roc_and_cap_differ_in_their_x_axis():
    curve = {"events": [0, 0.8, 1], "non_events": [0, 0.3, 1], "population": [0, 0.4, 1]}
    roc, cap = roc_and_cap(["Now"], [curve]).axes
    assert (drawn(roc)["Now"][1], drawn(cap)["Now"][1]) == ([0.3, 0.8], [0.4, 0.8])


def test_a_gini_without_an_interval_is_not_drawn():
    figure = gini_intervals(["a", "b"], {"Now": [(0.9, None), (0.5, (0.4, 0.6))]})
    assert drawn(figure.axes[0]) == {"Now": [[0.5, 1]]}


def test_the_fullest_legend_stays_inside_the_figure():
    for statuses in (["red", "not_assessable"], ["amber", "red", "not_assessable"]):
        n = len(statuses)
        figure = gini_over_time(
            statuses,
            [0.2] * n,
            [None] * n,
            statuses,
            [9] * n,
            positions=range(n),
            reference=0.5,
            limits=(0.45, 0.4),
        )
        figure.draw_without_rendering()
        assert figure.legends[0].get_window_extent().x1 <= figure.bbox.x1
