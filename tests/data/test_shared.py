"""Models that share a source read it once, and each gets what it would get alone."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from reportlib.data.load import load_rows
from reportlib.data.sources import files
from reportlib.data.wanted import shared_sources
from reportlib.errors import DataError

EXPORT = b"""Scores as of March
label,month,y,pd,pd2,x,twice,twice
a,2024-01,0,0.1,0.2,1,,
b,2024-01,1,0.3,0.1,2,,
,,,,0.4,,,
c,2024-02,1,0.5,0.6,3,,
Total,,1,,,6,,
"""


@pytest.fixture
def reads(monkeypatch):
    names, read = [], files._read_file

    def counting(path, *arguments):
        names.append(path.name)
        return read(path, *arguments)

    monkeypatch.setattr(files, "_read_file", counting)
    return names


def test_each_model_skips_the_rows_that_it_would_skip_alone(setup_for, reads):
    settings = [{}, {"score": "pd2"}, {"features": ["x"], "segments": ["label"]}]
    setups = [setup_for(EXPORT, **each) for each in settings]
    shared = shared_sources(setups)
    together = [load_rows(setup, shared=shared) for setup in setups]
    assert reads == ["loans.csv"]
    assert [loaded.rows.height for loaded in together] == [4, 5, 3]
    for setup, loaded in zip(setups, together, strict=True):
        alone = load_rows(setup)
        assert_frame_equal(loaded.rows, alone.rows)
        assert loaded.notes == alone.notes


def test_a_fault_in_one_models_column_stops_no_other(setup_for):
    setups = [setup_for(EXPORT), setup_for(EXPORT, features=["twice"])]
    shared = shared_sources(setups)
    assert load_rows(setups[0], shared=shared).rows.height == 4
    with pytest.raises(DataError, match="more than one column called 'twice'"):
        load_rows(setups[1], shared=shared)


def test_a_shared_reference_and_outcomes_are_read_once(setup_for, tmp_path, reads):
    rows = pl.DataFrame({"id": [1, 2], "month": "2024-02", "y": [0, 1], "pd": 0.1, "pd2": 0.2})
    for name in ("loans", "known", "development"):
        rows.write_parquet(tmp_path / f"{name}.parquet")
    others = {"reference": {"data": "development.parquet"}}
    others |= {"outcomes": {"data": "known.parquet", "key": "id"}}
    setups = [setup_for("loans.parquet", score=score, **others) for score in ("pd", "pd2")]
    shared = shared_sources(setups)
    found = [load_rows(setup, shared=shared).reference["@score"][0] for setup in setups]
    assert found == [0.1, 0.2] and len(reads) == 3
