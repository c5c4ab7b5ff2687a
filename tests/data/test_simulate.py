import polars as pl
from sklearn.metrics import roc_auc_score

from reportlib.data.simulate import simulate_book, write_demo


def _auc(book, year):
    rows = book.filter(pl.col("snapshot_date").dt.year() == year)
    return roc_auc_score(rows["default_flag"], rows["pd"])


def test_one_book_decays_and_the_other_does_not():
    sound, decaying = simulate_book(3000, seed=5), simulate_book(3000, decays=True, seed=5)
    assert abs(_auc(sound, 2022) - _auc(sound, 2024)) < 0.05
    assert _auc(decaying, 2022) - _auc(decaying, 2024) > 0.07
    assert sound["income"].null_count() > 0


def test_the_demo_keeps_edited_files(tmp_path):
    settings = write_demo(tmp_path)
    settings.write_text("edited", encoding="utf-8")
    assert write_demo(tmp_path).read_text(encoding="utf-8") == "edited"
