import polars as pl
import pytest

from reportlib.errors import SettingsError


def frame(**columns):
    usual = {"month": ["2024-01", "2024-01", "2024-02"], "y": [0, 1, 0], "pd": [0.1, 0.2, 0.3]}
    return pl.DataFrame(usual | columns)


def test_all_problems_are_raised_at_once(refusal):
    data = b"month,y,pd,w,g,z\n2024-01,0,2.5,1,A,1\n2024-13,2,30,,Z,1\n"
    lines = refusal(data, weight="w", grade="g", grades=["A"], features=["zz"]).splitlines()
    expected = [
        "no column 'zz'",
        "'2' in row 3",
        "'month', row 3",
        "divide them by 100",
        "weight",
        "'Z'",
    ]
    assert len(lines) == len(expected)
    for line, part in zip(lines, expected, strict=True):
        assert line.startswith("m: ") and part in line


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"pd": [0.1, -1.0, 0.3]}, {}, "-1 in row 2. If these are codes for no score"),
        ({"pd": [1.0, float("inf"), 3.0]}, {"score_kind": "higher_is_safer"}, "infinite"),
        ({"c": [0.1, 0.2, 3.0]}, {"challengers": ["c"]}, "'c' must hold probabilities"),
        ({"w": [1, -1, 1]}, {"weight": "w"}, "-1 in row 2"),
        ({"w": [0, 0, 0]}, {"weight": "w"}, "every row a weight of 0"),
        ({"w": [1.0, 1.5, 1.0]}, {"weight": "w", "weight_kind": "frequency"}, "no whole number"),
        ({"e": [1, None, -5]}, {"exposure": "e"}, "negative exposure in 1 of 3 rows"),
        ({"y": [1, None, 1]}, {}, "write 0 where there was no event"),
        ({"s": list("aab")}, {"reference": {"column": "s", "value": "c"}}, "holds 'a', 'b'"),
        ({"x": [1, 2, 3]}, {"features": ["x"], "categorical": ["xx"]}, "Did you mean 'x'?"),
        ({}, {"special": {"pd": -1}}, "'pd', which is no numeric feature"),
        ({}, {"missing": {"pdd": [-1]}}, "Did you mean 'pd'?"),
        ({"^a.*$": [1, 2, 3]}, {"features": ["^a.*$"]}, "Rename it"),
        ({"x": list("abc")}, {"features": ["x"], "ranges": {"x": [0, 1]}}, "must hold numbers"),
        ({}, {"where": "aproved = 1"}, "no column 'aproved'"),
        ({}, {"where": "pd >"}, "cannot be applied"),
        ({}, {"where": "pd + 1"}, "not true or false"),
        ({}, {"where": "pd > 1"}, "No row meets"),
        ({}, {"where": "pd > AVG(pd)"}, "each row by itself"),
        ({}, {"where": "pd > 0) AS a FROM self WHERE (pd > 0"}, "cannot be applied"),
    ],
)
def test_refusals(refusal, columns, settings, message):
    assert message in refusal(frame(**columns), **settings)


def test_limits(refusal):
    many = frame().sample(100_001, with_replacement=True, seed=0).with_row_index("x")
    assert "100,001 values, and the limit is 250" in refusal(many, segments=["x"])
    assert "limit is 100,000" in refusal(many, features=["x"], categorical=["x"])
    assert "limit is 2,000" in refusal(many, features=[f"x{n}" for n in range(2001)])
    assert "Is it the period?" in refusal(many, period="x")


def test_float32_stays_on_the_edge_of_its_range(load):
    data = frame().sample(3000, with_replacement=True, seed=0)
    data = data.with_columns(x=(0.1 - pl.int_range(3000) / 1e5).cast(pl.Float32))
    assert load(data, features=["x"], ranges={"x": [0, 0.1]}).rows["x"].max() == 0.1
    assert load(data, features=["x"]).rows["x"].to_list() == data["x"].to_list()


def test_grades_take_the_order_of_the_scale(load):
    scale = [f"R{n}" for n in range(1, 11)]
    rows = load(frame(g=["R10", " r2", None]), grade="g", grades=scale).rows
    assert rows["@grade"].to_list() == [9, 1, None]


@pytest.mark.parametrize(
    "where",
    [
        "approved = 1",
        "live",
        "live = true",
        "branch = '12'",
        "branch IN (12, 13)",
        "\"Loan Type\" LIKE 'car%'",
        "month < '2024-02-01' AND approved IS NOT NULL",
        "Month <= DATE '2024-01-31' AND approved > 0 -- a remark",
    ],
)
def test_where_and_faults_outside_it(load, where):
    data = (
        b"month;y;pd;w;approved;live;branch;Loan Type\n"
        b"31.01.2024;0;0,1;1;1;TRUE;12;car loan\n"
        b"31.01.2024;refused;none given;;;;7;\n"
        b"29.02.2024;9;250;-1;0;FALSE;7;home\n"
    )
    rows = load(data, where=where, weight="w").rows
    assert rows["@in_scope"].to_list() == [True, False, False]
    assert rows["@score"][0] == 0.1
    assert rows["@period"].null_count() == 0


class TestOutcomes:
    @pytest.fixture
    def joined(self, tmp_path):
        def settings(text, **outcomes):
            (tmp_path / "y.csv").write_bytes(text)
            return {"outcomes": {"data": "y.csv", "key": "id"} | outcomes}

        return settings

    scored = frame(id=["01", "2", None]).drop("y")

    def test_unmatched_and_repeated_keys_are_counted(self, load, joined):
        loaded = load(self.scored, **joined(b"ID;Y\n2;0\n2;0\n2;\n9;1\n;1\n"))
        assert loaded.rows["@target"].to_list() == [None, 0, None]
        assert loaded.rows["@matched"].to_list() == [False, True, False]
        assert loaded.counts == {
            "Outcomes with no key": 1,
            "Outcomes that repeat a key": 2,
            "Outcomes that match no scored row": 1,
        }

    def test_dates_match_however_they_are_written(self, load, joined):
        scored = frame(id=[1, 2, 1], month=["2024-01-31", "2024-01-31", "2024-02-29"]).drop("y")
        text = b"id;month;y\n1;29.02.2024;1\n2;31.01.2024;0\n1,0;31.01.2024;0\n"
        rows = load(scored, **joined(text, key=["id", "month"])).rows
        assert rows["@target"].to_list() == [0, 0, 1]

    def test_a_list_of_events_alone(self, load, refusal, joined):
        assert "no_event" in refusal(self.scored, **joined(b"id,y\n2,1\n"))
        rows = load(self.scored, **joined(b"id,y\n2,1\n", unmatched="no_event")).rows
        assert rows["@target"].to_list() == [0, 1, None]

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            (
                b"id,y\n2,0\n2,1\n",
                "one key both outcomes in 2 of 2 rows: '0' in row 2, '1' in row 3",
            ),
            (b"id,y\n1,0\n2,1\n", "leading zeros"),
            (b"id,y\n8,0\n", "No outcome matches"),
            (b"key,y\n2,0\n", "In the outcomes: There is no column 'id' in y.csv"),
        ],
    )
    def test_refusals(self, refusal, joined, text, message):
        assert message in refusal(self.scored, **joined(text))


def test_a_separate_reference(load, refusal, tmp_path):
    (tmp_path / "dev.csv").write_bytes(b"Y;PD;term;none\n0;0,1;36;\n1;0,2;open;\n")
    data = frame(term=[36, 60, 36], age=[1, 2, 3], none=["a", "b", "c"])
    settings = {"reference": {"data": "dev.csv"}, "features": ["term", "age", "none"]}
    loaded = load(data, **settings)
    assert loaded.reference.rows() == [(0, 0.1, "36", None), (1, 0.2, "open", None)]
    assert loaded.rows["term"].to_list() == ["36", "60", "36"]
    assert "The reference has no column 'age'." in loaded.notes
    (tmp_path / "dev.csv").write_bytes(b"y,score\n0,0.1\n")
    assert "In the reference: There is no column 'pd' in dev.csv" in refusal(data, **settings)


@pytest.mark.parametrize(
    "settings",
    [{"encoding": "latin-99"}, {"encoding": "hex"}, {"decimal": ";"}, {"data": {"query": "x"}}],
)
def test_a_bad_source_setting_gets_one_message(setup_for, settings):
    with pytest.raises(SettingsError) as caught:
        setup_for(**settings)
    assert len(caught.value.args) == 1


@pytest.mark.parametrize("second", [("1", "0"), ("Y", "N"), ("ja", "nein"), ("1.0", "0.0")])
def test_a_flag_is_one_value_however_an_export_writes_it(load, tmp_path, second):
    text = "month,y,pd,owner\n2024-01,0,0.1,{}\n2024-01,1,0.2,{}\n"
    (tmp_path / "1.csv").write_text(text.format("True", "False"))
    (tmp_path / "2.csv").write_text(text.format(*second))
    settings = {"features": ["owner"], "segments": ["owner"]}
    together = load("*.csv", **settings)
    apart = load("2.csv", reference={"data": "1.csv"}, **settings)
    for role in ("owner", "@segment:owner"):
        assert together.rows[role].to_list() == ["true", "false"] * 2
        assert apart.rows[role].to_list() == apart.reference[role].to_list() == ["true", "false"]


def test_a_label_is_one_category_in_any_case_or_unicode_form_but_an_id_is_not(load):
    data = frame(region=["SÜD", "S\u00fcd", "Su\u0308d"], id=["a1", "A1", "b1"])
    for rows in (data, data.reverse()):
        loaded = load(rows, features=["region"], segments=["region"], id="id")
        assert {*loaded.rows["region"], *loaded.rows["@segment:region"]} == {"S\u00fcd"}
        assert loaded.rows["@id"].n_unique() == 3
        assert "several ways" in loaded.notes[0]


def test_where_does_not_miss_another_spelling(load, refusal):
    data = frame(region=["APAC", "apac", "EU"])
    assert "'apac' in row 2" in refusal(data, where="region <> 'APAC'")
    for where in ("LOWER(region) <> 'apac'", "region NOT IN ('APAC', 'apac')", "region = 'EU'"):
        assert load(data, where=where).rows["@in_scope"].to_list() == [False, False, True]


def test_na_is_refused_where_its_meaning_decides_the_population(load, refusal):
    data = frame(region=["APAC", "NA", "EU"])
    text, where = data.write_csv().encode(), "region <> 'APAC'"
    assert "'NA' in row 3. Set missing" in refusal(text, where=where)
    assert "'NA' in row 3. Set missing" in refusal(text, where="region = 'NA'")
    for source, settings, expected in (
        (data, {"where": where}, [False, True, True]),
        (text, {"where": where, "missing": {"region": []}}, [False, True, True]),
        (text, {"where": where, "missing": {"region": ["NA"]}}, [False, False, True]),
        (text, {"where": "region = 'EU'"}, [False, False, True]),
    ):
        assert load(source, **settings).rows["@in_scope"].to_list() == expected


@pytest.mark.parametrize("cells", [[2.6, 0.5, 100.0], ["2.6%", "0.5%", "100%"]])
def test_a_score_in_percent(load, cells):
    rows = load(frame(pd=cells, c=cells), score_unit="percent", challengers=["c"]).rows
    assert rows["@score"].to_list() == rows["@challenger:c"].to_list() == [0.026, 0.005, 1]


def test_a_reference_needs_all_of_the_columns_of_where_or_none(load, refusal, tmp_path):
    data = frame(approved=[1, 1, 1], product=["car", "home", "car"])
    settings = {"reference": {"data": "dev.csv"}, "where": "approved = 1 AND product = 'car'"}
    (tmp_path / "dev.csv").write_bytes(b"y,pd,product\n0,0.1,car\n1,0.2,home\n")
    assert "no column 'approved' in dev.csv" in refusal(data, **settings)
    (tmp_path / "dev.csv").write_bytes(b"y,pd\n0,0.1\n1,0.2\n")
    assert load(data, **settings).reference.height == 2
