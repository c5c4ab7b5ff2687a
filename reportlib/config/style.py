"""The house style."""

from typing import Literal

from pydantic import Field

from reportlib import theme
from reportlib.config.base import Strict

_COLOUR = r"^#[0-9a-fA-F]{6}$"


class Colours(Strict):
    """The two colours of headings and charts. Those of the lights are fixed."""

    primary: str = Field(theme.PRIMARY, pattern=_COLOUR)
    accent: str = Field(theme.ACCENT, pattern=_COLOUR)


class Style(Strict):
    """How reports look. `logo` and `templates` are paths, relative to the settings file.

    `font` names a typeface in the folder `fonts` of `templates`.
    """

    paper: Literal["a4", "letter"] = "a4"
    logo: str | None = None
    colours: Colours = Colours()
    font: str = Field(theme.FONT, pattern=r"^[\w -]+$")
    footer: str = Field("", max_length=240)
    templates: str | None = None
