"""What the report was built from: limits, settings, data and software."""

from numpy import format_float_positional

from reportlib.config.limits import Floor, Limit, Significance
from reportlib.data.portfolio import Portfolio
from reportlib.formats import counted, listed, show_limit
from reportlib.provenance import code_digest, versions
from reportlib.results import Cell, Column, Section, Table

MAX_COLUMNS = 50
_PLAIN = ("gini_ceiling", "variance_inflation")
_RULE = (
    "Amber and red need a gap past the limit and a p-value under the policy's. Green needs a gap "
    "at the red limit to be ruled out, at the amber p-value. The rest is inconclusive. The lights "
    "of the window's ranking and calibration are findings as they are. All other tests are many, "
    "so their failures make a finding only at the joint p-value (Simes)."
)
SCORE_KINDS = {
    "probability": "a probability of the event",
    "higher_is_riskier": "higher is riskier",
    "higher_is_safer": "higher is safer",
}


def limits(portfolio: Portfolio) -> Section:
    """The limits and parameters of the policy that was applied."""
    lights: list[list[Cell]] = []
    others: list[list[Cell]] = []
    for name, field in type(portfolio.policy).model_fields.items():
        title, limit = field.title or name, getattr(portfolio.policy, name)
        if isinstance(limit, Limit | Floor | Significance):
            sign = {Limit: "≥", Floor: "≤", Significance: "<"}[type(limit)]
            write = show_limit if "share" in title.lower() else _decimal
            lights.append([title, *(f"{sign} {write(at)}" for at in (limit.amber, limit.red))])
        elif isinstance(limit, bool):
            others.append([title, "Yes" if limit else "No"])
        else:
            is_share = isinstance(limit, float) and name not in _PLAIN
            others.append([title, show_limit(limit) if is_share else str(limit).capitalize()])
    columns = [Column("Measure"), Column("Amber"), Column("Red")]
    return Section(
        "appendix",
        [
            Table("Where a light turns amber or red", columns, lights, _RULE),
            Table("Other parameters of the policy", [Column("Parameter"), Column("Value")], others),
        ],
    )


def _decimal(limit: float) -> str:
    return format_float_positional(round(limit, 12), min_digits=2)


def inputs(portfolio: Portfolio) -> Section:
    """The main settings, hashes of the data and code, and the versions of the software."""
    model = portfolio.model
    settings = {
        "Outcome column": model.target,
        "Score column": f"{model.score} ({SCORE_KINDS[model.score_kind]})",
        "Period column": model.period,
        "Challenger columns": listed(model.challengers, MAX_COLUMNS),
        "Segment columns": listed(model.segments, MAX_COLUMNS),
        "Feature columns": listed(model.features, MAX_COLUMNS),
        "Outcome window": counted(model.outcome_months, "month"),
        "Judged together": counted(model.window_months, "month"),
        "Philosophy": model.philosophy.replace("_", " ").capitalize(),
        "Population": model.where or "All rows",
        "Weights": model.weight and f"{model.weight} ({model.weight_kind})",
        "Cut-off score": model.cutoff is not None and f"{model.cutoff:g}",
        "Random seed": str(model.seed),
        "SHA-256 of the rows used": portfolio.digest,
        "SHA-256 of the reference": portfolio.reference.as_read.digest,
        "SHA-256 of the code": code_digest(),
        "Software": ", ".join(f"{name} {version}" for name, version in versions().items()),
    }
    rows: list[list[Cell]] = [[name, value] for name, value in settings.items() if value]
    return Section(
        "appendix",
        [Table("What this report was built from", [Column("Input"), Column("Value")], rows)],
    )
