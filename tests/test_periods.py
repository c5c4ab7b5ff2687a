import random
from datetime import date, datetime, timedelta

import pandas as pd
import pytest

from reportlib.errors import InputError
from reportlib.periods import add_months, find_period, parse_periods, period_of, periods_until


def labels(values, frequency=None):
    return [period.label for period in parse_periods(values, frequency)]


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        (
            "2024-03",
            [202403, 202403.0, "2024-3", "2024M03", "03/2024", "Mar 2024", "Mrz-24", "MAR2024"],
        ),
        (
            "2024-10",
            [
                "2024.10",
                "10.2024",
                "2024,10",
                102024,
                "10/24",
                "24-10",
                "OCT24",
                "octobre 2024",
                "2024 Oct",
            ],
        ),
        ("1999-12", ["Dec-99"]),
        ("2024-Q1", ["2024Q1", "2024-q1", "Q1 2024", "1Q2024", "T1/2024", "Q1-24", "1Q24"]),
        ("2024-W09", ["2024-W09", "2024w9", "KW 9/2024"]),
        ("2024", [2024, " 2024 "]),
    ],
)
def test_spellings(label, spellings):
    assert labels(spellings) == [label] * len(spellings)


def test_october_stored_as_a_number():
    assert labels([2024.09, 2024.1, 2024.11]) == ["2024-09", "2024-10", "2024-11"]
    assert labels(["2024.1", "2024.2", "2024.10"]) == ["2024-01", "2024-02", "2024-10"]


@pytest.mark.parametrize(
    ("values", "frequency", "message"),
    [
        ([202412, 202413], None, "'202413' is not on the calendar"),
        ([2023, 2024, 0], None, "'0' is not on the calendar"),
        (["2024-01", "soon"], None, "'soon' is not on the calendar"),
        (["2024-01", "2024-Q1"], None, "mix months"),
        (["2024-Q1"], "month", "whole quarters"),
        (["2024.1", "2024.11"], None, "January, or October"),
        ([2024.1, 2024.2, 2024.3, 2024.4, 2025.1], None, "months or quarters"),
        ([2024.09, 2024.1, 2024.2], None, "January, or October"),
        (["24-Apr", "24-Feb"], None, "no clear place in time"),
        (["01/11", "01/12", "02/11"], None, "no clear place in time"),
        (["01/02/2024"], None, "order of day and month"),
        ([23406, 23435], "month", "plain numbers"),
        ([date(9999, 12, 31)], "week", "1900 to 2199"),
        ([date(2024, 1, 1), date(1, 1, 1)], None, "not on the calendar"),
    ],
)
def test_refusals(values, frequency, message):
    with pytest.raises(InputError, match=message):
        parse_periods(values, frequency)


def test_frequency_groups_and_spacing_is_found():
    assert labels([202401, 202404], "quarter") == ["2024-Q1", "2024-Q2"]
    assert labels([202401, 202437], "week") == ["2024-W01", "2024-W37"]
    assert labels(["2024-03"], "year") == ["2024"]
    assert labels([date(2024, 3, 31), datetime(2024, 6, 30, 12)]) == ["2024-Q1", "2024-Q2"]
    assert labels([date(2024, 1, 1), date(2024, 1, 8)]) == ["2024-W01", "2024-W02"]
    assert labels([date(2024, 1, 1), date(2024, 1, 2)]) == ["2024-01-01", "2024-01-02"]


def test_a_month_with_a_separator_is_never_a_week():
    with pytest.raises(InputError, match="whole months"):
        parse_periods(["2024-01", "2024-02"], "week")


@pytest.mark.parametrize(
    "ordered",
    [
        [1, 2, 10],
        ["P2", "P10"],
        ["Jan", "Feb", "Apr"],
        ["H2 2023", "H1 2024"],
        ["0.5", "1.25", "1.5"],
        ["202412", "202501"],
        ["H2-23", "H1-24"],
    ],
)
def test_order_in_time(ordered):
    first_to_last = parse_periods(ordered[::-1])[::-1]
    assert first_to_last == sorted(set(first_to_last))


def test_finding_periods():
    months = parse_periods([202409, 202410, 202501])
    assert find_period("2024.10", months) == find_period("2024-10-15", months) == months[1]
    assert find_period("2024-11", months) is None
    assert periods_until("2024-Q4", months) == periods_until("2024-12-31", months) == months[:2]
    assert [p.label for p in periods_until("5", parse_periods([1, 4, 9]))] == ["1", "4"]
    with pytest.raises(InputError, match="runs from 2024-09 to 2025-01"):
        periods_until("last", months)


@pytest.mark.parametrize(
    ("kind", "code"), [("week", "W"), ("month", "M"), ("quarter", "Q"), ("year", "Y")]
)
def test_the_calendar_agrees_with_pandas(kind, code):
    rng = random.Random(0)
    start = date(1990, 1, 1)
    for _ in range(300):
        day = start + timedelta(rng.randrange(20_000))
        ours, theirs = period_of(day, kind), pd.Period(day, code)
        assert ours.last_day == theirs.end_time.date()
        assert (
            ours.position - period_of(start, kind).position == (theirs - pd.Period(start, code)).n
        )
        assert parse_periods([ours.label]) == [ours]


def test_month_ends_stay_month_ends():
    assert add_months(date(2023, 2, 28), 12) == date(2024, 2, 29)
    assert add_months(date(2024, 1, 30), 1) == date(2024, 2, 29)
    assert add_months(date(2024, 1, 15), -2) == date(2023, 11, 15)


@pytest.mark.parametrize("seed", range(5))
def test_any_values_give_periods_or_a_named_error(seed):
    rng = random.Random(seed)
    pieces = [*"0123456789-/. qQwWmT²٣İ", "2024", "1900", "2199", "12", "53", "mai", "9" * 30]
    others = [0, -1, 2024.1, float("nan"), float("inf"), 1e300, True, date.min, date.max]
    parsed = 0
    for _ in range(1500):
        texts = ["".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(4)]
        values = rng.sample([*texts, rng.choice(others)], rng.randint(1, 3))
        frequency = rng.choice([None, None, "week", "month", "quarter", "year"])
        try:
            periods = parse_periods(values, frequency)
            assert parse_periods(values[::-1], frequency) == periods[::-1]
            assert all(find_period(period.label, periods) == period for period in periods)
            parsed += 1
            assert set(periods_until(texts[0], periods)) <= set(periods)
        except InputError as error:
            assert str(error)
    assert parsed > 100
