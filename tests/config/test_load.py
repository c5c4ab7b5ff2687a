from datetime import date

import pytest

from reportlib.config import load_setups
from reportlib.errors import SettingsError
from reportlib.store import bundle, index, outputs

MODEL = """
data = "loans.csv"
target = "y"
score = "pd"
period = "month"
reference = { until = "2023-03" }
outcome_months = 0
"""


@pytest.fixture
def load(tmp_path):
    def from_text(text, models=(), overrides=None, encoding="utf-8"):
        path = tmp_path / "validation.toml"
        path.write_text(text, encoding=encoding)
        return load_setups(path, models, overrides)

    return from_text


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ('featurs = ["a"]', "'featurs' is not a setting. Did you mean 'features'?"),
        ("[policy]\npsy = { amber = 0.1 }", "Did you mean 'psi'?"),
        ("[report]\ntitel = 'x'", "Did you mean 'title'?"),
        ("[policy]\npsi = { amber = 0.3 }", "must not be above red"),
        ('features = "a"', "features should be a list"),
        ('id = "Customer ID"\nsegments = ["customer_id"]', "id column 'Customer ID' cannot be"),
        ('id = "c"\nfeatures = ["c"]', "id column 'c' cannot be"),
        ('features = ["y"]', "would reveal outcomes"),
        ('grade = "rating"', "grades is missing"),
        ('features = ["a", "a"]', "lists 'a' twice"),
        ("cutoff = 8", "a probability lies from 0 to 1"),
        ('score = "pd_v2"', "is there twice"),
        ("[models.m]", "is there twice"),
        ("cutoff = 545", "If the score is points, set score_kind"),
        ("outcomes_as_of = 30.09.2024", "with the year first"),
        ('outcomes_as_of = "30/09/2024"', "with the year first"),
        ('frequency = "monthly"', "'month'"),
        ('where = "C:\\data"', "not valid TOML"),
    ],
)
def test_bad_settings_name_the_cause(load, extra, message):
    with pytest.raises(SettingsError) as error:
        load(f"[models.m]{MODEL}{extra}")
    assert message in str(error.value)


def test_problems_of_all_models_come_at_once(load):
    with pytest.raises(SettingsError) as error:
        load(f"[models.a]{MODEL}seed = 'x'\n[models.b]\ndata = 'x.csv'")
    assert "models.a.seed" in str(error.value)
    assert "models.b.target is missing" in str(error.value)


def test_each_conflict_has_a_line_of_its_own(load):
    with pytest.raises(SettingsError) as error:
        load(f'[models.m]{MODEL}grade = "rating"\nfeatures = ["y"]')
    first, second = str(error.value).splitlines()
    assert "in models.m, grades is missing" in first and "in models.m, the target" in second


def test_a_missing_setting_says_what_to_write(load):
    with pytest.raises(SettingsError, match=r"outcome_months is missing.*outcomes_as_of"):
        load("[models.m]" + MODEL.replace("outcome_months = 0", ""))


def test_an_outcome_window_needs_a_cut_off(load):
    with pytest.raises(SettingsError, match="outcomes_as_of is missing"):
        load(f"[models.m]{MODEL}", overrides={"outcome_months": "12"})


def test_names_and_periods_stay_as_typed(load):
    (setup,) = load("[models.007]" + MODEL.replace('"2023-03"', "2024.10"), ["007"])
    assert (setup.name, setup.model.reference.until) == ("007", "2024.10")


@pytest.mark.parametrize("spelling", ["2025-03-31", '"2025-03-31"'])
def test_a_date_may_be_quoted(load, spelling):
    (setup,) = load(f"[models.m]{MODEL}outcomes_as_of = {spelling}")
    assert setup.model.outcomes_as_of == date(2025, 3, 31)


def test_a_byte_order_mark_is_no_problem(load):
    assert load(f"[models.m]{MODEL}", encoding="utf-8-sig")[0].name == "m"


@pytest.mark.parametrize("name", ["contracts", "com10", "pd.v2", "Firmenkunden Süd"])
def test_a_model_name_may_resemble_a_reserved_one(load, name):
    assert load(f'[models."{name}"]{MODEL}')[0].name == name


def test_model_names_differ_by_more_than_their_unicode_form(load):
    with pytest.raises(SettingsError, match="own folder"):
        load(f'[models."s\u00fcd"]{MODEL}[models."Su\u0308d"]{MODEL}')


@pytest.mark.parametrize(
    "name",
    [
        *("../up", "a/b", "dot.", " a", "貸" * 90),
        *("con", "con.txt", "NUL .tar.gz", "COM¹", "conout$"),
        *(index.FILE, bundle.CHECKSUMS.lower(), outputs.FAILED, outputs.STAGING, outputs.LOCK),
    ],
)
def test_a_model_name_must_suit_a_folder(load, name):
    with pytest.raises(SettingsError, match="own folder"):
        load(f'[models."{name}"]{MODEL}')


def test_defaults_and_policies_merge_key_by_key(load):
    first, second = load(
        f"[policy]\npsi.red = 0.5\nmin_events = 20\n[defaults]{MODEL}"
        "[models.a]\n[models.b]\nreference = { column = 's', value = 1 }\npolicy.psi.amber = 0.2"
    )
    assert first.model.policy.psi.model_dump() == {"amber": 0.1, "red": 0.5}
    assert second.model.policy.psi.model_dump() == {"amber": 0.2, "red": 0.5}
    assert second.model.policy.min_events == 20
    assert second.model.reference.model_dump(exclude_none=True) == {"column": "s", "value": "1"}


@pytest.mark.parametrize("features", ["a,b", '["a", "b"]', "[a, b]", ["a", "b"]])
def test_overrides_are_typed_by_their_key(load, features):
    overrides = {"score": "007", "reference.until": "2023.10", "cutoff": "0.1", "where": ""}
    (setup,) = load(f"[models.m]{MODEL}where = 'x'", overrides=overrides | {"features": features})
    model = setup.model
    assert (model.score, model.reference.until, model.cutoff) == ("007", "2023.10", 0.1)
    assert (model.features, model.where) == (("a", "b"), None)
    assert setup.what_if["score"] == "007"


def test_a_misspelt_override_or_model_names_the_nearest(load):
    with pytest.raises(SettingsError, match="Did you mean 'score'"):
        load(f"[models.m]{MODEL}", overrides={"scor": "x"})
    with pytest.raises(SettingsError, match="Did you mean 'retail'"):
        load(f"[models.retail]{MODEL}", ["retial"])


def test_the_id_is_no_feature_under_any_spelling_that_finds_its_column(loans, make_settings):
    with pytest.raises(SettingsError, match="its values would be printed"):
        load_setups(make_settings(loans(rows=1), id="id", features=["\ufeffID"]))


@pytest.mark.parametrize(
    ("line", "name"),
    [('title =\u00a0"PD"', "no-break space"), ("title = “PD”", "left double quotation mark")],
)
def test_a_character_pasted_from_a_document_is_named(load, line, name):
    with pytest.raises(SettingsError, match=f"line 9, .* There is a {name} there"):
        load(f"[models.m]\n{MODEL}{line}")
