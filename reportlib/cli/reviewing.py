"""The commands that compare, check and share published versions."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from reportlib.cli.options import FAILED, Models, MovedConfig, MovedData, ReportDir
from reportlib.formats import STATUS_WORDS, counted

if TYPE_CHECKING:
    from reportlib.store.changed_figures import ResultChange
    from reportlib.store.explanation import FindingChange

MAX_ROWS = 30
MAX_ROWS_PER_CHAPTER = 5


def diff(
    before: ReportDir,
    after: ReportDir,
    html: Annotated[
        Path | None,
        Option("--html", "--out", metavar="FILE", help="Also write every change to this page."),
    ] = None,
) -> None:
    """Compare two versions: whether the verdict moved, why, and in which chapters."""
    from reportlib.cli.terminal import print_table
    from reportlib.store.diff import compare
    from reportlib.store.explanation import Explanation

    difference = compare(before, after)
    explanation = Explanation(difference)
    if html:
        explanation.write_html(html)
    lines = (explanation.verdict, explanation.cause, difference.sentence, difference.note)
    print(f"{before} -> {after}", *filter(None, lines), sep="\n")
    left_out = 0
    for chapter in explanation.chapters:
        findings = [_finding_row(change) for change in chapter.findings]
        changes = chapter.figures + chapter.one_sided
        figures = [_figure_row(explanation.name(c), c) for c in changes[:MAX_ROWS_PER_CHAPTER]]
        left_out += len(changes) - len(figures)
        print()
        print_table((chapter.title, "Period", "Before", "After"), [*findings, *figures])
    if inputs := difference.inputs:
        print()
        rows = [(f"{each.kind} {each.name}", each.before, each.after) for each in inputs]
        print_table(("Input", "Before", "After"), rows)
    if html:
        print(f"\nWrote {html}")
    elif left_out:
        print(f"\nAdd --html FILE to see {left_out:,} more.")


def verify(
    report_dir: Annotated[
        Path, Argument(metavar="REPORT_DIR", help="A version, or any folder that holds versions.")
    ],
    recompute: Annotated[
        bool, Option("--recompute", help="Also run it again and compare every figure.")
    ] = False,
    config: MovedConfig = None,
    data: MovedData = None,
) -> None:
    """Check that a version's files are as they were published."""
    from reportlib.store.versions import faults_of, version_folders

    folders = version_folders(report_dir) or [report_dir]
    is_verified = True
    for folder in folders:
        if faults := faults_of(folder):
            print(f"{folder} is not intact:", *faults, sep="\n  - ", file=sys.stderr)
            is_verified = False
            continue
        print(f"{folder} is intact.", flush=True)
        if recompute:
            is_verified &= _matches_recomputed(folder, config, data)
    if not is_verified:
        raise Exit(FAILED)


def bundle(
    folders: Annotated[
        list[Path] | None,
        Argument(
            metavar="[DIR]...",
            help="Versions, or folders whose current versions are wanted. Default: outputs.",
        ),
    ] = None,
    model: Models = None,
    period: Annotated[
        list[str] | None,
        Option(
            "--period",
            "-p",
            metavar="PERIOD",
            help="A period, A..B or latest; repeat for more. Default: all.",
        ),
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The zip to write.")] = Path("reports.zip"),
) -> None:
    """Put chosen reports in one zip, with their index and checksums."""
    from reportlib.store.bundle import choose, write_bundle
    from reportlib.store.standing import standings

    entries = standings(choose(folders or [Path("outputs")], model or (), period or ()))
    write_bundle(entries, out)
    for entry in entries:
        place = "" if entry.place == "current" else f"({entry.place})"
        remarks = (place, *entry.remarks, entry.last_run.sentence)
        print(entry.version.subpath, *filter(None, remarks))
    print(f"Wrote {counted(len(entries), 'report')} to {out}")


def committee(
    outputs: Annotated[Path, Argument(metavar="[DIR]", help="The folder of outputs.")] = Path(
        "outputs"
    ),
    out: Annotated[
        Path, Option(metavar="FILE", help="The paper to write: .html, .pdf or .docx.")
    ] = Path("committee.html"),
    as_of: Annotated[
        str, Option(metavar="DATE", help="The paper's date. Default: the end of the latest period.")
    ] = "",
    months: Annotated[
        int, Option(metavar="N", help="A report whose period ended so long before is not recent.")
    ] = 3,
    notebook: Annotated[
        Path | None, Option(metavar="FILE", help="Your copy of the committee notebook.")
    ] = None,
    templates: Annotated[
        Path | None, Option(metavar="DIR", help="The house style's templates and fonts.")
    ] = None,
) -> None:
    """Write one paper on all models, from their latest reports."""
    from reportlib.runner.paper import write_paper

    write_paper(outputs, out, as_of=as_of, months=months, notebook=notebook, templates=templates)
    print(f"Wrote {out}")


def _finding_row(change: "FindingChange") -> tuple[str, ...]:
    sides = [
        ", overridden to ".join(STATUS_WORDS[s] for s in (each.status, each.override) if s)
        if each
        else "not there"
        for each in (change.before, change.after)
    ]
    return f"Finding: {change.title}", "", *sides


def _figure_row(name: str, change: "ResultChange") -> tuple[str, ...]:
    column = "" if change.column in ("value", "status") else f" ({change.column_name})"
    words: dict[str, str] = {status: f" {word}" for status, word in STATUS_WORDS.items()}
    sides = zip(change.numbers_shown, change.lights, strict=True)
    return name + column, change.period, *(text + words.get(light, "") for text, light in sides)


def _matches_recomputed(folder: Path, config: Path | None, data: Path | None) -> bool:
    from reportlib.cli.terminal import progress
    from reportlib.runner.rerun import ChangedDataError, recompute

    try:
        with progress() as watcher:
            result = recompute(folder, watcher, config=config, data=data)
    except ChangedDataError as error:
        print(error, file=sys.stderr)
        return False
    if not result.changes:
        print(f"All {result.count:,} figures are the same when recomputed.")
        return True
    _print_figures(result.changes)
    cause = (
        f" Since then these have changed: {', '.join(result.software)}." if result.software else ""
    )
    print(f"{len(result.changes):,} of {result.count:,} figures differ.{cause}", file=sys.stderr)
    return False


def _print_figures(changes: Sequence["ResultChange"]) -> None:
    from reportlib.cli.terminal import print_table

    print()
    sides = ("Published", "Recomputed")
    rows = [(change.name, change.column, *change.shown) for change in changes[:MAX_ROWS]]
    print_table(("Figure", "Column", *sides), rows, sides)
    if len(changes) > MAX_ROWS:
        print(f"and {len(changes) - MAX_ROWS:,} more.")
