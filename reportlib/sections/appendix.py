"""What the report was built from: limits, settings, data and software."""

from reportlib.config.limits import Limit, Significance
from reportlib.data.portfolio import Portfolio
from reportlib.formats import counted
from reportlib.provenance import code_digest, versions
from reportlib.results import Cell, Column, Section, Table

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
        if isinstance(limit, Limit | Significance):
            sign = "≥" if isinstance(limit, Limit) else "<"
            scale, unit = (100, "%") if "share" in title.lower() else (1, "")
            lights.append(
                [title, *(f"{sign} {at * scale:g}{unit}" for at in (limit.amber, limit.red))]
            )
        else:
            others.append([title, f"{limit:g}"])
    columns = [Column("Measure"), Column("Amber"), Column("Red")]
    return Section(
        "appendix",
        [
            Table("Where a light turns amber or red", columns, lights),
            Table("Other parameters of the policy", [Column("Parameter"), Column("Value")], others),
        ],
    )


def inputs(portfolio: Portfolio) -> Section:
    """The main settings, hashes of the data and code, and the versions of the software."""
    model = portfolio.model
    settings = {
        "Outcome column": model.target,
        "Score column": f"{model.score} ({SCORE_KINDS[model.score_kind]})",
        "Period column": model.period,
        "Outcome window": counted(model.outcome_months, "month"),
        "Population": model.where or "All rows",
        "Weights": model.weight and f"{model.weight} ({model.weight_kind})",
        "Cut-off score": model.cutoff is not None and f"{model.cutoff:g}",
        "Random seed": str(model.seed),
        "SHA-256 of the rows used": portfolio.digest,
        "SHA-256 of the reference": portfolio.reference.digest,
        "SHA-256 of the code": code_digest(),
        "Software": ", ".join(f"{name} {version}" for name, version in versions().items()),
    }
    rows: list[list[Cell]] = [[name, value] for name, value in settings.items() if value]
    return Section(
        "appendix",
        [Table("What this report was built from", [Column("Input"), Column("Value")], rows)],
    )
