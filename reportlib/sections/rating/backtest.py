"""The plain back-test of one year by grade, which a reader can reproduce line by line."""

from dataclasses import dataclass

import numpy as np

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import NO_GRADE, Slice, codes_of
from reportlib.formats import counted, show_limit
from reportlib.metrics.calibration.grades import jeffreys_test
from reportlib.results import Measure, Section
from reportlib.sections.common import named, period_name, section
from reportlib.sections.rating.years import grade_codes, on_scale
from reportlib.tables import MAX_GRADES, Columns, for_supervisor, table

TOTAL = "Portfolio"


@dataclass(frozen=True, slots=True)
class GradeYear:
    """A grade's plain counts in one year. `pd` is the scale's, or without one the `mean_pd`."""

    name: str
    period: str
    n: float
    defaults: float
    exposure: float | None
    pd: float
    mean_pd: float | None

    @property
    def rate(self) -> float:
        return self.defaults / self.n

    @property
    def p_value(self) -> float:
        return self.p_value_at(self.pd)

    def p_value_at(self, pd: float) -> float:
        return jeffreys_test(self.defaults, self.n, pd).p_value

    def measure(self, metric: str, value: float | None, p_value: float | None = None) -> Measure:
        subject, n = "" if self.name == TOTAL else self.name, round(self.n)
        events = round(self.defaults)
        return Measure(metric, value, self.period, "", subject, p_value=p_value, n=n, events=events)


def count_year(portfolio: Portfolio, year: Sample, cut: list[Slice]) -> dict[str, GradeYear]:
    """The slices that have any weight in a tested sample, and then the whole."""
    pd, weights = on_scale(portfolio, year).score, year.design.row_weights(year.n)
    amounts = year[roles.EXPOSURE].fill_null(0).to_numpy() if roles.EXPOSURE in year else None
    own = year.score if portfolio.model.is_probability else None
    codes, lines = codes_of(cut, year), {}
    masks = [(part.name, codes == at) for at, part in enumerate(cut)]
    for name, rows in (*masks, (TOTAL, np.full(year.n, True))):
        if n := float((weight := weights[rows]).sum()):
            lines[name] = GradeYear(
                name,
                year.label,
                n,
                defaults=float(weight[year.y[rows] == 1].sum()),
                exposure=None if amounts is None else float(np.sum(weight * amounts[rows])),
                pd=float(f"{np.average(pd[rows], weights=weight):.14g}"),  # as the scale has it
                mean_pd=None if own is None else float(np.average(own[rows], weights=weight)),
            )
    return lines


def latest_by_grade(portfolio: Portfolio, year: Sample, cut: list[Slice]) -> Section:
    """The table of one year, and the supervisor's copy, which has the empty grades too."""
    model, lines = portfolio.model, count_year(portfolio, year, cut)
    columns: Columns = [
        ("Grade", "text"),
        *((title, "count") for title in ("Customers", "Events", "Exposure")),
        ("Scale PD" if model.master_scale else "Mean PD", "percent"),
        ("Event rate", "percent"),
        ("p-value", "p"),
    ]
    note = "A small p-value says that the PD is too low. It is the plain Jeffreys test of the "
    note += f"line's own figures, and sets no light. {_caveats(portfolio, year, cut)}"
    rows = [[*_cells(line)[:4], show_limit(line.pd), *_cells(line)[5:]] for line in lines.values()]
    measures = []
    for line in lines.values():
        measures += [line.measure("scale_jeffreys", line.p_value, line.p_value)]
        measures += [line.measure("scale_pd", line.pd)]
        measures += [line.measure("scale_exposure", line.exposure)] * (line.exposure is not None)

    exact = {name: _cells(line) for name, line in lines.items()}
    more: Columns = []
    if model.master_scale and model.is_probability:
        more = [("Mean PD of the customers", "percent"), ("p-value at that PD", "p")]
        for name, line in lines.items():
            exact[name] += [line.mean_pd, line.p_value_at(line.mean_pd or 0)]
    caption = f"2.5.3.1 Jeffreys test: {period_name(year.label)}"
    return section(
        "rating",
        table(
            f"Back-test by grade, {named(year)}",
            columns,
            rows,
            note,
            strong=[-1],
            keep=np.argsort([line.p_value for line in lines.values()], kind="stable").tolist(),
            whole_up_to=MAX_GRADES + 1,
        ),
        measures,
        for_supervisor(caption, [*columns, *more], _every_grade(portfolio, exact, cut), note),
    )


def _cells(line: GradeYear) -> list:
    return [line.name, line.n, line.defaults, line.exposure, line.pd, line.rate, line.p_value]


def _every_grade(portfolio: Portfolio, rows: dict[str, list], cut: list[Slice]) -> list[list]:
    """The rows in the scale's order, with one of no customers for each grade that is empty."""
    model, width = portfolio.model, len(rows[TOTAL])
    by_code = {
        code: [grade, 0, 0, None, model.master_scale.get(grade), *[None] * (width - 5)]
        for code, grade in enumerate(model.grades)
    }
    for part in (part for part in cut if part.name in rows):
        codes = grade_codes(part, model.grades)
        by_code = {code: row for code, row in by_code.items() if not codes[0] <= code <= codes[-1]}
        by_code[codes[0]] = rows[part.name]
    return [*(by_code[code] for code in sorted(by_code)), rows[TOTAL]]


def _caveats(portfolio: Portfolio, year: Sample, cut: list[Slice]) -> str:
    model, sentences = portfolio.model, []
    if any(len(part.values) > 1 for part in cut):
        minimum = counted(portfolio.policy.min_cell, "customer")
        sentences.append(f"A grade with under {minimum} (min_cell) is joined to a neighbour.")
    if model.master_scale and any(NO_GRADE in part.name for part in cut):
        whose = "their own" if model.is_probability else "the portfolio's mean"
        sentences.append(f"A customer with no grade has {whose} PD.")
    if year.design.clusters is not None or portfolio.overlap > 1:
        sentences.append(
            "Customers repeat in these counts, so the p-values overstate the evidence. Set "
            "cohort_month for the ECB's sample."
        )
    if year.weight is not None and not year.has_frequencies:
        sentences.append("Counts are weighted, so the p-values do not measure the evidence.")
    return " ".join(sentences)
