import os

import polars as pl
import pytest

from reportlib.cache import CACHE_VARIABLE, cache_folder, cached, trim_cache

calls = []


@cached
def _events(sample, extra=0):
    calls.append(sample.label)
    return sample.events + extra


@pytest.fixture
def folder(tmp_path, monkeypatch):
    calls.clear()
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_results_are_kept_by_content(folder, make_portfolio, loans):
    frame = loans(100)
    first, again = make_portfolio(frame).current, make_portfolio(frame).current
    assert _events(first) == _events(again) == first.events
    assert len(calls) == 1
    assert _events(first, extra=1) == first.events + 1
    assert (
        _events(make_portfolio(frame.with_columns(y=1 - pl.col("y"))).current) == 100 - first.events
    )
    for limit in (0.1, 0.2):
        part = first.where(pl.col("@score") > limit)
        assert _events(part) == part.events


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-2] + b"\x00.", lambda b: b[:20]])
def test_a_damaged_entry_is_computed_again(folder, make_portfolio, loans, damage):
    sample = make_portfolio(loans(100)).current
    _events(sample)
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert _events(sample) == _events(sample) == sample.events
    assert len(calls) == 2


def test_a_cache_that_cannot_be_written_costs_only_time(folder, make_portfolio, loans):
    folder.write_text("a file where the folder should be", encoding="utf-8")
    sample = make_portfolio(loans(100)).current
    assert _events(sample) == sample.events


def test_the_cache_keeps_its_latest_entries_and_other_files(tmp_path):
    for time, name in enumerate(["notes.txt", "a" * 64, "b" * 64, "c" * 64]):
        (tmp_path / name).write_bytes(bytes(5000))
        os.utime(tmp_path / name, (time, time))
    trim_cache(tmp_path, max_bytes=10_000)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", "b" * 64, "c" * 64}


def test_trimming_removes_a_half_written_entry_and_no_file_named_by_its_hash(tmp_path):
    own = tmp_path / f"{'a' * 64}.parquet"
    for path in (own, tmp_path / f"{'b' * 64}-partial-x1_y"):
        path.touch()
    trim_cache(tmp_path, max_bytes=0)
    assert list(tmp_path.iterdir()) == [own]


def test_the_cache_can_be_moved_or_turned_off(tmp_path, monkeypatch):
    assert "reportlib" in cache_folder().parts
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    assert cache_folder() == tmp_path
    monkeypatch.setenv(CACHE_VARIABLE, "")
    assert cache_folder() is None
