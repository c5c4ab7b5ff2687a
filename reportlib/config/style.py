"""The house style."""

from typing import Literal

from pydantic import Field

from reportlib.config.base import Strict

_COLOUR = r"^#[0-9a-fA-F]{6}$"


class Colours(Strict):
    """The two colours of headings and charts. Those of the lights are fixed."""

    primary: str = Field("#17365d", pattern=_COLOUR)
    accent: str = Field("#2f7f93", pattern=_COLOUR)


class Style(Strict):
    """How reports look. `logo` and `templates` are paths, relative to the settings file."""

    paper: Literal["a4", "letter"] = "a4"
    logo: str | None = None
    colours: Colours = Colours()
    footer: str = ""
    templates: str | None = None
