"""The peer job, run in NannyML's own environment: python nannyml_job.py BOOK.parquet OUT."""

import sys
from pathlib import Path

import nannyml as nml
import pandas as pd

book = pd.read_parquet(sys.argv[1])
out = Path(sys.argv[2])
out.mkdir(exist_ok=True)
book["month"] = pd.to_datetime(book["month"])
features = [name for name in book if name[0] in "xc"]
months = sorted(book["month"].unique())
reference, later = book[book["month"] <= months[5]], book[book["month"] > months[5]]

by_month = {"timestamp_column_name": "month", "chunk_period": "M"}
model = {
    "y_pred_proba": "pd",
    "y_true": "y",
    "metrics": ["roc_auc"],
    "problem_type": "classification_binary",
}
jobs = {
    "realised": (
        nml.PerformanceCalculator(**model, **by_month),
        later[later["month"] <= months[-7]],
    ),
    "cbpe": (nml.CBPE(**model, **by_month), later),
    "univariate": (nml.UnivariateDriftCalculator(column_names=features, **by_month), later),
    "pca": (nml.DataReconstructionDriftCalculator(column_names=features, **by_month), later),
}
for name, (job, rows) in jobs.items():
    job.fit(reference)
    result = job.estimate(rows) if name == "cbpe" else job.calculate(rows)
    result.plot().write_html(out / f"{name}.html")
