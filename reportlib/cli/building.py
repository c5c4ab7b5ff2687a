"""The commands that build reports."""

import sys
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from reportlib.cli.options import (
    BAD_INPUT,
    FAILED,
    LIMIT_MET,
    AllowChangedData,
    Cache,
    Config,
    Models,
    MovedConfig,
    MovedData,
    Overrides,
    ReportDir,
    parse_overrides,
    suggesting_allow_changed_data,
)
from reportlib.runner.result import RunResult

_DEMO_MODELS = """\
The data is simulated, with faults for the reports to find:
  sme_pd         a PD whose main driver stops working
  applications   a sound scorecard whose cut-off is overridden ever more often
  retail_lgd     an LGD that has become too low
  retail_pd and retail_ccf are sound.
"""
_DEMO_NEXT_STEPS = """\
Start with sme_pd: its Diagnosis chapter says why it fails, since when and at what cost.

Then try:
  reportlib committee {out}   (one paper on all the models)
  reportlib init YOUR_FILE.csv   (settings for a model of your own)
Or edit {config}, and run the demo again."""


class FailOn(StrEnum):
    """The values of --fail-on."""

    red = "red"
    amber = "amber"


def demo(
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for the data, settings and reports.")
    ] = Path("reportlib-demo"),
) -> None:
    """Simulate five models, and build their reports."""
    from reportlib.data.simulate import write_demo

    print(_DEMO_MODELS, flush=True)
    config = write_demo(out)
    run(config, out=out)
    print(_DEMO_NEXT_STEPS.format(config=config, out=out))


def run(
    config: Config,
    model: Models = None,
    period: Annotated[
        list[str] | None,
        Option(
            "--period",
            "-p",
            metavar="PERIOD",
            help="A period, A..B or all; repeat for more. Default: the latest.",
        ),
    ] = None,
    overrides: Overrides = None,
    out: Annotated[Path, Option(metavar="DIR", help="The folder of outputs.")] = Path("outputs"),
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            metavar="FORMAT",
            help="html, pdf, xlsx or docx; repeat for more. Default: those of the settings.",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", metavar="N", help="Reports at once. Default: one for each core."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Build on the workers of this Dask scheduler.")
    ] = None,
    fail_on: Annotated[
        FailOn | None,
        Option(help="Exit with 3 if a report has this status or worse, or is not assessable."),
    ] = None,
    cache: Cache = True,
) -> None:
    """Build the reports that are missing or out of date."""
    from reportlib.cli.terminal import progress
    from reportlib.runner.builder import Options
    from reportlib.runner.run import noting_refusal, read_setups, run_batch

    options = Options(jobs, scheduler, cache)
    with noting_refusal(config, model or (), out, is_what_if=bool(overrides)):
        setups = read_setups(config, model or (), parse_overrides(overrides), formats or ())
        with progress() as watcher:
            reports = run_batch(setups, period or (), out, options, watcher)
    _print_results(reports, fail_on)


def rerun(
    report_dir: ReportDir,
    overrides: Overrides = None,
    config: MovedConfig = None,
    data: MovedData = None,
    allow_changed_data: AllowChangedData = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder of outputs. Default: the version's.")
    ] = None,
    cache: Cache = True,
) -> None:
    """Build a version again from its archive, as a what-if with --set."""
    from reportlib.cli.terminal import progress
    from reportlib.runner.builder import Options
    from reportlib.runner.rerun import rerun as rerun_version

    with suggesting_allow_changed_data(), progress() as watcher:
        report = rerun_version(
            report_dir,
            parse_overrides(overrides),
            Options(cache=cache),
            watcher,
            config=config,
            data=data,
            out=out,
            allow_changed_data=allow_changed_data,
        )
    _print_results([report], None)


def _print_results(reports: Sequence[RunResult], limit: FailOn | None) -> None:
    """Print the closing table and the problems, and exit with the code of the worst."""
    from reportlib.cli.terminal import coloured_status, display_path, print_table
    from reportlib.store import index

    states = Counter(report.state for report in reports)
    if states.keys() != {"refused"}:
        rows = [
            (r.model, r.period, coloured_status(r.overall), r.state, display_path(r.folder))
            for r in reports
        ]
        print_table(("Model", "Period", "Overall", "Result", "Folder"), rows)
        counts = ", ".join(f"{count} {state}" for state, count in states.items())
        pages = {report.folder.parents[2] / index.FILE for report in reports if report.folder}
        print(f"\n{counts}.", *(f"Open {display_path(page)}" for page in pages), flush=True)
    for problem in dict.fromkeys(r.message for r in reports if r.problem):
        print(problem, file=sys.stderr)
    if states["refused"] or states["failed"]:
        raise Exit(BAD_INPUT if states["refused"] else FAILED)
    passing = ("green", "amber") if limit == "red" else ("green",)
    if limit and (met := [report for report in reports if report.overall not in passing]):
        names = ", ".join(f"{report.model} {report.period}" for report in met)
        print(f"--fail-on {limit} is met by {names}.", file=sys.stderr)
        raise Exit(LIMIT_MET)
