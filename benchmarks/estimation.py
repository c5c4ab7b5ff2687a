"""PAPE beside the paper's recipe, and CBPE beside NannyML's, in one run on one core.

    python benchmarks/estimation.py [FILE ...] [--nannyml PYTHON]

Files are laid out as for notebooks/estimation_study.ipynb; with none, a case is simulated. The
paper's recipe needs LightGBM. PYTHON is the interpreter of an environment with NannyML 0.13.1.
Times are CPU seconds a case, without imports.
"""

# ruff: noqa: E402
import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
    os.environ[variable] = "1"
os.environ |= {"NML_DISABLE_USAGE_LOGGING": "1", "DO_NOT_TRACK": "1"}

import argparse
import json
import subprocess
from functools import partial
from pathlib import Path
from time import process_time

import lightgbm
import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from reportlib import auc, estimate_performance
from reportlib.estimation.cases import TARGET, Case, read_cases, simulated_case
from reportlib.estimation.study import full_chunks, standard_error

CHUNK = 2000
QUIET = {"verbose": -1, "num_threads": 1}


def ours(method: str, case: Case, current: pl.DataFrame) -> tuple[list[float], float]:
    start = process_time()
    found = estimate_performance(
        case.reference,
        current,
        target=TARGET,
        score=case.score,
        features=() if method == "cbpe" else case.features,
        method=method,
        chunk_size=CHUNK,
    )
    return found["estimate"].to_list(), process_time() - start


def paper(case: Case, current: pl.DataFrame) -> tuple[list[float], float]:
    """Białek and others (2024): default LightGBM as the classifier and as the calibrator."""
    start, old = process_time(), case.reference
    table = pl.concat([old, current]).select(case.features)
    categorical = [index for index, column in enumerate(table) if not column.dtype.is_numeric()]
    matrix = table.with_columns((~pl.selectors.numeric()).rank("dense")).cast(pl.Float64).to_numpy()
    before, later = matrix[: old.height], matrix[old.height :]
    label, estimates = np.repeat([0, 1], [old.height, CHUNK]), []
    for first in range(0, current.height, CHUNK):
        both = np.vstack([before, later[first : first + CHUNK]])
        rows = lightgbm.Dataset(both, label, categorical_feature=categorical)
        chance = lightgbm.train({"objective": "binary"} | QUIET, rows).predict(before)
        weights = np.maximum(old.height / CHUNK * chance / np.maximum(1 - chance, 0.05), 0.001)
        rows = lightgbm.Dataset(
            old[[case.score]].to_numpy(), old[TARGET].to_numpy(), weight=weights
        )
        scores = current[first : first + CHUNK, [case.score]].to_numpy()
        calibrated = np.clip(lightgbm.train(QUIET, rows).predict(scores), 0, 1)
        halves = np.append(calibrated, 1 - calibrated)
        area = roc_auc_score(
            np.repeat([1, 0], CHUNK), np.tile(scores[:, 0], 2), sample_weight=halves
        )
        estimates.append(area)
    return estimates, process_time() - start


def nannyml(python: str, case: Case, current: pl.DataFrame) -> tuple[list[float], float]:
    job = {
        "chunk_size": CHUNK,
        "target": case.reference[TARGET].cast(pl.Int8).to_list(),
        "reference": case.reference[case.score].to_list(),
        "current": current[case.score].to_list(),
    }
    command = [python, "-W", "ignore", Path(__file__).with_name("estimation_nannyml.py")]
    answer = subprocess.check_output(command, input=json.dumps(job), encoding="utf-8")
    return tuple(json.loads(answer.splitlines()[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--nannyml", metavar="PYTHON")
    arguments = parser.parse_args()
    runners = {"pape": partial(ours, "pape"), "paper": paper, "cbpe": partial(ours, "cbpe")}
    if arguments.nannyml:
        runners["nannyml"] = partial(nannyml, arguments.nannyml)
    warm_up = simulated_case(chunks=1)
    ours("pape", warm_up, warm_up.current)

    rows = []
    for case in read_cases(arguments.files) or [simulated_case()]:
        current, error = full_chunks(case, CHUNK), standard_error(case, CHUNK)
        realised = [auc(part[TARGET], part[case.score]) for part in current.iter_slices(CHUNK)]
        row, found = {"case": case.name}, {}
        for name, runner in runners.items():
            found[name], row[f"{name} CPU s"] = runner(case, current)
            row[f"{name} MASTE"] = np.abs(np.subtract(found[name], realised)).mean() / error
        if "nannyml" in found:
            row["largest gap to nannyml"] = np.abs(
                np.subtract(found["cbpe"], found["nannyml"])
            ).max()
        rows.append(row)
    table = pl.DataFrame(rows)
    layout = {"tbl_rows": -1, "tbl_cols": -1, "tbl_width_chars": 220, "fmt_str_lengths": 50}
    with pl.Config(tbl_formatting="MARKDOWN", float_precision=4, **layout):
        print(table.vstack(table.mean().with_columns(case=pl.lit("mean"))))


if __name__ == "__main__":
    main()
