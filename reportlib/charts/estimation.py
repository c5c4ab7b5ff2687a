"""Estimated against realised performance, and the methods' errors."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from reportlib.charts.canvas import (
    ACCENT,
    BARS,
    MUTED,
    PRIMARY,
    STATUS_COLOURS,
    canvas,
    label_periods,
    legend,
    themed,
)
from reportlib.charts.periods import MAX_MARKERS, draw_line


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
    middle, lower, upper = np.array([ends or (np.nan,) * 3 for ends in estimates]).T
    size = 4 if len(periods) <= MAX_MARKERS else 1.5
    values = np.array(realised, float)
    if np.isfinite(values).any():
        axes.plot(places, values, "o-", color=PRIMARY, markersize=size, zorder=3, label="Realised")
    axes.plot(places, middle, "s--", color=ACCENT, markersize=size, mfc="white", label=names[0])
    axes.axhline(constant, color=MUTED, linewidth=1, label="No change from the reference")
    if limit is not None:
        axes.axhline(limit, color=STATUS_COLOURS["amber"], ls=":", lw=1.2, label="Amber limit")

    # Each period's band is a block of its own, so one that stands alone shows too.
    half = (np.diff(places).min() if len(places) > 1 else 1) / 2
    edges = np.column_stack([places - half, places + half]).ravel()
    ends = lower.repeat(2), upper.repeat(2)
    axes.fill_between(edges, *ends, color=ACCENT, alpha=0.18, linewidth=0, label=names[1])
    if waiting := [not known for known in mature if not all(mature)]:
        axes.fill_between(
            edges,
            0,
            np.repeat(waiting, 2),
            transform=axes.get_xaxis_transform(),
            color=BARS,
            alpha=0.45,
            linewidth=0,
            zorder=0,
            label="Outcomes not mature",
        )
    margin = half if len(places) > 2 else 3 * half
    axes.set_xlim(places[0] - margin, places[-1] + margin)
    axes.set_ylabel(names[2])
    label_periods(axes, periods, places.tolist())
    legend(figure)
    return figure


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
