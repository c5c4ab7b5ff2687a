"""A book whose features go to disk gives what it gives from memory."""

import pickle

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from reportlib.config import load_setups
from reportlib.data import batches, spill
from reportlib.data.book import open_book
from reportlib.data.load import load_rows
from reportlib.data.ordering import own_order
from reportlib.data.sample import Sample
from reportlib.data.sources import files
from reportlib.errors import DataError
from reportlib.runner.plan import plan_reports, read_recipe
from reportlib.runner.spool import Spool
from reportlib.sections import population, ranking

FEATURES = ["x1", "x2", "noise", "region"]


@pytest.fixture
def make_large(monkeypatch):
    def shrink_limits():
        monkeypatch.setattr(batches, "MAX_HELD_CELLS", 10)
        monkeypatch.setattr(batches, "BATCH_CELLS", 300)
        monkeypatch.setattr(spill, "_BLOCK_ROWS", 64)

    return shrink_limits


@pytest.fixture
def untidy(loans):
    """Shuffled, with gaps, undated rows and a label in two spellings."""
    frame, row = loans(100, 6).sample(fraction=1, shuffle=True, seed=1), pl.int_range(600)
    return frame.with_columns(
        month=pl.when(row % 50 > 0).then("month"),
        pd=pl.when(row % 31 > 0).then("pd"),
        x1=pl.when(row % 7 > 0).then(pl.col("x1").round()),
        region=pl.when(row % 9 > 0).then("region").otherwise(pl.col("region").str.to_uppercase()),
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"id": "id", "segments": ["region"]},
        {"where": "exposure > 5000 and x2 < 1"},
        {"reference": {"column": "grade", "value": "A"}},
        {"reference": {"data": "development.parquet"}},
        {"data": "parts"},
    ],
)
def test_the_samples_are_those_of_a_small_book(untidy, make_settings, make_large, settings):
    path = make_settings(untidy, features=FEATURES, **settings)
    development = untidy.drop("month").with_columns(pl.col("region").str.to_lowercase())
    development.write_parquet(path.with_name("development.parquet"))
    untidy.write_parquet(path.with_name("parts"), partition_by="region")
    if "column" in settings.get("reference", ()):
        late = (pl.col("grade") == "A") & (pl.col("month").dt.month() > 2)
        untidy.remove(late).write_parquet(path.with_name("loans.parquet"))
    (setup,) = load_setups(path)
    notes, small = load_rows(setup).notes, open_book(setup).portfolio()
    make_large()
    loaded = load_rows(setup)
    large = open_book(setup, loaded).portfolio()
    assert "noise" not in loaded.rows and loaded.notes == notes
    assert (large.digest, large.excluded) == (small.digest, small.excluded)
    assert_frame_equal(large.window.tested.rows, small.window.tested.rows)


def test_a_kernel_finds_the_same_figures(untidy, make_settings, make_large, tmp_path):
    (setup,) = load_setups(make_settings(pl.concat([untidy, untidy[:40]]), features=FEATURES))
    chapters = (population.data_quality, population.feature_drift, population.joint_drift)

    def figures():
        (planned,) = plan_reports(read_recipe(setup), [])
        portfolio = pickle.loads(Spool(tmp_path).write(planned).read_bytes()).portfolio
        by_region = ranking.by_segment(portfolio, segments=["region"])
        return pl.concat([by_region.to_frame(), *(each(portfolio).to_frame() for each in chapters)])

    small = figures()
    make_large()
    assert_frame_equal(figures(), small)


def test_the_problems_of_all_features_are_listed(untidy, refusal, make_large, tmp_path):
    words = untidy["x2"].cast(pl.String).scatter(17, "oops")
    untidy.with_columns(words).write_parquet(tmp_path / "loans.parquet")
    make_large()
    message = refusal("loans.parquet", features=["x2", "nose", "month_"])
    assert "'oops' in row 18" in message and "no column 'nose'" in message and "month_" in message


def test_one_feature_on_disk_shows_the_decimal_mark_of_another(load, make_large, tmp_path):
    rows = {"month": "2024-01", "y": [0, 1] * 200, "pd": 0.1}
    rows |= {"limit": ["1.234", "2.500"] * 200, "rate": ["0,5", "1,25"] * 200}
    pl.DataFrame(rows).write_parquet(tmp_path / "loans.parquet")
    make_large()
    loaded = load("loans.parquet", features=["limit", "rate"])
    assert loaded.spill.beside(loaded.rows).collect()["limit"][:2].to_list() == [1234, 2500]


def test_a_file_that_changes_between_two_columns_is_refused(untidy, make_large, tmp_path):
    untidy.write_parquet(path := tmp_path / "loans.parquet")
    make_large()
    table = files.read_files(path, ["y", "x1"], deferrable=["x1"])
    untidy.reverse().write_parquet(path)
    with pytest.raises(DataError, match="changed while it was being read"):
        table.read(["x1"])


def test_ties_are_broken_by_later_batches_as_one_sort_would(make_large):
    columns = {
        name: pl.int_range(4).sample(300, with_replacement=True, seed=seed)
        for seed, name in enumerate("abcdef")
    }
    rows = pl.select(**columns).with_columns(pl.all().replace(0, None))
    make_large()
    ordered = rows.sort(pl.all())
    assert_frame_equal(*(each[own_order(each.lazy(), 300)] for each in (rows, ordered)))


def test_a_query_reads_no_file_whose_columns_it_does_not_use(tmp_path):
    for name in "abc":
        pl.DataFrame({name: [3, 1, 2, 5]}).write_ipc(tmp_path / name)
    rows = spill.side_by_side([pl.scan_ipc(tmp_path / name) for name in "abc"])
    (tmp_path / "c").unlink()
    chosen = rows.head(3).filter(pl.col("a") > 1).select("b")
    assert chosen.collect()["b"].to_list() == [3, 2]


def test_a_sample_resolves_no_schema_on_the_frame_that_threads_share(monkeypatch):
    """Polars locks that frame and waits for the GIL, which a query in another thread holds."""
    sample = Sample("2024-01", pl.LazyFrame({"a": [1]}), mature=True)
    resolved, resolve = [], pl.LazyFrame.collect_schema
    monkeypatch.setattr(pl.LazyFrame, "collect_schema", lambda x: resolved.append(x) or resolve(x))
    assert sample.columns == ["a"]
    assert all(frame is not sample.source for frame in resolved)
