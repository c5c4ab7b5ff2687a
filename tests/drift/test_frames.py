from collections import Counter

import numpy as np
import polars as pl
import pytest

from reportlib.drift.domain import domain_reference
from reportlib.drift.frames import FrameView
from reportlib.drift.reconstruction import fit_pca
from reportlib.metrics.power import feature_power


@pytest.mark.parametrize(
    "learn",
    [
        lambda frame: domain_reference(frame, ["a", "b"]).sample.codes.tolist(),
        lambda frame: fit_pca(frame, ["a", "b"]).error,
        lambda frame: feature_power(frame, np.arange(300) % 2).rows(),
    ],
)
def test_a_view_gives_what_a_frame_gives_from_one_read_of_each_column(learn):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"a": rng.normal(size=300), "b": rng.choice(["x", "y", "z"], 300)})
    reads = Counter()

    def read(name):
        reads[name] += 1
        return frame[name]

    assert learn(FrameView(read, frame.columns, frame.height)) == learn(frame)
    assert reads == {"a": 1, "b": 1}
