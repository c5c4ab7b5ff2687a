"""The back-test: how far each method was off in the model's own mature periods."""

from dataclasses import dataclass
from math import sqrt
from statistics import fmean

from reportlib.formats import counted, show
from reportlib.results import Measure, Section
from reportlib.sections.estimation.runs import Baseline, Estimated
from reportlib.sections.estimation.words import NAMES
from reportlib.tables import Columns, table

MIN_PERIODS = 3
_CLEAR_GAP = 0.1  # between two methods' MASTE, as a share of the constant's


@dataclass(frozen=True, slots=True)
class Record:
    """One method's errors in the Gini. `held` counts the periods whose band held the outcome."""

    periods: int
    mean_error: float
    bias: float
    maste: float | None
    held: int


def back_test(baseline: Baseline, periods: list[Estimated]) -> dict[str, Record]:
    """The record of each method that could be tested."""
    records = {}
    for method in NAMES:
        tested = [
            (band, period.realised, period.forecast.size)
            for period in periods
            if (band := period.band(method)) and period.realised is not None and period.forecast
        ]
        if not tested:
            continue
        errors = [band.estimate - realised for band, realised, _ in tested]
        scaled = [abs(band.estimate - realised) * sqrt(size) for band, realised, size in tested]
        records[method] = Record(
            periods=len(tested),
            mean_error=2 * fmean(map(abs, errors)),
            bias=2 * fmean(errors),
            maste=fmean(scaled) / sqrt(baseline.row_variance) if baseline.row_variance else None,
            held=sum(int(band.lower <= realised <= band.upper) for band, realised, _ in tested),
        )
    return records


def trust(records: dict[str, Record], method: str) -> str:
    """How far the report's method can be trusted, in words."""
    if method not in records:
        return (
            "No mature period could be used to test the estimate, so how far it can be trusted "
            "for this model is not known."
        )
    record, constant = records[method], records["constant"]
    text = (
        f"In {counted(record.periods, 'mature period')} the estimated Gini was off by "
        f"{show(record.mean_error)}{' on average' if record.periods > 1 else ''}"
    )
    if method != "constant":
        text += f", against {show(constant.mean_error)} for assuming no change"
    text += f". Its band held the realised value in {record.held} of {record.periods}. "
    if record.periods < MIN_PERIODS:
        return text + "That is too few periods to say how far it can be trusted."
    if record.held < 0.75 * record.periods:
        side = "high" if record.bias > 0 else "low"
        return text + f"That is too seldom to rely on it: on average the estimate was too {side}."
    if record.mean_error < (1 - _CLEAR_GAP) * constant.mean_error:
        return text + "It has been a better guide than the reference's Gini."
    if record.mean_error > (1 + _CLEAR_GAP) * constant.mean_error:
        return text + "It has been a worse guide than the reference's Gini, so go by the band."
    return text + "It has been about as good a guide as the reference's Gini."


def record_table(records: dict[str, Record], method: str) -> Section:
    """The methods side by side, the report's own emphasised."""
    columns: Columns = [
        ("Method", "text"),
        ("Periods", "count"),
        ("Mean error in Gini", "number"),
        ("Bias", "signed"),
        ("MASTE", "ratio"),
    ]
    rows = [
        [NAMES[name], record.periods, record.mean_error, record.bias, record.maste]
        for name, record in records.items()
    ]
    note = (
        "A positive bias means that the estimates were too high. MASTE is the mean error in "
        "standard errors: lower is better, and a perfect method would score about 0.8."
    )
    strong = tuple(index for index, name in enumerate(records) if name == method)
    return table(
        "Back-test of the methods on the mature periods", columns, rows, note, strong=strong
    )


def record_measures(records: dict[str, Record], method: str) -> list[Measure]:
    """The figures of the table and of the sentences."""
    measures = [
        Measure(metric, value, subject=name)
        for name, record in records.items()
        for metric, value in (
            ("maste", record.maste),
            ("back_test_periods", record.periods),
            ("back_test_gini_error", record.mean_error),
            ("back_test_gini_bias", record.bias),
        )
    ]
    if method in records:
        measures.append(Measure("back_test_band_held", records[method].held, subject=method))
    return measures
