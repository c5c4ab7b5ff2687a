import os

from reportlib.cache import CACHE_VARIABLE
from reportlib.runner.folders import cache_folder, scratch_folder, trim_cache


def test_only_abandoned_scratch_folders_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    abandoned, other = tmp_path / "reportlib-run-dead", tmp_path / "other"
    with scratch_folder() as in_use:
        for folder in (abandoned, other, in_use):
            folder.mkdir(exist_ok=True)
            os.utime(folder, (0, 0))
        with scratch_folder() as new:
            assert set(tmp_path.iterdir()) == {other, in_use, new}
            assert os.name == "nt" or new.stat().st_mode & 0o077 == 0
    assert list(tmp_path.iterdir()) == [other]


def test_the_cache_keeps_its_latest_entries_and_other_files(tmp_path):
    for time, name in enumerate(["notes.txt", "a" * 64, "b" * 64, "c" * 64]):
        (tmp_path / name).write_bytes(bytes(5000))
        os.utime(tmp_path / name, (time, time))
    trim_cache(tmp_path, most_bytes=10_000)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", "b" * 64, "c" * 64}


def test_the_cache_can_be_moved_or_turned_off(tmp_path, monkeypatch):
    assert "reportlib" in cache_folder().parts
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    assert cache_folder() == tmp_path
    monkeypatch.setenv(CACHE_VARIABLE, "")
    assert cache_folder() is None
