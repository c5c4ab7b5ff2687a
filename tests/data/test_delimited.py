import gzip

import pytest
from polars.testing import assert_frame_equal

from reportlib.data import limits

GERMAN = """\
Kreditbestand, März 2024;;;;;;;;;
Erstellt von;Risiko;;;;;;;;
;;;;;;;;;
 ID ;Month;Y;PD;Income;LIMIT;Region;Secured;Rating;Unused
007;31.01.2024;nein;2,6%;1.234,50 €;1.000;Köln;WAHR;1;x
010;31.01.2024;ja;50%;#NV;2.500;"Île; de, France";FALSCH;10,0;
;;;;;;;;;
123;29.02.2024 00:00;nein;12,34567890123%;1.250.000,00 €;999;#N/A;;2;
000;01.03.2024;;;-300,00 €;12.000; None ;WAHR;NA;
;;;;;;;;;
""".replace("\n", "\r\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_a_german_excel_csv_equals_the_clean_table(load, table, every_role, encoding):
    loaded = load(GERMAN.encode(encoding), **every_role)
    assert_frame_equal(loaded.rows, load(table, **every_role).rows, check_exact=True)
    assert "Empty rows skipped in loans.csv: 2." in loaded.notes


@pytest.mark.parametrize(
    "save",
    [
        lambda t: t.write_csv().encode(),
        lambda t: gzip.compress(t.write_csv(separator="\t").encode()),
        lambda t: t.write_csv(separator="|", quote_style="always").encode("utf-8-sig"),
        lambda t: t.write_csv(line_terminator="\r").encode(),
        lambda t: t.write_csv(line_terminator="\r\r\n").encode(),
        lambda t: t.write_csv(line_terminator=",\n").encode(),
        lambda t: t.write_csv(null_value="NULL").strip().encode(),
        lambda t: t.write_csv(date_format="%d%b%Y:00:00:00", null_value=".").encode(),
        lambda t: t.write_csv(date_format="%m/%d/%y").encode(),
        lambda t: b"sep=;\n" + t.write_csv(separator=";").encode(),
        lambda t: b'"A title\nof two lines"\n\n' + t.write_csv().encode(),
        lambda t: t.write_csv().encode() + b"\n(4 rows affected)\n",
        lambda t: t.write_csv().encode() + b"Total,,1,0.65,,,,,\n",
    ],
)
def test_other_ways_to_save_a_table(load, table, every_role, save):
    expected = load(table, **every_role).rows
    assert_frame_equal(load(save(table), **every_role).rows, expected, check_exact=True)


def test_encoding_overrides_the_guess(load, refusal):
    data = "month,y,pd,city\n2024-01,0,0.1,Łódź\n".encode("cp1250")
    assert load(data, features=["city"], encoding="cp1250").rows["city"][0] == "Łódź"
    assert "set encoding" in load(data, features=["city"]).notes[0]
    assert "is not in utf-8" in refusal(data, encoding="utf-8")


@pytest.mark.parametrize(
    ("written", "setting"), [("utf-16-be", "utf-16"), ("utf-8", "utf-8"), ("utf-8", "cp1250")]
)
def test_a_byte_order_mark_settles_the_encoding(load, written, setting):
    data = "\ufeffmonth,y,pd,city\n2024-01,0,0.1,Łódź\n".encode(written)
    loaded = load(data, features=["city"], encoding=setting)
    assert loaded.rows["city"][0] == "Łódź" and not loaded.notes


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['"a\n""b"",\nc"', "d"], ['a\n"b",\nc', "d"]),
        (['5" disk', '3" disk'], ['5" disk', '3" disk']),
        ([' "a,b"', '""'], ["a,b", None]),
    ],
)
def test_quotes(load, cells, expected):
    data = "month,note,y,pd\n" + "".join(f"2024-01,{cell},0,0.1\n" for cell in cells)
    rows = load(data.encode(), features=["note"]).rows
    assert rows["note"].to_list() == expected
    assert rows["@score"].to_list() == [0.1, 0.1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-01,Smith, John,0,0.1,", "Row 4 of loans.csv has 6 cells, but the header has 5"),
        ("2024-01,x,0,0,1,5", "must stand in quotation marks"),
        ("2024-01,x,0,0.", "Row 4 of loans.csv has 4 cells"),
        ('2024-01,"x,0,0.1,5', "quotation mark in row 4"),
    ],
)
def test_a_row_whose_values_may_have_slid_is_refused(refusal, row, message):
    data = "month,name,y,pd,unused\n" + "2024-01,x,0,0.1,5\n" * 2 + row
    assert message in refusal(data.encode())


def test_rows_are_numbered_as_a_spreadsheet_shows_them(refusal):
    data = b'Title\n\nmonth,y,pd,note\n2024-01,0,0.1,"a\nb"\n\n2024-01,0,oops,c\n'
    assert "1 of 2 rows: 'oops' in row 6" in refusal(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "loans.csv is empty"),
        (b"month,y,pd\n", "no row below the header"),
        (b"month,y,pd,PD \n2024-01,0,0.1,0.2\n".replace(b"pd", b"Pd"), "columns 3 and 4"),
        (b"month,y,pd_\n2024-01,0\0,0.1\n", "is not a CSV"),
        (b"month,y,pds\n2024-01,0,0.1\n", "no column 'pd' in loans.csv. Did you mean 'pds'?"),
        (gzip.compress(b"month,y,pd\n" * 99)[:-9], "damaged or cut short"),
        (b",".join([b"c"] * 20_001), "20,001 columns, and the limit is 20,000"),
    ],
    ids=range(7),
)
def test_unusable_files(refusal, data, message):
    assert message in refusal(data)


def test_an_exact_name_wins_over_a_similar_one(load):
    assert load(b"month,y,PD,pd\n2024-01,0,0.1,0.2\n").rows["@score"][0] == 0.2


def test_a_file_that_unpacks_too_far_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 1000)
    assert "limit for a compressed file" in refusal(gzip.compress(b"0" * 10**6))


@pytest.mark.parametrize("between", [0, 100])
@pytest.mark.parametrize("line", ["2024-01,0,0.1,{}\n", "{},2024-01,0,0.1\r\n"])
@pytest.mark.parametrize("other", ["none", '3" disk'])
def test_rows_between_two_stray_quotes_do_not_vanish(refusal, line, between, other):
    header = line.format("note").replace("2024-01,0,0.1", "month,y,pd")
    notes = [other, '"Corner shop', *["none"] * between, 'Pipes 12"', "none"]
    message = refusal((header + "".join(map(line.format, notes))).encode())
    assert "row 3 of loans.csv opens a cell that holds lines which look like rows" in message
    assert f"({between + 1} in all)" in message


def test_a_cell_may_hold_lines_of_prose(load):
    data = b'month,y,pd,note\n2024-01,0,0.1,"Called\nlate, again, no reply, twice"\n'
    assert load(data).rows.height == 1


@pytest.mark.parametrize("remark", ["Second batch", "Second batch,,"])
def test_a_remark_between_rows_is_skipped_and_counted(load, remark):
    loaded = load(f"month,y,pd\n2024-01,0,0.1\n{remark}\n2024-02,1,0.2\n".encode())
    assert loaded.rows["@score"].to_list() == [0.1, 0.2]
    assert loaded.notes == ["Remarks skipped in loans.csv: 1, from row 3."]


@pytest.mark.parametrize(("first", "second"), [("Jan 2024", "Feb 2024"), ("Wave 1", "Wave 1")])
def test_a_row_with_nothing_but_its_period_is_no_remark(load, first, second):
    assert load(f"month,y,pd\n{first},0,0.1\n{second},,\n".encode()).rows.height == 2
