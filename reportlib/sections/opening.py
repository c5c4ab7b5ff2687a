"""The first calls of a report notebook: from its parameters to a portfolio and a cover."""

import dataclasses
import os
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from reportlib.config import Setup, load_setups, scorecard
from reportlib.config.commentary import load_commentary
from reportlib.data.book import open_book
from reportlib.data.load import load_rows
from reportlib.data.portfolio import Portfolio
from reportlib.errors import SettingsError
from reportlib.results import Cover
from reportlib.sections.covers import make_cover, read_logo
from reportlib.sections.prepared import Prepared, get_prepared, is_building_in_process
from reportlib.views import LIVE_EXTENSION


def open_portfolio(
    config: str | Path | None = "",
    model: str | None = "",
    period: str | int | None = "",
    overrides: Mapping[str, Any] | None = None,
    *,
    data: Any = None,
) -> Portfolio:
    """Read what the report of `model` for `period` may see.

    By default that is the latest period of the settings' first model, and without `config` the
    simulated demo. `data` is a Polars or pandas frame to take the place of the setting `data`.
    While a report is being built, no other portfolio can be opened.
    """
    config = "" if config is None else config
    model, period = "" if model is None else model, "" if period is None else period
    _check_arguments(config, model, period, overrides, data)
    _set_up_kernel()
    asked = {"config": config, "model": model, "period": period, "overrides": overrides or {}}
    if (prepared := get_prepared()) and prepared.parameters == asked and data is None:
        return prepared.portfolio
    names = [str(model)] if model != "" else []
    has_frame = data is not None or prepared is not None
    setup = load_setups(config or _demo_settings(), names, overrides, has_frame=has_frame)[0]
    if prepared:
        _refuse_another(prepared, setup, str(period), data)
        return prepared.portfolio
    return open_book(setup, load_rows(setup, data)).portfolio(str(period))


def _check_arguments(config: Any, model: Any, period: Any, overrides: Any, data: Any) -> None:
    if not isinstance(config, str | os.PathLike) or (data is not None and not config):
        raise SettingsError(
            "open_portfolio needs the path of the settings first, and takes a frame as data=. "
            "With no settings file, use reportlib.validate(frame, ...).portfolio."
        )
    for name, given in (("model", model), ("period", period)):
        if isinstance(given, float):
            raise SettingsError(
                f"The parameter {name} arrived as the number {given}, which may have lost a "
                "zero. Pass it as text: with papermill, use -r in place of -p."
            )
        if isinstance(given, list | tuple):
            raise SettingsError(f"A portfolio is of one {name}, but {len(given)} were given.")
    if overrides and not isinstance(overrides, Mapping):
        raise SettingsError(
            'overrides must be a dict, such as {"score": "pd_v2"}. With papermill, pass it as '
            '-y "overrides: {score: pd_v2}".'
        )


def _refuse_another(prepared: Prepared, setup: Setup, period: str, data: Any) -> None:
    """Figures of any other portfolio would be published under this report's name."""
    own = prepared.portfolio
    changes, own_changes = (
        {key: value for key, value in each.what_if.items() if key != "notebook"}
        for each in (setup, own.setup)
    )
    is_same = setup.path.resolve() == own.setup.path.resolve() and setup.name == own.setup.name
    is_same = is_same and changes == own_changes and data is None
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


def _set_up_kernel() -> None:
    """In a notebook, keep the summary up to date, unless a build will fill it in at the end."""
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    if not shell or is_building_in_process():
        return
    _show_frames_in_full()
    if hasattr(shell, "kernel") and not get_prepared():
        shell.extension_manager.load_extension(LIVE_EXTENSION)


def _show_frames_in_full() -> None:
    """Let Polars show as many rows as pandas does, and every digit of a number."""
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
    _set_up_kernel()
    if (prepared := get_prepared()) and prepared.portfolio is portfolio:
        plain = prepared.cover
    else:
        commentary = load_commentary(portfolio.setup, portfolio.current.label)
        plain = make_cover(portfolio, commentary, read_logo(portfolio.setup))
    if chapters and scorecard.is_scorecard(portfolio.model):  # its settings ask for these
        chapters = scorecard.CHAPTERS | chapters
    return dataclasses.replace(
        plain, title=title or plain.title, compact=compact, chapters=chapters or plain.chapters
    )


@cache
def _demo_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def _demo_settings() -> Path:
    from reportlib.data.simulate import write_demo

    return write_demo(Path(_demo_folder().name))
