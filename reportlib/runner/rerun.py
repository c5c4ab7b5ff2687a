"""Build a version again from what it archived: as a what-if, or to check its figures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportlib.config import Model, ReportSettings, Setup, with_overrides
from reportlib.config.base import validated
from reportlib.config.commentary import Commentary
from reportlib.config.load import FROM_FRAME
from reportlib.data.book import Book
from reportlib.errors import DataError, ReportError
from reportlib.formats import listed
from reportlib.runner.batch import Batch
from reportlib.runner.builder import Builder, Options
from reportlib.runner.job import Built, Failed, Recipe
from reportlib.runner.notebooks import load_notebook
from reportlib.runner.plan import Planned, plan_reports, read_format_1, software
from reportlib.runner.result import RunResult
from reportlib.runner.run import OUTPUTS
from reportlib.runner.watcher import Watcher
from reportlib.store import manifest, results_csv
from reportlib.store.changed_figures import ResultChange, changed_figures, without_noise
from reportlib.store.changed_inputs import changed_samples
from reportlib.store.locations import locate
from reportlib.store.notebooks import read_notebook
from reportlib.store.outputs import Outputs
from reportlib.store.privacy import portable
from reportlib.store.versions import Version, latest, open_intact


class ChangedDataError(DataError):
    """The data is no longer what a version was built from."""


@dataclass(frozen=True)
class Recomputed:
    """Of `count` figures, the `changes`. `software` names what is installed differently now."""

    count: int
    changes: list[ResultChange]
    software: list[str]


def rerun(
    folder: Path,
    overrides: Mapping[str, Any],
    options: Options,
    watcher: Watcher,
    *,
    config: Path | None = None,
    data: Path | None = None,
    out: Path | None = None,
    allow_changed_data: bool = False,
) -> RunResult:
    """Publish the version in `folder` again with `overrides`, beside it unless `out` is given."""
    version = open_intact(folder.resolve())
    out = out or (version.folder.parents[2] if version.is_in_outputs else OUTPUTS)
    with Builder(options) as builder:
        builder.get_ready()
        watcher.step(f"{version.manifest.model}: reading the data")
        recipe = archived_recipe(version, config, data)
        planned = _plan(version, _with_overrides(recipe, overrides))
        if not allow_changed_data and not _same_data(version, planned):
            # A what-if may read other rows or columns, so it is the original that must match.
            refuse_changed_data(version, recipe, None if overrides else planned)
        last = latest(Outputs(out).versions(version.manifest))
        displaces = last is None or last.manifest == version.manifest
        batch = Batch(out, builder, watcher, displaces=displaces)
        batch.add([planned])
        del planned
        return batch.finish()[0]


def recompute(
    folder: Path, watcher: Watcher, *, config: Path | None = None, data: Path | None = None
) -> Recomputed:
    """Run the version in `folder` again with no cache, and publish nothing."""
    version = open_intact(folder.resolve())
    with Builder(Options(cache=False)) as builder:
        builder.get_ready()
        watcher.step(f"{version.manifest.model}: reading the data")
        recipe = archived_recipe(version, config, data)
        planned = _plan(version, recipe)
        refuse_changed_data(version, recipe, planned)
        recipe = recipe.without_documents()
        builder.add([replace(planned, job=replace(planned.job, recipe=recipe))])
        del planned
        ((_, result),) = builder.results(lambda job, step: watcher.step(step))
    if isinstance(result, Failed):
        raise ReportError(f"{version.subpath} cannot be run again. {result.problem}")
    assert isinstance(result, Built)
    published = results_csv.read_results((version.folder / results_csv.FILE).read_bytes())
    again = without_noise(results_csv.read_results(result.files[results_csv.FILE]), published)
    newer = [name for name, now in software().items() if version.manifest.inputs[name] != now]
    return Recomputed(len(published), changed_figures(published, again), newer)


def archived_recipe(version: Version, config: Path | None, data: Path | None) -> Recipe:
    """What a version was built from, with sources that can be read from here."""
    about = version.manifest
    setup = Setup(
        name=about.model,
        model=validated(Model, about.settings["model"], manifest.FILE),
        report=validated(ReportSettings, about.settings["report"], manifest.FILE),
        what_if=about.what_if,
        path=Path(about.settings_file),
    )
    if setup.model.data == FROM_FRAME and not data:
        raise DataError(
            f"{version.subpath} was built from a data frame. Save that as a file, and name it with "
            "--data FILE."
        )
    source = locate(version, setup, config, data)
    archive = {
        name: (version.folder / name).read_bytes()
        for name in about.files
        if name == manifest.LOGO or name.startswith(manifest.TEMPLATES)
    }
    logo = archive.pop(manifest.LOGO, None)
    return Recipe(
        setup.model_copy(update={"path": source.path.with_name(setup.path.name)}),
        source,
        read_notebook(version.folder / manifest.NOTEBOOK),
        logo,
        {name.removeprefix(manifest.TEMPLATES): content for name, content in archive.items()},
    )


def _with_overrides(recipe: Recipe, overrides: Mapping[str, Any]) -> Recipe:
    source = with_overrides(recipe.source, overrides)
    notebook = load_notebook(source) if "notebook" in overrides else recipe.notebook
    setup = portable(with_overrides(recipe.setup, overrides))
    return replace(recipe, setup=setup, source=source, notebook=notebook)


def _plan(version: Version, recipe: Recipe, book: Book | None = None) -> Planned:
    about = version.manifest
    commentary = validated(Commentary, about.commentary, manifest.FILE)
    (planned,) = plan_reports(recipe, [about.period], book=book, commentary=commentary)
    return replace(planned, job=replace(planned.job, earlier=about.summary.commentary_stamps))


def _same_data(version: Version, planned: Planned) -> bool:
    return version.manifest.inputs["data"] == planned.job.origin.inputs["data"]


def refuse_changed_data(version: Version, recipe: Recipe, planned: Planned | None) -> None:
    """Raise unless the data is the version's. `planned` is its `recipe`, if already planned."""
    if version.manifest.format == 1:
        planned = _plan(version, recipe, read_format_1(recipe))
    planned = planned or _plan(version, recipe)
    then, now = version.manifest, planned.job.origin
    if not _same_data(version, planned):
        source = planned.job.recipe.source
        name = source.locate(source.model.data) if isinstance(source.model.data, str) else "query"
        where = listed([change.name for change in changed_samples(then, now)])
        raise ChangedDataError(
            f"The data ({name}) has changed since {version.subpath} was built, in "
            f"{where or 'the rows that are left out'}. Name the data of that time with --data FILE."
        )
