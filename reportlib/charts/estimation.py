"""Estimated against realised performance, and the methods' errors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportlib.charts.canvas import canvas, with_pyplot
from reportlib.charts.labels import label_periods, legend
from reportlib.charts.marks import MAX_MARKERS, draw_line
from reportlib.charts.style import BARS, themed
from reportlib.errors import InputError, UndefinedError
from reportlib.formats import in_words
from reportlib.metrics.inputs import Floats, Integers, frame_column
from reportlib.theme import ACCENT, MUTED, PRIMARY, STATUS_COLOURS

_FIGURES = ("estimate", "lower", "upper", "realised", "reference")
_METRIC_LABELS = {"auc": "AUC"}
_REFERENCE_LINE: dict[str, Any] = {"color": MUTED, "lw": 1, "label": "No change from the reference"}


@with_pyplot
@themed
def plot_estimated_performance(estimates: pl.DataFrame, title: str = "") -> Figure:
    """Draw the table of `estimate_performance`, or some of its rows, with a panel for each metric.

    A panel has the estimates and their bands, the realised values that are known, and the
    reference's value. A period without an estimate leaves a gap.

    Returns
    -------
    The figure, which a notebook cell or `plt.show()` shows.
    """
    columns = ("period", "metric", *_FIGURES)
    if not set(columns) <= set(getattr(estimates, "columns", ())):
        raise InputError(
            "estimates must be the table that estimate_performance returns, with the columns "
            f"{', '.join(columns)}."
        )
    table = pl.DataFrame({name: frame_column(estimates, name, "estimates") for name in columns})
    if table.select("period", "metric").is_duplicated().any():
        raise InputError("estimates has a period twice for one metric. Draw one method at a time.")
    if table["estimate"].is_null().all():
        raise UndefinedError("No period has an estimate to draw. The column reason says why.")

    metrics = table.partition_by("metric", maintain_order=True)
    figure, panels = canvas(0.9 + 2.2 * len(metrics), rows=len(metrics), left=0.75, gap=0.5)
    for axes, rows in zip(panels, metrics, strict=True):
        periods, metric = [str(period) for period in rows["period"]], rows["metric"][0]
        values = rows.select(_FIGURES).cast(pl.Float64).to_numpy()
        names = "Estimate", "Band", _METRIC_LABELS.get(metric, in_words(metric).capitalize())
        places = np.arange(rows.height)
        _draw_estimates(axes, periods, places, values[:, 3], values[:, :3], names)
        # A count of the confusion matrix follows each period's size, so the line may have steps.
        axes.plot(_edges(places), values[:, 4].repeat(2), **_REFERENCE_LINE)
    panels[0].set_title(title)
    legend(figure)
    return figure


@themed
def realised_and_estimated(
    periods: Sequence[str],
    realised: Sequence[float | None],
    estimates: Sequence[tuple[float, ...] | None],
    *,
    constant: float,
    names: tuple[str, str, str],
    positions: Sequence[int] | None = None,
    mature: Sequence[bool] = (),
    limit: float | None = None,
) -> Figure:
    """A metric over time with its estimate, band and the reference's value.

    `estimates` are (estimate, lower, upper). `names` are those of the estimate, the band and the
    metric. Periods that are not `mature` are shaded.
    """
    figure, (axes,) = canvas(3.1)
    places = np.arange(len(periods)) if positions is None else np.array(positions)
    bands = np.array([ends or (np.nan,) * 3 for ends in estimates])
    _draw_estimates(axes, periods, places, np.array(realised, float), bands, names)
    axes.axhline(constant, **_REFERENCE_LINE)
    if limit is not None:
        axes.axhline(limit, color=STATUS_COLOURS["amber"], ls=":", lw=1.2, label="Amber limit")
    if waiting := [not known for known in mature if not all(mature)]:
        axes.fill_between(
            _edges(places),
            0,
            np.repeat(waiting, 2),
            transform=axes.get_xaxis_transform(),
            color=BARS,
            alpha=0.45,
            linewidth=0,
            zorder=0,
            label="Outcomes not mature",
        )
    legend(figure)
    return figure


def _draw_estimates(
    axes: Axes,
    periods: Sequence[str],
    places: Integers,
    realised: Floats,
    bands: Floats,
    names: tuple[str, str, str],
) -> None:
    """`bands` has a row of estimate, lower and upper for each period."""
    middle, lower, upper = bands.T
    size = 4 if len(periods) <= MAX_MARKERS else 1.5
    if np.isfinite(realised).any():
        axes.plot(places, realised, "o-", color=PRIMARY, ms=size, zorder=3, label="Realised")
    axes.plot(places, middle, "s--", color=ACCENT, ms=size, mfc="white", label=names[0])

    # Each period's band is a block of its own, so one that stands alone shows too.
    edges = _edges(places)
    ends = lower.repeat(2), upper.repeat(2)
    axes.fill_between(edges, *ends, color=ACCENT, alpha=0.18, linewidth=0, label=names[1])
    margin = 0 if len(places) > 2 else edges[1] - edges[0]
    axes.set_xlim(edges[0] - margin, edges[-1] + margin)
    axes.set_ylabel(names[2])
    label_periods(axes, periods, places.tolist())


def _edges(places: Integers) -> Floats:
    """Where each period's block starts and ends."""
    half = (np.diff(places).min() if len(places) > 1 else 1) / 2
    return np.column_stack([places - half, places + half]).ravel()


@themed
def error_by_change(
    buckets: Sequence[str], chunks: Sequence[int], errors: Mapping[str, Sequence[float]]
) -> Figure:
    """Each method's MASTE against the size of the true change, with the chunks in each bucket."""
    figure, (axes,) = canvas(3.2, bottom=0.75)
    places = np.arange(len(buckets))
    for index, (method, values) in enumerate(errors.items()):
        draw_line(axes, places, np.array(values, float), index, method)
    axes.set_xticks(places, [f"{name}\n({n:,})" for name, n in zip(buckets, chunks, strict=True)])
    axes.set_xlabel("True change from the reference, in standard errors (chunks)")
    axes.set_ylabel("MASTE")
    axes.set_ylim(bottom=0)
    legend(figure)
    return figure
