"""Dates as people and programs write them: 31.01.2024, 1/31/24, 31JAN2024, 2024-01-31 00:00."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

import polars as pl

from reportlib.periods import full_year, month_number

_TIME = (
    r"(?i)(?:T|,?\s+|:)[0-9]{1,2}:[0-9]{2}[0-9:.,]*\s*(?:[AP]M)?\s*(?:Z|UTC|GMT)?(?:[+-][0-9:]+)?$"
)
_NAME = r"[^\W\d_]{3,9}"
_IN_DIGITS = re.compile(r"([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{1,4})\.?")
_WITH_NAME = [
    re.compile(
        rf"(?P<d>[0-9]{{1,2}})(?:st|nd|rd|th|er)?[-/. ]*(?P<m>{_NAME})[-/., ]*(?P<y>[0-9]+)"
    ),
    re.compile(rf"(?P<m>{_NAME})[-/. ]*(?P<d>[0-9]{{1,2}})(?:st|nd|rd|th)?[-/., ]+(?P<y>[0-9]+)"),
    re.compile(rf"(?P<y>[0-9]{{4}})[-/. ](?P<m>{_NAME})[-/. ](?P<d>[0-9]{{1,2}})"),
]
_WEEKDAY = re.compile(rf"{_NAME}, ")
_TIMESTAMP = r"^([0-9]{4}-[0-9]{2}-[0-9]{2})[T ]([0-9]{2}:[0-9]{2})[0-9:.]* ?"
_UTC = r"(?:Z|UTC|GMT|\+00:?(?:00)?)"
_EXCEL_DAYS = range(32_874, 73_051)  # 1990 to 2099

Days = list[date | None]


def without_time(text: pl.Series) -> pl.Series:
    """Timestamps cut down to their date as it is written, whatever their time zone."""
    return text.str.replace(_TIME, "") if text.str.contains(":", literal=True).any() else text


def timestamps(column: pl.Series) -> pl.Series | None:
    """The column as Datetime, if it holds ISO timestamps that are all in UTC or all in no zone."""
    if column.is_empty():
        return None
    if column.dtype == pl.Datetime:
        return column
    if column.dtype != pl.String or not column.str.contains(":", literal=True).any():
        return None
    for suffix, zone in ((_UTC, "UTC"), ("", None)):
        pattern = f"{_TIMESTAMP}{suffix}$"
        if column.str.contains(pattern).sum() == column.str.contains("[0-9]").sum():
            stamps = column.str.replace(pattern, "${1} ${2}")
            return stamps.str.to_datetime("%Y-%m-%d %H:%M", strict=False, time_zone=zone)
    return None


def shifted_midnights(stamps: pl.Series) -> pl.Series:
    """True for the timestamps that look like a local midnight in UTC, and lie in another period.

    They do if the whole column has at most two times of day, for summer and winter. East of
    Greenwich a period's start is then on the day before, and west of it its end on the day after.
    """
    zone = getattr(stamps.dtype, "time_zone", None)
    if zone not in (None, "UTC", "Etc/UTC") or stamps.dt.time().drop_nulls().n_unique() > 2:
        return pl.repeat(False, len(stamps), eager=True)
    hour, minute, day = stamps.dt.hour(), stamps.dt.minute(), stamps.dt.date()
    is_last_day = (day == day.dt.month_end()) | (day.dt.weekday() == 7).all()
    # With no zone, an earlier hour is more likely the close of business.
    early = is_last_day & (hour >= (10 if zone else 21)) & (minute % 15 == 0)
    late = (day.dt.day() == 1) & (hour < 12) & (minute == 59)
    return (early | late).fill_null(False)


def swapped_by_spreadsheet(texts: Sequence[str], days: Days) -> list[str]:
    """Those of `texts` whose day and month a spreadsheet seems to have exchanged.

    Given dates in the other order than its own, it misreads days 1 to 12 as months and leaves the
    later days as text. If all were the first of a month, all end up in January.
    """
    known = {text: day for text, day in zip(texts, days, strict=True) if day}
    converted = {text: day for text, day in known.items() if re.match("[0-9]{4}-", text)}
    left = [day for text, day in known.items() if text not in converted]
    if any(day.day > 12 for day in converted.values()) or any(day.day <= 12 for day in left):
        return []
    dates = converted.values()
    in_januaries = {day.month for day in dates} == {1} and len({day.year for day in dates}) > 1
    reaches_october = any(day.day >= 10 for day in dates)  # unlike a year's first working day
    if (left or (in_januaries and reaches_october)) and len({day.day for day in dates}) > 1:
        return [text for text, day in converted.items() if day.day != day.month]
    return []


def date_readings(texts: Sequence[str], order: str | None) -> dict[str, Days]:
    """The best ways to read a column's distinct texts as dates, by order of day, month and year.

    The result is empty if no text is a date, and has several entries if the column is ambiguous.
    A text that is no date in that order gives None.

    Examples
    --------
    >>> list(date_readings(["01/02/2024", "01/03/2024"], None))
    ['dmy', 'mdy']
    >>> date_readings(["01/02/2024", "01/13/2024"], None)
    {'mdy': [datetime.date(2024, 1, 2), datetime.date(2024, 1, 13)]}
    """
    orders = [order] if order else ["dmy", "mdy", "ymd"]
    readings = {order: [_read(text, order) for text in texts] for order in orders}
    most = max(sum(map(bool, days)) for days in readings.values())
    best: dict[str, Days] = {}
    for order, days in readings.items():
        if most and sum(map(bool, days)) == most and days not in best.values():
            best[order] = days
    if "dmy" in best and not any(re.match(r"[0-9]{1,2}[-/][0-9]|[0-9]{7}", text) for text in texts):
        return {"dmy": best["dmy"]}  # whoever writes dots puts the day first
    if "ymd" in best and len(best) > 1 and _span(best["ymd"]) > min(map(_span, best.values())):
        del best["ymd"]  # 31/01/24 and 29/02/24 are not two years apart
    return best


def excel_days(texts: Sequence[str]) -> Days | None:
    """The dates, if all of `texts` are Excel's day numbers: what a date is without its format."""
    if not all(
        re.fullmatch(r"[0-9]{5}(\.[0-9]+)?", t) and int(t[:5]) in _EXCEL_DAYS for t in texts
    ):
        return None
    if all(re.fullmatch(r"[0-9]20[0-3][0-9]", text) for text in texts):
        return None  # 42024 is April 2024
    return [date(1899, 12, 30) + timedelta(int(text[:5])) for text in texts]


def _read(text: str, order: str) -> date | None:
    text = text.casefold()
    if match := _WEEKDAY.match(text):
        text = text[match.end() :]
    if match := _IN_DIGITS.fullmatch(text):
        fields = dict(
            zip("ymd" if len(match[1]) == 4 else order, match.group(1, 3, 4), strict=True)
        )
        return _date(fields["y"], int(fields["m"]), fields["d"])
    if re.fullmatch(r"[0-9]{7,8}", text):  # 20240131, 31012024, or 1022024 without its zero
        fields = {order[0]: text[:-6], order[1]: text[-6:-4]}
        year_last = _date(text[-4:], int(fields["m"]), fields["d"]) if "d" in fields else None
        return year_last or (_date(text[:4], int(text[4:6]), text[6:]) if len(text) == 8 else None)
    for pattern in _WITH_NAME:
        if (match := pattern.fullmatch(text)) and len(match["y"]) in (2, 4):
            return _date(match["y"], month_number(match["m"]) or 0, match["d"])
    return None


def _date(year: str, month: int, day: str) -> date | None:
    try:
        found = date(full_year(year), month, int(day))
    except ValueError:
        return None
    return found if len(year) in (2, 4) and 1900 <= found.year < 2200 else None


def _span(days: Days) -> timedelta:
    known = [day for day in days if day]
    return max(known) - min(known)
