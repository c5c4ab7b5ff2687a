"""The first calls of a report notebook: from its parameters to a portfolio and a cover."""

import base64
import dataclasses
import os
import pickle
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from reportlib.config import Setup, load_setups
from reportlib.config.commentary import load_commentary
from reportlib.config.style import Style
from reportlib.data.book import open_book
from reportlib.data.portfolio import Portfolio
from reportlib.errors import SettingsError
from reportlib.results import Cover

JOB_VARIABLE = "REPORTLIB_JOB"
MAX_LOGO_BYTES = 2_000_000
_LOGO_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}


@dataclasses.dataclass(frozen=True)
class Job:
    """What a pack has already read for the notebook that it runs with these `parameters`."""

    portfolio: Portfolio
    cover: Cover
    parameters: dict[str, Any]


JOB: Job | None = None


def open_portfolio(
    config: str = "", model: str = "", period: str = "", overrides: dict[str, Any] | None = None
) -> Portfolio:
    """Read what the report of `model` for `period` may see.

    By default that is the latest period of the settings' first model, and without `config` the
    simulated demo.
    """
    asked = {"config": config, "model": model, "period": period, "overrides": overrides or {}}
    if (job := _job()) and job.parameters == asked:
        return job.portfolio
    for name in ("model", "period"):
        if isinstance(asked[name], float):
            raise SettingsError(
                f"The parameter {name} arrived as the number {asked[name]}, which may have lost a "
                "zero. Pass it as text: with papermill, use -r in place of -p."
            )
    names = [str(model)] if model != "" else []
    setup = load_setups(config or _demo_settings(), names, overrides)[0]
    return open_book(setup).portfolio(str(period))


def cover(portfolio: Portfolio, *, title: str = "", compact: bool = False) -> Cover:
    """The report's cover. It carries the house style and the validator's words to the renderers."""
    job = _job()
    plain = job.cover if job and job.portfolio is portfolio else _cover(portfolio)
    return dataclasses.replace(plain, title=title or plain.title, compact=compact)


def _cover(portfolio: Portfolio) -> Cover:
    setup, model, period = portfolio.setup, portfolio.model, portfolio.current
    commentary = load_commentary(setup, period.label)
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
        style=_style(setup),
        commentary=commentary.model_dump(mode="json"),
        required=("ranking", "drift", *(["calibration"] if model.is_probability else [])),
        as_of=str(last_day or model.outcomes_as_of or ""),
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


def _style(setup: Setup) -> dict[str, Any]:
    shown = Style.model_fields.keys() - {"templates"}
    style = setup.report.model_dump(mode="json", include=shown)
    return style | {
        "logo": _inlined(setup.locate(setup.report.logo)) if setup.report.logo else None
    }


def _inlined(logo: Path) -> str:
    kind = _LOGO_TYPES.get(logo.suffix.lower())
    if kind is None or not logo.is_file() or logo.stat().st_size > MAX_LOGO_BYTES:
        raise SettingsError(
            f"report.logo must name a PNG, JPEG or SVG file of at most {MAX_LOGO_BYTES // 10**6} "
            f"MB, relative to the settings, and {logo.name} is not one."
        )
    return f"data:image/{kind};base64,{base64.b64encode(logo.read_bytes()).decode()}"


def _job() -> Job | None:
    global JOB
    if JOB is None and (path := os.environ.get(JOB_VARIABLE)):
        JOB = pickle.loads(Path(path).read_bytes())
    return JOB


@cache
def _demo_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def _demo_settings() -> Path:
    from reportlib.data.simulate import write_demo

    return write_demo(Path(_demo_folder().name))
