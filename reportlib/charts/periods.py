"""A metric over time, above bars of the rows that it rests on."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure

from reportlib.charts.canvas import canvas, with_pyplot
from reportlib.charts.labels import label_periods, legend
from reportlib.charts.marks import add_count_bars, draw_line
from reportlib.charts.style import themed
from reportlib.errors import InputError
from reportlib.metrics.inputs import Column, Floats, as_series, as_weights, check_lengths


@with_pyplot
@themed
def plot_metric_by_period(
    periods: Column,
    series: Sequence[Column],
    counts: Column,
    labels: Sequence[str] | None = None,
    ylabel: str = "",
    title: str = "",
) -> Figure:
    """Draw metrics as lines on the left axis, and counts as bars on the right.

    Parameters
    ----------
    periods
        The periods, in the order in which to draw them.
    series
        One column of values for each line. An empty value leaves a gap.
    counts
        The rows in each period.
    labels
        A name for each line.

    Returns
    -------
    The figure, which a notebook cell or `plt.show()` shows.

    Examples
    --------
    >>> figure = plot_metric_by_period([1, 2], [[0.5, 0.4]], [900, 800], labels=["Gini"])
    >>> len(figure.axes)
    2
    """
    names = ["" if period is None else str(period) for period in as_series(periods, "periods")]
    if not isinstance(series, Iterable) or any(map(np.isscalar, series := list(series))):
        raise InputError(
            "series must be a list with a column of values for each line. For one line, put its "
            'column in brackets, as in [table["gini"]].'
        )
    lines = [_values(values, f"series[{index}]") for index, values in enumerate(series)]
    rows = as_weights(counts, "counts")
    check_lengths(periods=names, counts=rows, **{f"series[{i}]": v for i, v in enumerate(lines)})
    if labels is not None and (isinstance(labels, str) or len(labels) != len(lines)):
        raise InputError(f"labels must be a list with a name for each of the {len(lines)} series.")

    figure, (axes,) = canvas(3.0, right=0.85)
    places = np.arange(len(names))
    for index, values in enumerate(lines):
        default = f"Series {index + 1}" if len(lines) > 1 else ylabel or "Metric"
        draw_line(axes, places, values, index, default if labels is None else str(labels[index]))
    axes.set_ylabel(ylabel)
    axes.set_title(title)
    if rows is not None:
        add_count_bars(axes, places, rows)
    label_periods(axes, names)
    legend(figure)
    return figure


def _values(values: Column, name: str) -> Floats:
    column = as_series(values, name)
    if not column.dtype.is_numeric() and column.null_count() < len(column):
        raise InputError(f"{name} must hold numbers, but holds {column.dtype} values.")
    return np.array(column.to_list(), dtype=np.float64)
