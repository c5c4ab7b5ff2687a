"""Which limits of the policy apply to a model. A report prints and signs those alone."""

from reportlib.config import irb, scorecard
from reportlib.config.limits import Policy
from reportlib.config.model import Model

_AMOUNT_LIMITS = ("estimate_gap", "gauc_floor", "outlier_margin", "open_outcome")
# The limits that an LGD or CCF shares with a PD, each with its title if that differs.
_SHARED_LIMITS = {
    "gini_drop": "Fall in gAUC, as a share of the reference's lead over 0.5",
    "gini_ceiling": "Somers' D (2·gAUC − 1) that is too good to be true",
    "prudence_gap": "Estimates too high: their mean above the realised, as a share of the realised",
    "judge_prudence": "Whether estimates that are too high are judged",
    "material_share": "Share of rows or exposure that makes a segment material",
    "window_events": "Fewest customers with an outcome in the window, if history has them",
} | dict.fromkeys(
    (
        *("psi", "domain_auc", "excluded_share", "faulty_share", "row_drop", "missing_rise"),
        *("outside_share", "p_value", "finding_p_value", "multiplicity", "variance_inflation"),
        *("stale_months", "min_events", "min_cell"),
    ),
    "",
)


def limits_of(model: Model) -> dict[str, str]:
    """The title of each limit of the policy that applies to a model's kind, by name."""
    titles = {name: field.title or name for name, field in Policy.model_fields.items()}
    if model.traits.has_events:
        unused = {*_AMOUNT_LIMITS, *irb.unused_limits(vars(model)), *scorecard.unused_limits(model)}
        if scorecard.is_scorecard(model) and model.features:
            unused.discard("inversion_gap")  # it also judges the order of the bins
        return {name: title for name, title in titles.items() if name not in unused}
    return {
        name: _SHARED_LIMITS.get(name) or title
        for name, title in titles.items()
        if name in (*_AMOUNT_LIMITS, *_SHARED_LIMITS)
    }
