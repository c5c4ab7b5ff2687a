import csv
import io
import random

import pytest

from reportlib.store.results_csv import read_results, write_results

ROW = {"metric": "psi", "period": "", "segment": "", "subject": "", "value": -0.25, "n": None}


@pytest.mark.parametrize(
    ("label", "written"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("-1+2", "'-1+2"),
        ("+cmd|x", "'+cmd|x"),
        ("\tx", "'\tx"),
        ("'quoted", "''quoted"),
        ("-1", "-1"),
        ('a,"b"\nżó', 'a,"b"\nżó'),
    ],
)
def test_a_label_stays_text_and_a_number_a_number(label, written):
    content = write_results([ROW | {"subject": label}])
    (row,) = csv.DictReader(io.StringIO(content.decode(), newline=""))
    assert (row["subject"], row["value"], row["n"]) == (written, "-0.25", "")
    assert list(read_results(content).values()) == [ROW | {"subject": label}]


def test_numbers_come_back_to_the_last_bit():
    rng = random.Random(0)
    values = [rng.uniform(-1, 1) * 10 ** rng.randint(-300, 300) for _ in range(500)]
    rows = [ROW | {"period": str(place), "value": value} for place, value in enumerate(values)]
    assert [row["value"] for row in read_results(write_results(rows)).values()] == values
