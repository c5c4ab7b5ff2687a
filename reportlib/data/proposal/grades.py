"""Guess the rating grade, and the order of its scale. For `init`."""

import polars as pl

from reportlib.data.proposal.draft import Draft
from reportlib.data.proposal.toml_text import toml_value
from reportlib.periods import natural_key

_AGENCY_SCALES = (
    [
        f"{step}{notch}"
        for step in ["AAA", "AA", "A", "BBB", "BB", "B", "CCC", "CC", "C", "D"]
        for notch in ("+", "", "-")
    ],
    [
        f"{step}{notch}"
        for step in ["Aaa", "Aa", "A", "Baa", "Ba", "B", "Caa", "Ca", "C"]
        for notch in ("", 1, 2, 3)
    ],
)


def guess_grade(draft: Draft, risk: pl.Series | None) -> None:
    """Set the grade, and the scale in the direction of `risk`. Without that, the scale is asked."""
    for name in draft.unused("grade" if draft.has_events else "pool"):
        labels = draft.survey.columns.label(name)
        scale = _scale(labels.unique().drop_nulls().to_list())
        if not 3 <= len(scale) <= 40:
            continue
        reason = f"{name!r} is taken as the rating grade, by its name."
        if risk is None:
            draft.take("grade", name, reason)
            draft.ask("grades", f"List the scale, safest first. The data has {toml_value(scale)}.")
            return
        positions = labels.replace_strict(scale, range(len(scale)), default=None)
        pairs = pl.DataFrame({"position": positions, "risk": risk}).drop_nulls()
        correlation = pairs.select(pl.corr("position", "risk", method="spearman")).item()
        if correlation is not None and abs(correlation) > 0.3:
            scale = scale if correlation > 0 else scale[::-1]
            draft.take("grade", name, reason)
            remark = (
                f"The scale of {name!r} is taken to run from {scale[0]}, safest, to {scale[-1]}."
            )
            draft.set("grades", scale, f"{remark} Add any grade that the data lacks.")
            return


def _scale(grades: list[str]) -> list[str]:
    for order in _AGENCY_SCALES:
        if set(grades) <= set(order):
            return sorted(grades, key=order.index)
    return sorted(grades, key=natural_key)
