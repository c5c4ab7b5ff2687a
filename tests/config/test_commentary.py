import pytest

from reportlib.config import load_setups
from reportlib.config.commentary import load_commentary
from reportlib.errors import SettingsError


def test_the_diagnosis_takes_commentary_but_a_misspelt_chapter_does_not(make_settings, loans):
    path = make_settings(loans(rows=1))
    (setup,) = load_setups(path)

    def comment_on(chapter):
        text = f'[models.m.periods."2023-09"]\ncommentary.{chapter} = "Agreed."'
        path.with_name("commentary.toml").write_text(text, encoding="utf-8")
        return load_commentary(setup, "2023-09").commentary[chapter].text

    assert comment_on("diagnosis") == "Agreed."
    with pytest.raises(SettingsError, match="Did you mean 'diagnosis'"):
        comment_on("diagnose")
