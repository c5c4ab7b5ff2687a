"""How often `overall` is right when the truth is known.

    python -m benchmarks.verdicts [--runs 200] [--first-seed 0] [TRIAL]...

Each run simulates a book of `trials.py` and executes the cells of its notebook in this
process, with the charts left undrawn. A sound book gets features and a challenger, which add
chances of a false alarm. A faulty book gets none, so that they cannot stop a false green by luck.
Prints a Markdown table and, to standard error, what stopped a sound book's green.
"""

import argparse
import ast
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import nbformat

from benchmarks.books import write_book
from benchmarks.trials import TRIALS, Trial
from reportlib.checks import overall
from reportlib.config import load_setups
from reportlib.errors import ReportlibError
from reportlib.resources import BUILT_IN
from reportlib.results import Finding, Section

STATUSES = ("green", "not_assessable", "amber", "red")


@dataclass
class Tally:
    """Counts of the right results, of each `overall`, and of the findings that stopped a green."""

    right: int = 0
    statuses: Counter = field(default_factory=Counter)
    causes: Counter = field(default_factory=Counter)


def findings_of(config: Path, notebook: Path | None = None) -> list[Finding]:
    """The findings that the notebook's cells show. By default it is that of the model's kind."""
    notebook = notebook or BUILT_IN[load_setups(config)[0].model.traits.notebook]
    names = {"config": str(config), "model": "", "period": "", "overrides": {}}
    findings = []
    with patch("reportlib.sections.common._svg", return_value=""):
        for cell in nbformat.read(notebook, 4).cells:
            if cell.cell_type != "code" or "parameters" in cell.metadata.get("tags", ()):
                continue
            for statement in ast.parse(cell.source).body:
                run = eval if isinstance(statement, ast.Expr) else exec
                if isinstance(shown := run(ast.unparse(statement), names), Section):
                    findings += shown.findings
    return findings


def run_trial(trial: Trial, seeds: Iterable[int]) -> Tally:
    """Run the report on one book for each seed."""
    tally = Tally()
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            config = write_book(trial.book, seed, Path(folder), with_features=trial.is_sound)
            try:
                findings = findings_of(config)
                status = overall(findings)
            except ReportlibError:
                findings, status = [], "refused"
            is_said = not trial.says or any(trial.says in f.text + f.action for f in findings)
            tally.right += status in trial.right and is_said
            tally.statuses[status] += 1
            tally.causes.update({(f.title, f.status) for f in findings if stops_green(f)})
    return tally


def stops_green(finding: Finding) -> bool:
    return finding.status in ("amber", "red") or (finding.required and finding.status != "green")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=", ".join(TRIALS))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    runs = options.runs
    print("| Truth | Runs | Green | Inconclusive | Amber | Red | Right | Target |")
    print("|---" + "|--:" * 7 + "|")
    for name in options.trials or TRIALS:
        trial = TRIALS[name]
        tally = run_trial(trial, range(options.first_seed, options.first_seed + runs))
        counts = [*(tally.statuses[status] for status in STATUSES), tally.right]
        shares = [f"{count / runs:.1%}" for count in counts]
        print(
            f"| {' | '.join([trial.title, str(runs), *shares])} | {trial.share:.0%} |", flush=True
        )
        for (title, status), count in tally.causes.most_common() if trial.is_sound else ():
            print(f"{name}: {count / runs:.1%} {status}, {title}", file=sys.stderr)


if __name__ == "__main__":
    main()
