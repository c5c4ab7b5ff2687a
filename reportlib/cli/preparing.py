"""The commands that come before a run."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reportlib.cli.options import (
    BAD_INPUT,
    AllowChangedData,
    Config,
    Models,
    MovedConfig,
    MovedData,
    ReportDir,
    suggesting_allow_changed_data,
)
from reportlib.errors import InputError
from reportlib.formats import counted, show

SETTINGS = Path("validation.toml")


def init(
    data_file: Annotated[Path, Argument(metavar="DATA_FILE", help="The scored records.")],
    out: Annotated[Path, Option(metavar="FILE", help="The settings file to write.")] = SETTINGS,
) -> None:
    """Propose a settings file from the columns of your data."""
    from reportlib.data.proposal.propose import propose_settings

    out = out / SETTINGS if out.is_dir() else out
    proposal = propose_settings(data_file, out.absolute().parent)
    _write_new(out, proposal.text)
    print(f"Wrote {out}.")
    for title, lines in (("Guessed", proposal.guesses), ("Still to fill in", proposal.questions)):
        if lines:
            print(f"\n{title}:", *(f"  - {line}" for line in lines), sep="\n")
    step = "Answer what is marked TO FILL IN" if proposal.questions else "Read it through"
    print(f"\n{step}, then: reportlib check {out}")


def check(config: Config, model: Models = None) -> None:
    """Check the settings and the data, and run nothing."""
    from reportlib.config import load_setups
    from reportlib.data.check import check_model
    from reportlib.data.wanted import shared_sources
    from reportlib.runner.plan import check_inputs
    from reportlib.runner.preflight import check_printing

    problems: list[str] = []
    setups = load_setups(config, model or ())
    shared = shared_sources(setups)
    for setup in setups:
        checked = check_model(setup, shared)
        periods = checked.periods.rows()
        found = [*checked.problems, *check_inputs(setup, [row[0] for row in periods[1:]])]
        problems += found or (check_printing(checked.book) if checked.book else [])
        if periods:
            print(setup.name)
            _print_periods(periods, setup.model.traits.has_events)
            print(*(f"  - {note}" for note in checked.notes), "", sep="\n", flush=True)
    if problems := list(dict.fromkeys(problems)):
        print(f"{counted(len(problems), 'problem')}:", *problems, sep="\n  - ", file=sys.stderr)
        raise Exit(BAD_INPUT)
    print(f"No problems. Next: reportlib run {config}")


def notebook(
    name: Annotated[
        str,
        Argument(
            metavar="NAME",
            help="validation, monitoring, comparison, lifetime, lgd, ccf, scorecard or committee. "
            "Default: that of the model's kind.",
        ),
    ] = "",
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="The settings to open. Default: validation.toml, if here."),
    ] = None,
    model: Annotated[
        str | None, Option("--model", "-m", metavar="NAME", help="Default: the first.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Default: NAME.ipynb, beside the settings."),
    ] = None,
) -> None:
    """Copy a built-in notebook out for editing, set to your settings."""
    from reportlib.config import load_setups
    from reportlib.runner.notebooks import notebook_copy
    from reportlib.store.locations import relative_path

    config = config or (SETTINGS if SETTINGS.exists() else None)
    if model and not config:
        raise InputError(f"There is no {SETTINGS} here. Name the settings with --config.")
    setup = load_setups(config, [model] if model else [])[0] if config else None
    name = name or (setup.model.traits.notebook if setup else "validation")
    folder = config.parent if config else Path()
    out = out if out and not out.is_dir() else (out or folder) / f"{name}.ipynb"
    is_paper = name == "committee"  # which reads outputs, and no settings
    _write_new(out, notebook_copy(name, out.parent, None if is_paper else setup))
    if is_paper:
        print(f"Wrote {out}. To use it, run: reportlib committee --notebook {out}")
        return
    print(f"Wrote {out}. It opens {config or 'the simulated demo'}.")
    print(f'To build reports with it, give the model: notebook = "{relative_path(out, folder)}"')


def reopen(
    report_dir: ReportDir,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder. Default: MODEL-PERIOD-VERSION.")
    ] = None,
    config: MovedConfig = None,
    data: MovedData = None,
    allow_changed_data: AllowChangedData = False,
) -> None:
    """Copy a version's notebook, settings and commentary into a folder to work in."""
    from reportlib.runner.reopen import reopen as write_copy

    with suggesting_allow_changed_data():
        path = write_copy(
            report_dir, out, config=config, data=data, allow_changed_data=allow_changed_data
        )
    print(f"Wrote {path.parent}, with the settings of that version. Next: jupyter lab {path}")


def _print_periods(periods: list[tuple[str, int, int | None, str]], has_events: bool) -> None:
    from reportlib.cli.terminal import print_table

    counts = ("Rows", "Events") if has_events else ("Rows",)
    rows = [
        (label, *(show(count, "count") for count in (n, events)[: len(counts)]), state)
        for label, n, events, state in periods
    ]
    print_table(("Period", *counts, "Outcomes"), rows, right=counts)


def _write_new(path: Path, text: str) -> None:
    """Write a file for the user to edit, but never over one that exists."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists and is left as it is. Name another with --out.") from None
