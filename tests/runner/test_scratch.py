import os

from reportlib.runner.scratch import scratch_folder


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
