from datetime import date

import polars as pl
import pytest

from reportlib.data.cells.columns import Columns
from reportlib.data.cells.inferred import feature
from reportlib.data.sources.files import combine
from reportlib.data.sources.raw import Part
from reportlib.errors import DataError


def columns(cells, other=None, *, typed=False, presumed=None, **settings):
    frame = pl.DataFrame({"x": cells} | ({"other": [other] * len(cells)} if other else {}))
    part = Part("a.csv", frame, frame.columns, None, typed, presumed)
    return Columns(combine([part], None), frame.columns, **settings)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2 ", "NA", "#DIV/0!", "", None, "NaN"], [1, 2, None, None, None, None, None]),
        (["1,234.5", "2,000", "1,23,456"], [1234.5, 2000, 123456]),
        (["1.234,5", "2.000", ",5"], [1234.5, 2000, 0.5]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1\u202f234,5", "1\xa0000"], [1234.5, 1000]),
        (["1'234.50", "1’000"], [1234.5, 1000]),
        (["0.123", "1.234"], [0.123, 1.234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1234,567", "1,234"], [1234.567, 1.234]),
        (["2.6%", "10 %", "0", "-0.1%", "1E-2%"], [0.026, 0.1, 0, -0.001, 0.0001]),
        (["$5", "-$1,200.5", "($3)", "4-", "−2", "+7"], [5, -1200.5, -3, -4, -2, 7]),
        (["1,5E-03", "2E+3"], [0.0015, 2000]),
        (["1"] * 500 + ["1,5"], [1] * 500 + [1.5]),
        (["1.000"] * 500 + ["1,5"], [1000] * 500 + [1.5]),
    ],
)
def test_numbers(cells, expected):
    assert columns(cells).number("x").to_list() == expected
    assert feature(columns(cells), "x").to_list() == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["5", "1.234"], r"fractions or thousands in 1 of 2 rows: '1.234' in row 2. Set decimal"),
        (["1,234"], "fractions or thousands"),
        (["0.5", "0.25", "0,5"], "'0,5' in row 3"),
        (["12,34,5"], "must hold numbers"),
        (["2.5%", "3.5%", "4"], "another unit .* '4' in row 3"),
        (["5 €", "6 €", "$7"], r"another unit .* '\$7' in row 3"),
    ],
)
def test_doubtful_numbers_are_refused(cells, message):
    with pytest.raises(DataError, match=message):
        columns(cells).number("x")


@pytest.mark.parametrize(
    ("cell", "context", "expected"),
    [
        ("1.234", {"other": "0,5"}, 1234),
        ("1.234", {"other": "0.5"}, 1.234),
        ("1,234", {"other": "0.5"}, 1234),
        ("1.234", {"presumed": "."}, 1.234),
        ("1.234", {"other": "0,5", "presumed": "."}, 1234),
        ("1.234", {"other": "0.5", "decimal": ","}, 1234),
    ],
)
def test_what_settles_a_decimal_mark(cell, context, expected):
    assert columns([cell], **context).number("x")[0] == expected


def test_thousands_are_not_taken_for_fractions_on_another_columns_word():
    cells = ["612", *(f"{n},213" for n in range(1, 30))]
    with pytest.raises(DataError, match="Set decimal"):
        columns(cells, other="0,5").number("x")


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01T23:59:59+01:00"],
        ["31.01.2024", "1.2.2024 00:00"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/2024 12:00:00 AM", "2/1/2024"],
        ["31/01/24", "01/02/24"],
        ["31.01.24", "01.02.24"],
        ["2024/01/31", "20240201"],
        ["31JAN2024", "01-Feb-24"],
        ["Wednesday, January 31, 2024", "1er février 2024"],
        ["45322", "45323"],
        ["31012024", "1022024"],
    ],
)
def test_dates(cells):
    assert columns([*cells, "NA"]).period("x").to_list() == [
        date(2024, 1, 31),
        date(2024, 2, 1),
        None,
    ]


def test_the_order_of_day_and_month():
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(DataError, match=r"'01/02/2024' in row 2. Set date_order = .dmy. or"):
        columns(cells).period("x")
    assert columns(cells, date_order="mdy").period("x")[1] == date(2024, 1, 2)
    assert columns(cells * 999 + ["13/01/2024"]).period("x")[1] == date(2024, 2, 1)
    assert columns(["01.02.2024"]).period("x")[0] == date(2024, 2, 1)
    with pytest.raises(DataError, match="day first or year first"):
        columns(["24/01/31", "24/02/29"]).period("x")


@pytest.mark.parametrize("stray", ["30/02/2024", "01/14/2024", "9999-12-31", "soon"])
def test_a_stray_among_dates_is_named(stray):
    with pytest.raises(DataError, match=f"'{stray}' in row 3"):
        columns(["13/01/2024", "14/01/2024", stray]).period("x")


@pytest.mark.parametrize(
    "cells", [["2024.10", "2024.09"], ["202401"], ["Jan-24"], ["01/2024"], ["42024"]]
)
def test_period_labels_stay_as_typed(cells):
    assert columns(cells).period("x").to_list() == cells


@pytest.mark.parametrize(
    ("cells", "event"),
    [
        (["1", "0"], []),
        (["1,00", "0,0E+00"], []),
        (["Yes", " NO"], []),
        (["VRAI", "FAUX"], []),
        ([1.0, 0.0], []),
        (["BAD", "good"], ["bad"]),
        ([2, 1], ["2"]),
        (["F", "N"], ["F"]),
        (["t", "f"], []),
        (["ja", "nein"], ["true"]),
        ([False, True], ["0"]),
    ],
)
def test_flags(cells, event):
    assert columns([*cells, None]).flag("x", event).to_list() == [1, 0, None]


def test_a_target_in_other_codes_is_refused_until_the_event_is_named():
    for cells in ([1, 2], ["good", "bad"], ["F", "N"], ["0", "0.5"]):
        with pytest.raises(DataError, match=r"in row .* event = "):
            columns(cells).flag("x")
    with pytest.raises(DataError, match="one other value"):
        columns(["good", "bad"]).flag("x", ["bda"])
    cells = ["bad", "lost", "good", "open"]
    flags = columns(cells, missing=["open"]).flag("x", ["bad", "lost"])
    assert flags.to_list() == [1, 1, 0, None]


@pytest.mark.parametrize("typed", [False, True])
def test_stray_words_do_not_turn_numbers_into_a_category(typed):
    for cells in ([str(n * 1.5) for n in range(30)], ["1", "2", "3.5"] * 50):
        with pytest.raises(DataError, match=f"'unknown' in row {len(cells) + 1}.*categorical"):
            feature(columns([*cells, "unknown"], typed=typed), "x")
        read = feature(columns([*cells, "unknown"], typed=typed, missing={"X": ["unknown"]}), "x")
        assert read.to_list() == [*map(float, cells), None]


@pytest.mark.parametrize(
    ("cells", "typed"),
    [(["0", "1", "2", "3+"], False), (["01067", "80331"], False), (["1", "2"], True)],
)
def test_codes_are_categories_and_say_so(cells, typed):
    reader = columns(cells, typed=typed)
    assert feature(reader, "x").to_list() == cells
    assert "category" in reader.notes[0]


def test_na_can_be_a_label():
    reader = columns(["EU", "NA", "None"])
    assert reader.label("x").to_list() == ["EU", None, "None"]
    assert 'missing = { "x" = [] }' in reader.notes[0]
    assert columns(["EU", "NA"], missing={"x": []}).label("x")[1] == "NA"
    assert columns(["EU", "NA"], typed=True).label("x")[1] == "NA"


@pytest.mark.parametrize("cells", [["-999", "-999.00", "5"], [-999.0, -999.0, 5.0]])
def test_a_code_for_missing(cells):
    assert columns(cells, missing=["-999"]).number("x").to_list() == [None, None, 5]


@pytest.mark.parametrize("cells", [["1,23457E+11"], [1.2345678901234567e17]])
def test_rounded_identifiers_are_refused(cells):
    with pytest.raises(DataError, match="rounded"):
        columns(cells).identifier("x")


@pytest.mark.parametrize("cells", [["31.01.2024"], [date(2024, 1, 31)], [[1]], [b"x"]])
def test_dates_and_nested_values_are_no_features(cells):
    with pytest.raises(DataError, match=r"holds dates|is of type"):
        feature(columns(cells), "x")
