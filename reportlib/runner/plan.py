"""Read and check all that a report is built from, before any kernel starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from reportlib import resources
from reportlib.config import Setup
from reportlib.config.commentary import Commentary, load_commentary
from reportlib.config.load import FROM_FRAME
from reportlib.data.book import Book, open_book
from reportlib.data.exposure import total_exposure
from reportlib.data.load import load_rows
from reportlib.data.portfolio import Portfolio
from reportlib.data.sources.shared import SharedSources
from reportlib.errors import InputError, SettingsError
from reportlib.provenance import code_digest, versions
from reportlib.runner.job import Job, Recipe
from reportlib.runner.notebooks import load_notebook
from reportlib.runner.watcher import Watcher
from reportlib.sections.covers import make_cover, read_logo
from reportlib.store.manifest import Origin, SampleRecord, digest, sha256
from reportlib.store.privacy import Scrubber, portable, with_sources

MAX_TEMPLATE_BYTES = 50_000_000
_TEMPLATE_KINDS = {".j2", ".css", ".js", ".typ", ".html", ".json", ".docx"}
_TEMPLATE_KINDS |= {".ttf", ".otf", ".ttc", ".woff", ".woff2", ".png", ".jpg", ".jpeg", ".svg"}


@dataclass(frozen=True)
class Planned:
    """A job, with the rows that it is to be run on."""

    job: Job
    portfolio: Portfolio


def read_recipe(source: Setup, *, from_frame: bool = False) -> Recipe:
    """Read the notebook, logo and templates that a model's settings name."""
    setup = portable(source)
    if from_frame:
        setup = with_sources(setup, {"model.data": FROM_FRAME})
    return Recipe(setup, source, load_notebook(source), read_logo(source), _templates(source))


def read_book(
    recipe: Recipe,
    frame: Any = None,
    watcher: Watcher | None = None,
    shared: SharedSources | None = None,
) -> Book:
    """Read and divide a model's data. `frame` takes the place of its source."""
    source = recipe.source
    loaded = load_rows(source, frame, shared)
    if watcher:
        for note in loaded.notes:
            watcher.note(f"{source.name}: {note}")
    return replace(open_book(source, loaded), setup=recipe.setup)


def read_format_1(recipe: Recipe, frame: Any = None) -> Book:
    """The book that the hashes in a manifest of format 1 are held against."""
    return open_book(recipe.source, load_rows(recipe.source, frame), format_1=True)


def read_commentary(source: Setup, period: str, scrubber: Scrubber) -> Commentary:
    """The commentary for a period, as it may be published."""
    words = load_commentary(source, period)
    return Commentary.model_validate(scrubber.text(words.model_dump(mode="json")))


def plan_reports(
    recipe: Recipe,
    periods: Sequence[str],
    *,
    book: Book | None = None,
    commentary: Commentary | None = None,
) -> list[Planned]:
    """Plan a model's reports in time order. Its `book` and `commentary` are read unless given."""
    book = book or read_book(recipe)
    scrubber, shared = Scrubber(recipe.source), _shared_inputs(recipe)
    planned = []
    for period in book.select(periods):
        portfolio = book.portfolio(period)
        words = commentary or read_commentary(recipe.source, period, scrubber)
        cover = make_cover(portfolio, words, recipe.logo)
        planned.append(Planned(Job(recipe, cover, _origin(portfolio, words, shared)), portfolio))
    return planned


def check_inputs(setup: Setup, periods: Sequence[str]) -> list[str]:
    """What is wrong with the notebook, logo, templates and commentary."""
    readers: list[Callable[[Setup], object]] = [load_notebook, read_logo, _templates]
    readers += [partial(load_commentary, period=period) for period in periods]
    problems: list[str] = []
    for read in readers:
        try:
            read(setup)
        except InputError as error:
            problems += error.args
    return problems


def software() -> dict[str, str]:
    """The inputs that are installed with the package."""
    return {"libraries": digest(versions()), "code": digest([code_digest(), _own_templates()])}


def _shared_inputs(recipe: Recipe) -> dict[str, str]:
    no_effect = {"report": {"timeout"}}
    return software() | {
        "settings": digest(recipe.setup.model_dump(mode="json", exclude=no_effect)),
        "notebook": digest(recipe.notebook),
        "logo": sha256(recipe.logo or b""),
        "templates": _files_digest(recipe.templates),
    }


def _origin(portfolio: Portfolio, words: Commentary, shared: dict[str, str]) -> Origin:
    setup, period = portfolio.setup, portfolio.current.period
    assert period
    commentary = words.model_dump(mode="json")
    samples = [sample.as_read for sample in (portfolio.reference, *portfolio.periods)]
    return Origin(
        model=setup.name,
        period=period.label,
        period_kind=period.kind,
        period_position=period.position,
        period_end=str(period.last_day or ""),
        what_if=setup.what_if,
        inputs={"data": portfolio.digest, "commentary": digest(commentary)} | shared,
        data=[SampleRecord(label=s.label, rows=s.n, sha256=s.digest) for s in samples],
        libraries=versions(),
        settings_file=setup.path.name,
        settings=setup.model_dump(mode="json", include={"model", "report"}),
        commentary=commentary,
        exposure=total_exposure(portfolio.current),
    )


def _templates(setup: Setup) -> dict[str, bytes]:
    if not setup.report.templates:
        return {}
    folder = setup.locate(setup.report.templates)
    if not folder.is_dir() or setup.path.resolve().is_relative_to(folder.resolve()):
        raise SettingsError(
            f"report.templates must name a folder that holds only templates, and {folder} is not "
            "one. Its files are archived with every report."
        )
    files = _template_files(folder)
    if sum(path.stat().st_size for path in files.values()) > MAX_TEMPLATE_BYTES:
        raise SettingsError(
            f"The templates in {folder} take more than the limit of "
            f"{MAX_TEMPLATE_BYTES // 10**6} MB. Remove the fonts and pictures that are not used."
        )
    return {name: path.read_bytes() for name, path in files.items()}


def _template_files(folder: Path) -> dict[str, Path]:
    """Only what a template can use, so that a data file left there is never archived."""
    found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path
        for name, path in found.items()
        if path.suffix.lower() in _TEMPLATE_KINDS and "/." not in f"/{name}" and path.is_file()
    }


@cache
def _own_templates() -> str:
    files = _template_files(resources.TEMPLATES)
    return _files_digest({name: path.read_bytes() for name, path in files.items()})


def _files_digest(files: dict[str, bytes]) -> str:
    return digest({name: sha256(content) for name, content in files.items()})
