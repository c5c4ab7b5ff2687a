import tomllib

import polars as pl
import pytest

from reportlib.config import load_setups
from reportlib.data.check import check_model
from reportlib.data.proposal.propose import propose_settings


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


def problems(path):
    return check_model(*load_setups(path)).problems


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
        "outcome_months": 0,
        "id": "Kundennummer",
        "exposure": "EAD",
        "segments": ["region"],
        "grade": "Rating",
        "grades": ["A", "B", "C", "D", "E"],
        "features": ['x "1"\\', "x2", "noise", "region"],
    }
    assert not proposal.questions and not problems(path)
    said = {guess.split(":")[0] for guess in proposal.guesses}
    assert {"target", "score", "score_kind", "reference", "outcome_months"} <= said


@pytest.mark.parametrize(
    ("score", "kind", "remark"),
    [
        (600 - 40 * pl.col("pd").log(), "higher_is_safer", "Confirm the direction"),
        (100 * pl.col("pd"), "higher_is_riskier", "divide it by 100"),
        (1 - pl.col("pd"), "probability", "LOWER"),
    ],
)
def test_the_direction_is_never_guessed_in_silence(propose, loans, score, kind, remark):
    proposal, model, path = propose(loans().select("month", "y", score=score))
    assert model["score_kind"] == kind
    assert any(remark in guess for guess in proposal.guesses)
    assert not problems(path)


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
    assert [question.split(":")[0] for question in proposal.questions] == ["target", "event"]


def test_ambiguous_dates(propose, loans):
    frame = loans().select("month", "y", "pd")
    proposal, model, path = propose(frame, date_format="%m/%d/%Y")
    assert model["date_order"] == "mdy" and not problems(path)
    later = frame.with_columns(pl.col("month").dt.offset_by("4d"))
    proposal, model, _ = propose(later, date_format="%m/%d/%Y")
    assert "date_order" not in model and proposal.questions[0].startswith("date_order")


def test_columns_that_say_nothing_become_questions(propose):
    proposal, model, _ = propose(pl.DataFrame({"a": [5, 6, 7], "b": [1.5, 9.0, 3.0]}))
    asked = [question.split(":")[0] for question in proposal.questions]
    assert asked == ["target", "score", "period", "reference"]
    assert not model.keys() & set(asked)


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
