"""NannyML's CBPE for estimation.py, which runs this in NannyML's own environment."""

import json
import sys
from time import process_time

import nannyml
import pandas as pd


def scored(scores: list[float]) -> pd.DataFrame:
    return pd.DataFrame({"score": scores, "decision": [int(score >= 0.5) for score in scores]})


job = json.load(sys.stdin)
reference, current = scored(job["reference"]).assign(target=job["target"]), scored(job["current"])
start = process_time()
estimator = nannyml.CBPE(
    metrics=["roc_auc"],
    y_pred_proba="score",
    y_pred="decision",
    y_true="target",
    problem_type="classification_binary",
    chunk_size=job["chunk_size"],
)
found = estimator.fit(reference).estimate(current).filter(period="analysis").to_df()
print(json.dumps([found["roc_auc", "value"].tolist(), process_time() - start]))
