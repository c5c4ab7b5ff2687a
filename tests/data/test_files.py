from datetime import date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

# Four made-up rows, written by the ReadStat library.
SAS = Path(__file__).parent / "files" / "loans.sas7bdat"


def write_sheets(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd.mm.yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)


def test_every_source_gives_the_same_frame(load, table, every_role, tmp_path):
    table.write_parquet(tmp_path / "a [1].parquet")
    rows = [["Title"], [], table.columns, *table.rows()]
    write_sheets(tmp_path / "a.xlsx", cover=[["Loans"]], blank=[], loans=rows)
    (tmp_path / "text.xls").write_bytes(table.write_csv(separator="\t").encode())
    frame = pd.DataFrame(table.to_dict(as_series=False))
    stamps = pd.to_datetime(frame["month"])
    zoned = frame.assign(month=stamps.dt.tz_localize("Asia/Tokyo")).set_index("id")
    nullable = frame.assign(month=stamps).convert_dtypes().astype({"region": "category"})
    expected = load(table, **every_role).rows
    assert expected["@id"].to_list() == ["007", "010", "123", "000"]
    assert expected["@grade"].to_list() == [0, 2, 1, None]
    assert expected["secured"].to_list() == ["true", "false", None, "true"]
    for source in ("a [1].parquet", "a.xlsx", "text.xls", table.lazy(), frame, zoned, nullable):
        assert_frame_equal(load(source, **every_role).rows, expected, check_exact=True)


def test_narrow_types_keep_their_values(load):
    frame = pl.DataFrame({"month": [202401], "y": [True], "pd": [0.1], "x": ["2.50"], "c": ["a"]})
    frame = frame.cast({"pd": pl.Float32, "x": pl.Decimal(9, 2), "c": pl.Categorical})
    rows = load(frame, features=["x", "c"], segments=["x"]).rows
    assert rows.row(0) == (1, "202401", 0.1, "2.5", 2.5, "a")


def test_a_partitioned_folder(load, tmp_path):
    for month, y in (("2024.10", 1), ("2024.09", 0), ("__HIVE_DEFAULT_PARTITION__", 0)):
        folder = tmp_path / "lake" / f"month={month}" / "region=N%2FW"
        folder.mkdir(parents=True)
        pl.DataFrame({"y": [y], "pd": [y or 0.5]}).write_parquet(folder / "0.parquet")
        (folder / "_SUCCESS").touch()
    for data in ("lake", "lake/**/*.parquet"):
        assert load(data, features=["region"]).rows.rows() == [
            (0, "2024.09", 0.5, "N/W"),
            (1, "2024.10", 1.0, "N/W"),
            (0, None, 0.5, "N/W"),
        ]


def test_a_pattern_names_the_file_at_fault(refusal, tmp_path):
    (tmp_path / "1.csv").write_bytes(b"month,y,pd,x\n2024-01,0,0.1,1\n")
    (tmp_path / "2.csv").write_bytes(b"PD;Y;Month;z\n0,2;1;2024-02;3\n")
    assert "no column 'x' in 2.csv" in refusal("*.csv", features=["x"])
    (tmp_path / "2.csv").write_bytes(b"PD;Y;Month\n0.2;1;2024-02\n7;0;2024-02\n")
    assert "'7' in row 3 of 2.csv" in refusal("*.csv")


def test_paths_that_hold_no_table(refusal, table, tmp_path):
    table.write_parquet(tmp_path / "loans.parquet")
    assert "Did you mean 'loans.parquet'?" in refusal("loan.parquet")
    assert "x" * 300 in refusal("x" * 300)
    assert "no data file" in refusal("nowhere/*.csv")
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "loans.parquet").read_bytes()[:-20])
    assert "damaged or cut short" in refusal("cut.parquet")
    (tmp_path / "other.csv").touch()
    assert "several kinds" in refusal(".")
    (tmp_path / "_delta_log").mkdir()
    assert "Delta table" in refusal(".")
    assert "not list" in refusal([1])


def test_a_sheet_that_mixes_numbers_and_text_loses_no_digit(load, tmp_path):
    rows = [
        ["month", "y", "pd", "x", "id"],
        [datetime(2024, 1, 31), True, 0.1234567890123, 1.234, "007"],
        ["29.02.2024", 0, "-", "-", 12345678901234],
        ["2024-03-31", "no", 1e-12, "5", 8],
    ]
    write_sheets(tmp_path / "a.xlsx", loans=rows)
    assert load("a.xlsx", features=["x"], id="id").rows.rows() == [
        (1, date(2024, 1, 31), 0.1234567890123, "007", 1.234),
        (0, date(2024, 2, 29), None, "12345678901234", None),
        (0, date(2024, 3, 31), 1e-12, "8", 5.0),
    ]


def test_two_sheets_with_the_columns_need_a_setting(load, refusal, tmp_path):
    header = ["month", "y", "pd"]
    write_sheets(tmp_path / "a.xlsx", Old=[header, [1, 0, 0.1]], New=[header, [2, 0, "x"]])
    assert 'sheet = "Old"' in refusal("a.xlsx")
    assert load("a.xlsx", sheet="old").rows["@score"].to_list() == [0.1]
    assert "'x' in row 2" in refusal("a.xlsx", sheet="New")
    assert "Did you mean 'New'?" in refusal("a.xlsx", sheet="Neww")


def test_a_sheet_with_a_cell_in_its_far_corner_is_refused(refusal, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "month")
        sheet.write("XFD1048576", "x")
    assert "up to XFD1048576" in refusal("a.xlsx")


def test_sas(load, refusal, tmp_path):
    pytest.importorskip("pyreadstat")
    rows = load(str(SAS), period="snapshot", target="bad", id="customer", features=["region"]).rows
    assert rows.rows() == [
        (0, date(2024, 1, 31), 0.025, "007", "Köln"),
        (1, date(2024, 1, 31), 0.5, "008", "Nord"),
        (0, date(2024, 2, 29), 0.125, "009", None),
        (None, date(2024, 2, 29), 0.75, "010", "Nord"),
    ]
    (tmp_path / "cut.sas7bdat").write_bytes(SAS.read_bytes()[:5000])
    assert "cannot be read as a SAS data set" in refusal("cut.sas7bdat")


@pytest.mark.parametrize("name", ["MMYY", "YYQ", "YYMM", "YEAR"])
def test_a_sas_format_that_hides_the_day_is_a_date_too(load, tmp_path, name):
    pytest.importorskip("pyreadstat")
    data = SAS.read_bytes()
    assert data.count(b"DATE") == 1
    (tmp_path / "a.sas7bdat").write_bytes(data.replace(b"DATE", name.encode().ljust(4)))
    assert load("a.sas7bdat", period="snapshot", target="bad").rows["@period"][0] == date(
        2024, 1, 31
    )


@pytest.mark.parametrize(
    "days",
    [
        ["1/21/2024", datetime(2024, 5, 1), "2/13/2024", datetime(2024, 7, 2)],
        [datetime(year, 1, month) for year in (2023, 2024) for month in range(1, 13)],
    ],
)
def test_dates_that_excel_turned_round_are_refused(refusal, tmp_path, days):
    write_sheets(tmp_path / "a.xlsx", loans=[["month", "y", "pd"], *([d, 0, 0.1] for d in days)])
    assert "day and month exchanged" in refusal("a.xlsx", date_order="mdy")


def test_formulas_that_were_never_calculated_are_refused(load, refusal, tmp_path):
    rows = [["month", "y", "pd", "x"], [1, 0, 0.1, "=1+1"], [2, 1, 0.2, "=2+2"]]
    write_sheets(tmp_path / "zeros.xlsx", cover=[["Loans"]], loans=rows)
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None, *row])
    book.save(tmp_path / "blanks.xlsx")
    for name in ("zeros.xlsx", "blanks.xlsx"):
        assert "never calculated, as in cell E2" in refusal(name, features=["x"])
        assert load(name).rows.height == 2
    with xlsxwriter.Workbook(tmp_path / "calculated.xlsx") as calculated:
        sheet = calculated.add_worksheet()
        sheet.write_row(0, 0, rows[0])
        for row in (1, 2):
            sheet.write_row(row, 0, rows[row][:3])
            sheet.write_formula(row, 3, f"=B{row + 1}", None, row - 1)
    assert load("calculated.xlsx", features=["x"]).rows["x"].to_list() == [0, 1]


@pytest.mark.parametrize(
    ("zone", "local"),
    [
        ("Europe/Berlin", [datetime(2024, 2, 1), datetime(2024, 7, 1)]),
        ("Europe/London", [datetime(2024, 2, 1), datetime(2024, 7, 1)]),
        ("Asia/Kolkata", [datetime(2024, 2, 1), datetime(2024, 7, 1)]),
        (
            "America/New_York",
            [datetime(2024, 1, 31, 23, 59, 59), datetime(2024, 6, 30, 23, 59, 59)],
        ),
    ],
)
def test_local_midnight_in_utc_is_refused_until_the_zone_is_set(load, refusal, zone, local):
    stamps = pl.Series(local).dt.replace_time_zone(zone).dt.convert_time_zone("UTC")
    frame = pl.DataFrame({"month": stamps, "y": [0, 1], "pd": [0.1, 0.2]})
    in_pandas = pd.DataFrame(frame.to_dict(as_series=False))
    for source in (frame, frame.write_csv().encode(), in_pandas):
        assert "Set timezone" in refusal(source)
        assert load(source, timezone=zone).rows["@period"].to_list() == [d.date() for d in local]
        assert load(source, timezone="UTC").rows["@period"].equals(stamps.dt.date())


def test_timestamps_with_no_zone_move_only_if_they_look_like_utc(load, refusal):
    data = "month,y,pd\n2024-01-31 {0},0,0.1\n2024-02-29 {0},1,0.2\n"
    for time in ("00:00:00", "18:00:00", "23:59:59"):
        for zone in (None, "America/New_York", "Asia/Tokyo"):
            rows = load(data.format(time).encode(), timezone=zone).rows
            assert rows["@period"][0] == date(2024, 1, 31)
    assert "Set timezone" in refusal(data.format("23:00:00").encode())
    rows = load(data.format("23:00:00").encode(), timezone="Europe/Paris").rows
    assert rows["@period"][0] == date(2024, 2, 1)
    assert "is no time zone" in refusal(data.format("23:00:00").encode(), timezone="Paris")
