"""A report's cover, from its portfolio, commentary and house style."""

import base64
from calendar import month_name
from pathlib import Path
from typing import Any

from reportlib.config import Setup, scorecard
from reportlib.config.applicable import limits_of
from reportlib.config.commentary import Commentary
from reportlib.config.style import Style
from reportlib.data.portfolio import Portfolio
from reportlib.errors import SettingsError
from reportlib.results import Cover
from reportlib.sections.requested import requested_tests

MAX_LOGO_BYTES = 2_000_000
_LOGO_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}


def make_cover(portfolio: Portfolio, commentary: Commentary, logo: bytes | None) -> Cover:
    """A cover from what has already been read."""
    setup, model, period = portfolio.setup, portfolio.model, portfolio.current
    judged = portfolio.judged.label if portfolio.judged else None
    facts = {
        "Model ID": commentary.id,
        "Model version": commentary.version,
        "Owner": commentary.owner,
        "Reference": portfolio.reference_span,
        "Latest period with outcomes": judged or "None yet",
        "Annual cohort": f"Each {month_name[model.cohort_month]}" if model.cohort_month else "",
        "Outcomes known as of": str(model.outcomes_as_of or ""),
    }
    last_day = period.period.last_day if period.period else None
    return Cover(
        title=setup.report.title,
        institution=setup.report.institution,
        model=setup.name,
        model_name=model.title or setup.name,
        period=period.label,
        reference=portfolio.reference_span,
        judged=judged,
        facts=[(name, fact) for name, fact in facts.items() if fact],
        style=_style(setup, logo),
        commentary=commentary.model_dump(mode="json"),
        required=model.traits.required,
        expected=("data", *scorecard.expected_chapters(model)),
        chapters=model.traits.chapters,
        window=portfolio.window.label if portfolio.window else None,
        headline=model.traits.headline,
        as_of=str(last_day or model.outcomes_as_of or ""),
        limits=model.policy.model_dump(mode="json", include=set(limits_of(model))),
        what_if=_what_if(setup),
        notice=setup.report.notice,
        nouns=model.nouns,
        kind=model.kind,
        id_column=model.id or "",
        requested=requested_tests(model),
    )


def identity(portfolio: Portfolio) -> tuple[str, ...]:
    """A portfolio's model, period and what-if, as its cover gives them."""
    return portfolio.setup.name, portfolio.current.label, *_what_if(portfolio.setup)


def _what_if(setup: Setup) -> list[str]:
    return [f"{key} = {_without_folders(key, value)}" for key, value in setup.what_if.items()]


def _without_folders(key: str, value: str) -> str:
    """A what-if's value, in which a source is named by its file alone and a query not at all."""
    if not {"data", "notebook", "outcomes", "reference"} & set(key.split(".")[-1:]):
        return "(another query)" if key.endswith("query") else value
    if value.lstrip().startswith("{"):
        return "(another source)" if "data" in value or "query" in value else value
    return value.replace("\\", "/").rstrip("/").rpartition("/")[2]


def read_logo(setup: Setup) -> bytes | None:
    """The logo that the settings name, if any."""
    if not setup.report.logo:
        return None
    logo = setup.locate(setup.report.logo)
    is_image = logo.suffix.lower() in _LOGO_TYPES and logo.is_file()
    if not is_image or logo.stat().st_size > MAX_LOGO_BYTES:
        raise SettingsError(
            f"report.logo must name a PNG, JPEG or SVG file of at most {MAX_LOGO_BYTES // 10**6} "
            f"MB, relative to the settings, and {logo.name} is not one."
        )
    return logo.read_bytes()


def _style(setup: Setup, logo: bytes | None) -> dict[str, Any]:
    style = setup.report.model_dump(mode="json", include=Style.model_fields.keys() - {"templates"})
    if logo is None:
        return style | {"logo": None}
    kind = _LOGO_TYPES[Path(style["logo"]).suffix.lower()]
    return style | {"logo": f"data:image/{kind};base64,{base64.b64encode(logo).decode()}"}
