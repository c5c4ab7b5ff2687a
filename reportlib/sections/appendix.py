"""What the report was built from: limits, settings, data and software."""

from numpy import format_float_positional

from reportlib.checks import CALIBRATION_SHARE, GRADE_SHARE, OTHER_SHARE, RANKING_SHARE, RED_SHARE
from reportlib.config.limits import Limit, Significance
from reportlib.data.portfolio import Portfolio
from reportlib.formats import counted, listed, show_limit
from reportlib.provenance import code_digest, versions
from reportlib.results import Cell, Column, Section, Table

MAX_COLUMNS = 50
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
            write = show_limit if "share" in title.lower() else _decimal
            lights.append([title, *(f"{sign} {write(at)}" for at in (limit.amber, limit.red))])
        else:
            others.append([title, show_limit(limit) if isinstance(limit, float) else str(limit)])
    columns = [Column("Measure"), Column("Amber"), Column("Red")]
    return Section(
        "appendix",
        [
            Table("Where a light turns amber or red", columns, lights),
            _evidence(portfolio.policy.p_value),
            Table("Other parameters of the policy", [Column("Parameter"), Column("Value")], others),
        ],
    )


def _evidence(p_value: Significance) -> Table:
    """The p-values that the tests are in fact held to."""
    shares = {
        "Ranking against the reference": (RANKING_SHARE, ""),
        "Calibration of the portfolio": (CALIBRATION_SHARE, ""),
        "Calibration of one of K grades or score bands": (GRADE_SHARE, " ÷ K"),
        "Any other test, of K run together": (OTHER_SHARE, " ÷ K"),
    }
    levels = (p_value.amber, p_value.red * RED_SHARE)
    rows: list[list[Cell]] = [
        [test, *(f"< {_decimal(level * share)}{among}" for level in levels)]
        for test, (share, among) in shares.items()
    ]
    note = (
        "A report runs many tests, and each could raise a false alarm, so each gets a part of the "
        "policy's p-value. A gap past its limit with a larger p-value is shown as Green*."
    )
    columns = [Column("Test"), Column("Amber"), Column("Red")]
    return Table("The p-value that a light also needs", columns, rows, note)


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
