import tomllib

import polars as pl
import pytest

from reportlib.config import load_setups
from reportlib.data.check import check_model
from reportlib.data.proposal.propose import propose_settings
from reportlib.data.simulate_defaults import simulate_defaults
from reportlib.errors import SettingsError


@pytest.fixture
def propose(tmp_path):
    """propose(frame, **csv): the proposal, its model's table, and the path it was saved at."""

    def run(frame, **csv):
        (tmp_path / "Bestand März.csv").write_bytes(frame.write_csv(**csv).encode("cp1252"))
        proposal = propose_settings(tmp_path / "Bestand März.csv", tmp_path)
        path = tmp_path / "validation.toml"
        path.write_text(proposal.text, encoding="utf-8")
        return proposal, tomllib.loads(proposal.text)["models"]["bestand_marz"], path

    return run


def problems(path, *answers):
    """What `check` finds once the window, and `answers`, are filled in."""
    text = path.read_text(encoding="utf-8").replace("# outcome_months =", "outcome_months = 0")
    answered = path.with_name("answered.toml")
    answered.write_text("\n".join([text, *answers]), encoding="utf-8")
    return check_model(*load_setups(answered)).problems


def asked(proposal):
    """The settings that are left to the user, apart from the window."""
    keys = [question.split(":")[0] for question in proposal.questions]
    assert proposal.text.count("TO FILL IN") == len(keys)
    return [key for key in keys if key not in ("outcome_months", "outcomes_as_of")]


def test_a_german_file_runs_as_proposed(propose, loans):
    names = {"id": "Kundennummer", "month": "Stichtag", "y": "Ausfall 12M", "grade": "Rating"}
    frame = loans().rename(names | {"exposure": "EAD", "x1": 'x "1"\\'})
    frame = frame.with_columns(Name=pl.format("Person {}", pl.int_range(pl.len()) % 40))
    proposal, model, path = propose(
        frame, separator=";", decimal_comma=True, date_format="%d.%m.%Y"
    )
    assert model == {
        "data": "Bestand März.csv",
        "target": "Ausfall 12M",
        "score": "pd",
        "score_kind": "probability",
        "challengers": ["challenger"],
        "period": "Stichtag",
        "frequency": "month",
        "reference": {"until": "2023-03"},
        "id": "Kundennummer",
        "exposure": "EAD",
        "segments": ["region"],
        "grade": "Rating",
        "grades": ["A", "B", "C", "D", "E"],
        "features": ['x "1"\\', "x2", "noise", "region"],
    }
    assert asked(proposal) == ["features"] and not problems(path)
    said = {guess.split(":")[0] for guess in proposal.guesses}
    assert {"target", "score", "score_kind", "reference"} <= said


def test_the_outcome_window_is_asked_and_nothing_runs_without_it(propose, loans):
    proposal, _, path = propose(loans().select("month", "pd", default_12m="y"))
    assert "suggests 12" in proposal.questions[0] and "which day" in proposal.questions[1]
    with pytest.raises(SettingsError, match="outcome_months is missing"):
        load_setups(path)


@pytest.mark.parametrize(
    ("score", "key", "answer"),
    [
        (600 - 40 * pl.col("pd").log(), "score_kind", "higher_is_safer"),
        (600 + 40 * pl.col("pd").log(), "score_kind", "higher_is_riskier"),
        (100 * pl.col("pd"), "score_unit", "percent"),
    ],
)
def test_a_score_that_is_no_probability_does_not_run_unanswered(propose, loans, score, key, answer):
    proposal, model, path = propose(loans().select("month", "y", pd=score))
    assert asked(proposal) == [key] and "score_kind" not in model
    assert "must hold probabilities" in problems(path)[0]
    assert not problems(path, f'{key} = "{answer}"')


def test_an_inverted_probability_is_not_turned_round(propose, loans):
    proposal, model, path = propose(loans().select("month", "y", score=1 - pl.col("pd")))
    assert model["score_kind"] == "probability" and not problems(path)
    assert any("LOWER" in guess for guess in proposal.guesses)


def test_words_name_the_event_but_codes_do_not(propose, loans):
    frame = loans().select("month", "pd", "y")
    _, model, path = propose(frame.with_columns(pl.col("y").replace_strict({0: "Good", 1: "Bad"})))
    assert model["event"] == "Bad" and not problems(path)
    proposal, model, path = propose(frame.with_columns(pl.col("y") + 1))
    assert "event" not in model and "which of '1', '2'" in proposal.questions[0]
    assert "event = " in problems(path)[0]


@pytest.mark.parametrize("name", ["non_default", "is_good"])
def test_a_target_that_marks_the_good_loans_does_not_run_unanswered(propose, loans, name):
    proposal, _, _ = propose(loans().select("month", "pd", (1 - pl.col("y")).alias(name)))
    assert asked(proposal) == ["target", "event"]


def test_ambiguous_dates(propose, loans):
    frame = loans().select("month", "y", "pd")
    proposal, model, path = propose(frame, date_format="%m/%d/%Y")
    assert model["date_order"] == "mdy" and not problems(path)
    later = frame.with_columns(pl.col("month").dt.offset_by("4d"))
    proposal, model, _ = propose(later, date_format="%m/%d/%Y")
    assert "date_order" not in model and proposal.questions[0].startswith("date_order")


def test_columns_that_say_nothing_become_questions(propose):
    proposal, model, _ = propose(pl.DataFrame({"a": [5, 6, 7], "b": [1.5, 9.0, 3.0]}))
    assert asked(proposal) == ["target", "score", "period", "reference", "features"]
    assert model.keys() & set(asked(proposal)) == {"features"}


def test_a_sample_column_stray_words_and_a_scale(propose, loans):
    scale = dict(zip("ABCDE", ["AAA", "AA+", "AA", "BBB-", "B"], strict=True))
    frame = loans().select(
        "month",
        "y",
        "pd",
        sample=pl.when(pl.col("month").dt.month() < 3)
        .then(pl.lit("Test"))
        .otherwise(pl.lit("live")),
        x=pl.when(pl.col("x1") < 2).then(pl.col("x1").cast(pl.String)).otherwise(pl.lit("secret")),
        rating=pl.col("grade").replace(scale),
    )
    _, model, path = propose(frame)
    assert model["reference"] == {"column": "sample", "value": "Test"}
    assert model["missing"] == {"x": ["secret"]}
    assert model["grades"] == list(scale.values())
    assert not problems(path)


def test_no_role_goes_to_a_column_for_lack_of_a_better_one(propose, loans):
    frame = loans(rows=300).select(
        "pd",
        issue_d=pl.col("month").dt.strftime("%b-%Y"),
        loan_status=pl.col("grade").replace({"A": "repaid", "B": "late", "C": "in collection"}),
        Gender=pl.when(pl.col("x1") > 0).then(pl.lit("female")).otherwise(pl.lit("male")),
        LOAN="exposure",
    )
    proposal, model, _ = propose(frame)
    assert asked(proposal) == ["target", "features"] and "'loan_status'" in proposal.questions[0]
    assert (model["period"], model["features"]) == ("issue_d", ["LOAN"]) and "id" not in model


@pytest.mark.parametrize(
    ("columns", "key"),
    [
        ({"y": "default_12m", "flag": "default_24m"}, "target"),
        ({"y": "loan_status", "flag": "default_on_file"}, "target"),
        ({"pd": "pd_old", "other": "pd_new"}, "score"),
        ({"month": "opened", "day": "closed"}, "period"),
    ],
)
def test_equal_candidates_are_a_question(propose, loans, columns, key):
    extras = {"flag": pl.col("x1") > 1, "other": pl.col("challenger"), "day": pl.col("month")}
    frame = loans(rows=300).with_columns(**extras).select(*{"month", "y", "pd", *columns})
    proposal, model, _ = propose(frame.rename(columns))
    assert asked(proposal)[0] == key and not model["features"]
    assert all(repr(name) in proposal.questions[0] for name in columns.values())


NAMES = ["Ada Quill", "Acme Ltd", "Bo van Dam", "O'Hara & Sons", "Zoë Brandt"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("borrower", [f"firm{n}" for n in range(90)]),
        ("col_7", [f"firm{n}" for n in range(90)]),
        ("col_7", NAMES),
        ("portfolio_manager", ["quill", "brandt", "dam"]),
        ("CUSTID", range(1000, 1090)),
        ("cif", range(1000, 1090)),
        ("CUSTNAME", ["quill", "brandt", "dam"]),
        ("overridden", [0, 1]),
        ("approved", [0, 1]),
        ("sample", ["a", "b"]),
        ("sex", ["f", "m"]),
    ],
)
def test_names_keys_and_process_columns_are_not_printed(propose, loans, name, values):
    frame = loans(rows=90, months=72).select("month", "y", "pd", "x1", customer_type="region")
    column = pl.Series(name, list(values)).sample(frame.height, with_replacement=True, seed=0)
    proposal, model, path = propose(frame.with_columns(column))
    assert model["features"] == ["x1", "customer_type"] and name not in model.get("segments", [])
    assert name in (model.get("id"), model.get("overridden")) or name in proposal.questions[-1]
    assert not problems(path)


@pytest.mark.parametrize(
    "leak",
    [
        pl.col("y") * 6 + pl.col("noise"),
        pl.when(pl.col("y") == 1).then("exposure"),
        pl.when(pl.col("y") == 1).then(pl.lit("workout")).otherwise("region"),
    ],
)
def test_a_column_that_gives_the_outcome_away_is_no_feature(propose, loans, leak):
    proposal, model, _ = propose(loans(rows=300).select("month", "y", "pd", "x1", z=leak))
    assert model["features"] == ["x1"] and "equals the outcome" in proposal.questions[-1]


@pytest.mark.parametrize(
    ("labels", "reference", "rows"),
    [(["train", "test"], "train", [450, 450]), (["train", "test", "oot"], "test", [300, 300])],
)
def test_a_file_with_no_dates_runs_as_proposed(propose, loans, labels, reference, rows):
    frame = loans(rows=100).select("y", "pd", sample=pl.Series(labels * (900 // len(labels))))
    proposal, model, path = propose(frame)
    assert not proposal.questions and model["reference"]["value"] == reference
    assert check_model(*load_setups(path)).periods["rows"].to_list() == rows


def test_numbers_that_may_be_codes_are_a_question(propose, loans):
    frame = loans(rows=300).select("month", "y", "pd", "x1", office=4100 + pl.col("exposure") % 40)
    proposal, model, path = propose(frame)
    assert asked(proposal) == ["categorical"] and "'office'" in proposal.questions[-1]
    assert model["features"] == ["x1", "office"] and not problems(path)


@pytest.mark.parametrize(
    ("realised", "estimate", "kind"),
    [
        ("lgd_realised", "lgd_predicted", "lgd"),
        ("RealizedLGD", "LGD", "lgd"),
        ("lgd", "lgd_est", "lgd"),
        ("actual_loss_rate", "lgd", "lgd"),
        ("observed CCF", "prediction", "ccf"),
    ],
)
def test_a_file_of_defaults_is_no_pd(propose, realised, estimate, kind):
    frame = simulate_defaults(1500).select(
        "default_date",
        "closed_date",
        "utilisation",
        pl.col("lgd_realised").alias(realised),
        pl.col("lgd_estimate").alias(estimate),
        pool="lgd_pool",
        cured=pl.col("lgd_realised") == 0,
        default_flag=1,
        recovered=pl.col("exposure") * (1 - pl.col("lgd_realised")),
    )
    proposal, model, path = propose(frame)
    assert (model["kind"], model["target"], model["score"]) == (kind, realised, estimate)
    assert (model["period"], model["grade"]) == ("default_date", "pool")
    assert model.get("resolved") == ("closed_date" if kind == "lgd" else None)
    assert not {"cured", "recovered"} & {*model["features"]}
    assert not asked(proposal) and not problems(path)


@pytest.mark.parametrize(
    ("realised", "estimate", "target"), [("loss_rate", "lgd", None), ("lgd", "prediction", "lgd")]
)
def test_a_lone_lgd_beside_a_cure_flag_is_no_probability(propose, realised, estimate, target):
    frame = simulate_defaults(600).select(
        "default_date",
        pl.col("lgd_realised").alias(realised),
        pl.col("lgd_estimate").alias(estimate),
        cured=pl.col("lgd_realised") == 0,
    )
    model = propose(frame)[1]
    assert (model["kind"], model.get("target"), model["score"]) == ("lgd", target, estimate)


def test_a_pd_with_an_lgd_beside_it_stays_a_pd(propose, loans):
    frame = loans().with_columns(
        lgd=pl.col("x1").abs() / 9, lgd_realised=pl.col("y") * pl.col("pd")
    )
    model = propose(frame)[1]
    assert "kind" not in model and (model["target"], model["score"]) == ("y", "pd")


def test_a_banks_abbreviations_and_a_pd_in_percent(propose, loans):
    frame = loans(rows=300).select(
        "month",
        "x1",
        DEF_FLAG_12M=pl.col("y").replace_strict({0: "N", 1: "Y"}),
        PD_12M_PCT=100 * pl.col("pd"),
        RATING_CLASS=pl.col("grade").replace_strict(list("ABCDE"), [5, 4, 3, 2, 1]),
        months_at_address=pl.int_range(pl.len()) % 90,
    )
    proposal, model, path = propose(frame)
    assert (model["target"], model["score_unit"]) == ("DEF_FLAG_12M", "percent")
    assert model["grades"] == list("54321") and model["features"] == ["x1", "months_at_address"]
    assert not asked(proposal) and not problems(path)


def test_percentages_that_are_all_under_1_are_a_question(propose, loans):
    proposal, model, _ = propose(loans(rows=300).select("month", "y", pl.col("pd").alias("PD %")))
    assert "score_unit" not in model and "If 0.5 means 0.5%" in proposal.questions[-1]


def test_the_only_flag_is_no_feature_while_the_target_is_open(propose, loans):
    proposal, model, _ = propose(loans(rows=300).select("month", "pd", "x1", f90="y"))
    assert "'f90'" in proposal.questions[0] and model["features"] == ["x1"]


@pytest.fixture
def applications(loans):
    """Points that pass from 700, with every 20th decision overridden. The declined are coded 0."""
    frame = loans(rows=300).select("month", "x1", "y", points=(600 - 40 * pl.col("pd").log()) // 1)
    is_approved = (pl.col("points") >= 700) ^ (pl.int_range(pl.len()) % 20 == 0)
    return frame.with_columns(approved=is_approved, y=pl.col("y") * is_approved)


@pytest.mark.parametrize(
    ("name", "yes", "no"), [("APP_STATUS", "ACCEPT", "DECLINE"), ("is_approved", "Y", "N")]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_scorecards_decisions_show_its_cutoff(propose, applications, name, yes, no, sign):
    frame = applications.with_columns(
        pl.col("approved").replace_strict({True: yes, False: no}), pl.col("points") * sign
    )
    proposal, model, path = propose(frame.rename({"approved": name}))
    assert (model["decision"], model["target"], model["features"]) == (name, "y", ["x1"])
    assert asked(proposal) == ["score_kind", "cutoff"]
    assert f"at about {sign * 700}." in proposal.questions[1]
    assert not problems(path, 'score_kind = "higher_is_safer"')


@pytest.mark.parametrize(
    ("name", "yes", "no"), [("decision", "A", "R"), ("status", "Paid out", "Declined")]
)
def test_decisions_in_unknown_codes_are_a_question(propose, applications, name, yes, no):
    codes = pl.col("approved").replace_strict({True: yes, False: no}).alias(name)
    proposal, model, _ = propose(applications.with_columns(codes).drop("approved"))
    assert model["features"] == ["x1"]
    assert "decision" not in model and "approved and declined" in proposal.questions[0]


def test_a_flag_that_marks_the_declined_is_not_taken_for_approvals(propose, applications):
    frame = applications.with_columns(decision=~pl.col("approved")).drop("approved")
    assert "decision" not in propose(frame)[1]


@pytest.mark.parametrize("challenger", [pl.col("points") + pl.col("x1"), pl.col("points") / 2000])
def test_a_challenger_is_not_taken_for_the_model(propose, applications, challenger):
    model = propose(applications.with_columns(score_challenger=challenger))[1]
    assert model["score"] == "points"


def test_a_large_book_is_guessed_from_some_rows_of_every_month(loans, tmp_path, monkeypatch):
    by_customer = loans(4000, 12).sort(pl.int_range(48_000) % 4000, "month")
    by_customer.write_parquet(path := tmp_path / "loans.parquet")
    whole = propose_settings(path, tmp_path)
    monkeypatch.setattr("reportlib.data.sources.files.MAX_SURVEYED_ROWS", 24_000)
    some = propose_settings(path, tmp_path)
    assert tomllib.loads(some.text) == tomllib.loads(whole.text)
    assert some.guesses[0] == "The guesses rest on one row in 2. `check` reads all 48,000."
