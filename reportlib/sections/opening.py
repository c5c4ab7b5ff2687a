"""The first calls of a report notebook: from its parameters to a portfolio and a cover."""

import base64
import dataclasses
import os
import pickle
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from reportlib.config import Setup, load_setups
from reportlib.config.commentary import Commentary, load_commentary
from reportlib.config.style import Style
from reportlib.data.book import open_book
from reportlib.data.portfolio import Portfolio
from reportlib.errors import SettingsError
from reportlib.results import Cover

PREPARED_VARIABLE = "REPORTLIB_PREPARED"
MAX_LOGO_BYTES = 2_000_000
_LOGO_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}


@dataclasses.dataclass(frozen=True)
class Prepared:
    """What a run has already read for the notebook that it gives these `parameters`.

    In that notebook's kernel, the environment variable `PREPARED_VARIABLE` names its pickle.
    """

    portfolio: Portfolio
    cover: Cover
    parameters: dict[str, Any]


def open_portfolio(
    config: str = "", model: str = "", period: str = "", overrides: dict[str, Any] | None = None
) -> Portfolio:
    """Read what the report of `model` for `period` may see.

    By default that is the latest period of the settings' first model, and without `config` the
    simulated demo. While a report is being built, no other portfolio can be opened.
    """
    _show_frames_in_full()
    asked = {"config": config, "model": model, "period": period, "overrides": overrides or {}}
    if (prepared := _prepared()) and prepared.parameters == asked:
        return prepared.portfolio
    for name in ("model", "period"):
        if isinstance(asked[name], float):
            raise SettingsError(
                f"The parameter {name} arrived as the number {asked[name]}, which may have lost a "
                "zero. Pass it as text: with papermill, use -r in place of -p."
            )
    names = [str(model)] if model != "" else []
    setup = load_setups(config or _demo_settings(), names, overrides)[0]
    if prepared:
        _refuse_another(prepared, setup, str(period))
        return prepared.portfolio
    return open_book(setup).portfolio(str(period))


def _refuse_another(prepared: Prepared, setup: Setup, period: str) -> None:
    """Figures of any other portfolio would be published under this report's name."""
    own = prepared.portfolio
    changes, own_changes = (
        {key: value for key, value in each.what_if.items() if key != "notebook"}
        for each in (setup, own.setup)
    )
    is_same = setup.path.resolve() == own.setup.path.resolve() and setup.name == own.setup.name
    is_same = is_same and changes == own_changes
    if is_same and period != own.current.label:  # it may be spelt otherwise, or be "the latest"
        is_same = open_book(setup).portfolio(period).current.label == own.current.label
    if is_same:
        return
    raise SettingsError(
        f"This is the report of {own.setup.name} for {own.current.label}, so it cannot open "
        "another model, period or what-if. Use the notebook's `portfolio`, which comes from "
        "open_portfolio(config, model, period, overrides). Its `periods` hold the earlier ones, "
        "and `reportlib diff` compares two reports."
    )


def _show_frames_in_full() -> None:
    """In a notebook, let Polars show as many rows as pandas does, and every digit of a number."""
    if (ipython := sys.modules.get("IPython")) and ipython.get_ipython():
        chosen = pl.Config.state(if_set=True, env_only=True)
        if "POLARS_FMT_MAX_ROWS" not in chosen:
            pl.Config.set_tbl_rows(60)
        if "POLARS_FMT_STR_LEN" not in chosen:
            pl.Config.set_fmt_str_lengths(1000)
        pl.Config.set_fmt_float("full")


def cover(
    portfolio: Portfolio,
    *,
    title: str = "",
    compact: bool = False,
    chapters: dict[str, str] | None = None,
) -> Cover:
    """The report's cover. It carries the house style and the validator's words to the renderers.

    `chapters` declares the notebook's chapters, as titles by name. By default they are those of
    the model's kind. One that is declared and has no cell is listed as not assessed.
    """
    if (prepared := _prepared()) and prepared.portfolio is portfolio:
        plain = prepared.cover
    else:
        commentary = load_commentary(portfolio.setup, portfolio.current.label)
        plain = make_cover(portfolio, commentary, read_logo(portfolio.setup))
    return dataclasses.replace(
        plain, title=title or plain.title, compact=compact, chapters=chapters or plain.chapters
    )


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
        chapters=model.traits.chapters,
        window=portfolio.window.label if portfolio.window else None,
        headline=model.traits.headline,
        as_of=str(last_day or model.outcomes_as_of or ""),
        limits=model.policy.model_dump(mode="json"),
        what_if=[f"{key} = {_without_folders(key, value)}" for key, value in setup.what_if.items()],
        notice=setup.report.notice,
    )


def _without_folders(key: str, value: str) -> str:
    """A changed source is named by its file alone, and a query not at all."""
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


def read_prepared(path: Path) -> Prepared:
    """What a run has spooled to `path`."""
    return pickle.loads(path.read_bytes())


@cache
def _prepared() -> Prepared | None:
    path = os.environ.get(PREPARED_VARIABLE)
    return read_prepared(Path(path)) if path else None


@cache
def _demo_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def _demo_settings() -> Path:
    from reportlib.data.simulate import write_demo

    return write_demo(Path(_demo_folder().name))
