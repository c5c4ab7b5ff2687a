"""Build the reports that a settings file describes."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from reportlib.config import Setup, load_setups
from reportlib.config.commentary import DEFAULT_FILE
from reportlib.config.model import OutputFormat
from reportlib.errors import DataError, InputError, ReportError, nearest
from reportlib.runner.builder import Builder, Options
from reportlib.runner.result import RunResult
from reportlib.runner.watcher import Watcher
from reportlib.store.privacy import sources, with_sources
from reportlib.store.versions import read_versions, version_folders

OUTPUTS = Path("outputs")


def run(
    config: str | Path,
    model: str | Sequence[str] = (),
    period: str | int | Sequence[str] = (),
    *,
    overrides: Mapping[str, Any] | None = None,
    out: str | Path = OUTPUTS,
    formats: str | Sequence[str] = (),
    data: Any = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
) -> list[RunResult]:
    """Build the reports that are missing or out of date, as `reportlib run` does.

    Parameters
    ----------
    config
        The settings file.
    model
        One name or several. By default, every model.
    period
        One or several of: a period, "A..B" or "all". By default, the latest.
    overrides
        A what-if, such as ``{"score": "pd_v2"}``.
    out
        The folder of outputs.
    formats
        Among html, pdf, xlsx and docx. By default, those of the settings.
    data
        A Polars or pandas frame to take the place of the setting `data`, which may be left out.
    jobs, scheduler, cache
        How many reports to build at once, the address of a Dask scheduler to build them on, and
        whether to reuse figures that were computed before. None changes a figure.

    Returns
    -------
    list of RunResult
        For each model and period, its `folder`, its `overall` status, and its `state`: "built" or
        "unchanged".

    Raises
    ------
    InputError
        If the settings or a model's data are bad.
    ReportError
        If a report fails. In both cases, the other models' reports are published first.
    """
    if not isinstance(config, str | PathLike):
        raise InputError(
            "run needs the path of the settings first, and takes a frame as data=. With no "
            "settings file, use reportlib.validate(frame, ...)."
        )
    models, periods = _texts(model, "model"), _texts(period, "period")
    options = Options(jobs, scheduler, cache)
    with noting_refusal(Path(config), models, Path(out), is_what_if=bool(overrides)):
        setups = read_setups(config, models, overrides, _texts(formats, "formats"), data)
        reports = run_batch(setups, periods, Path(out), options, Watcher(), data)
    problems = [report.message for report in reports if report.problem]
    if any(report.state == "refused" for report in reports):
        raise DataError(*problems)
    if problems:
        raise ReportError("\n".join(problems))
    return reports


@contextmanager
def noting_refusal(
    config: Path, models: Sequence[str], out: Path, *, is_what_if: bool
) -> Iterator[None]:
    """If a whole run is refused, mark in the index the models that `config` built before."""
    try:
        yield
    except InputError:
        if config.is_file() and not is_what_if:
            from reportlib.store.outputs import Outputs

            outputs = Outputs(out)
            built = [version.manifest for version in read_versions(version_folders(out))]
            own = {about.model for about in built if about.settings_file == config.name}
            with suppress(OSError):  # the refusal itself is the news
                for name in own.intersection(models or own):
                    outputs.note_refusal(name)
                outputs.refresh_index()
        raise


def read_setups(
    config: str | Path,
    models: Sequence[str],
    overrides: Mapping[str, Any] | None = None,
    formats: Sequence[str] = (),
    frame: Any = None,
) -> list[Setup]:
    """The models' settings, with `formats` in place of their own if any are given."""
    known = get_args(OutputFormat)
    for name in formats:
        if name not in known:
            raise InputError(f"{name!r} is no format. {nearest(name, known)}")
    setups = load_setups(config, models, overrides, has_frame=frame is not None)
    chosen = [name for name in known if name in (formats or setups[0].report.formats)]
    return [with_sources(setup, {"report.formats": chosen}) for setup in setups]


def run_batch(
    setups: Sequence[Setup],
    periods: Sequence[str],
    out: Path,
    options: Options,
    watcher: Watcher,
    frame: Any = None,
) -> list[RunResult]:
    """Check every model, and then build. A failed report or a refused model stops no other."""
    if frame is not None and options.scheduler:
        raise InputError(
            "Dask workers read the data themselves. Save the frame as a file for them."
        )
    with Builder(options) as builder:
        if not all(_looks_done(setup, out) for setup in setups):
            builder.get_ready()
        # Imported only now, so that the worker does its own imports meanwhile.
        from reportlib.data.wanted import shared_sources
        from reportlib.runner.batch import Batch
        from reportlib.runner.outdated import changed_inputs
        from reportlib.runner.plan import plan_reports, read_book, read_recipe

        batch, shared = Batch(out, builder, watcher), shared_sources(setups)
        for recipe in [read_recipe(setup, from_frame=frame is not None) for setup in setups]:
            name, changed = recipe.setup.name, None
            watcher.step(f"{name}: reading the data")
            try:
                book = read_book(recipe, frame, watcher, shared)
                plans = plan_reports(recipe, periods, book=book)
            except InputError as error:
                batch.refuse(name, error)
            else:
                batch.add(plans)
                if not recipe.setup.what_if:
                    published = read_versions(version_folders(out / name))
                    changed = changed_inputs(recipe, book, published, frame)
                is_large = not book.reference.holds_features
                del book, plans  # or their rows would be held beside the next model's
                if is_large:
                    gc.collect()  # samples refer to themselves
            if not recipe.setup.what_if:
                batch.track(name, changed)
        return batch.finish()


def _looks_done(setup: Setup, out: Path) -> bool:
    """A guess from the times of files. It decides only whether a worker is started early."""
    names = [setup.path.name, setup.report.commentary or DEFAULT_FILE, *sources(setup).values()]
    files = [setup.locate(name) for name in names if isinstance(name, str)]
    try:
        edited = max(file.stat().st_mtime for file in files if file.exists())
        is_older = edited < (out / "index.html").stat().st_mtime
    except OSError:
        return False
    return is_older and not setup.what_if and (out / setup.name).is_dir()


def _texts(given: Any, name: str) -> list[str]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(given) if is_many else [] if given in (None, "") else [given]
    if floats := [value for value in values if isinstance(value, float)]:
        raise InputError(
            f"{name} is the number {floats[0]}, which may have lost a zero. Pass text."
        )
    return [str(value) for value in values]
