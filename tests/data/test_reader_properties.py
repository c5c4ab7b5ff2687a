"""Any input gives a result or a named error, and any spelling of a table gives that table."""

import contextlib
import io
import random
import tomllib
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from reportlib.data.check import check_model
from reportlib.data.proposal.propose import propose_settings
from reportlib.errors import InputError

SEEDS = range(8)
CELLS = [
    *("", " ", "0", "1", "2", "0.5", "0,5", "1.234", "1,234", "1.234,5", "007", "-", "NA", "inf"),
    *("1e999", "5%", "%", "()", "€", "yes", "TRUE", "bad", "2024-01", "2024.1", "202413", "2024"),
    *("31.01.2024", "01/02/03", "2024-02-30", "0000-00-00", "45322", "12:30", "Q1 2024", "²", "٣"),
    *('"', '""', '"a,b"', "\n", "\r", ";", "\t", "^.*$", "{}", "9" * 45, "month", "Total", "İ"),
]
TYPED = [
    [None],
    [0, 1, 2**62, -1],
    [0.0, 1.0, 0.5, float("nan"), float("inf"), 2024.1, 1e300],
    [True, False],
    [date(2024, 1, 31), date(2024, 5, 1), date(1, 1, 1), date(9999, 12, 31)],
    [datetime(2024, 1, 31, 23), datetime(2024, 3, 1)],
    [Decimal("0.50"), Decimal("1.00")],
    [time(1)],
    [timedelta(1)],
    [b"x"],
    [[1]],
    CELLS,
]


def some_settings(rng, every_role):
    extras = [
        {"weight": "limit"},
        {"exposure": "income"},
        {"event": "1"},
        {"missing": ["2", "bad"]},
        {"where": "limit > 0"},
        {"frequency": "week"},
        {"overridden": "secured"},
        {"categorical": ["income"]},
        {"outcome_months": 12, "outcomes_as_of": date(2025, 3, 1)},
        {"reference": {"column": "secured", "value": True}},
    ]
    return every_role | {k: v for extra in rng.sample(extras, 2) for k, v in extra.items()}


def survives(setup):
    checked = check_model(setup)
    assert bool(checked.problems) == checked.periods.is_empty()
    with contextlib.suppress(InputError):
        proposal = propose_settings(setup.locate(setup.model.data), setup.path.parent)
        assert tomllib.loads(proposal.text)["models"]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_cells(seed, setup_for, table, every_role):
    rng = random.Random(seed)
    for _ in range(12):
        rows = [line.split("|") for line in table.write_csv(separator="|").splitlines()]
        for _ in range(rng.randint(1, 3)):
            column, cells = rng.randrange(table.width), rng.sample(CELLS, 2)
            for row in rng.choice([rows[1:], [rng.choice(rows)]]):
                row[column] = rng.choice(cells)
        text = "\n".join(map(rng.choice("|\t").join, rows))
        survives(setup_for(text.encode(), **some_settings(rng, every_role)))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_types(seed, setup_for, table, every_role, tmp_path):
    rng = random.Random(seed)
    for _ in range(12):
        changed = [
            pl.Series(name, rng.choices([*rng.choice(TYPED), None], k=4))
            for name in rng.sample(table.columns, 2)
        ]
        table.with_columns(changed).write_parquet(tmp_path / "a.parquet")
        survives(setup_for("a.parquet", **some_settings(rng, every_role)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("write", ["write_csv", "write_parquet", "write_excel"])
def test_any_damage(seed, write, setup_for, table, every_role):
    rng, saved = random.Random(seed), io.BytesIO()
    getattr(table, write)(saved)
    for _ in range(6):
        data = bytearray(saved.getvalue())
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 1, 20, 10**6])] = rng.randbytes(rng.choice([0, 1, 1, 9]))
        survives(setup_for(bytes(data), **every_role))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_spelling_gives_the_same_table(seed, load):
    rng, n = random.Random(seed), 300
    frame = pl.DataFrame(
        {
            "month": [date(2023, 1, 1) + timedelta(rng.randrange(700)) for _ in range(n)],
            "y": rng.choices([0, 1, None], k=n),
            "pd": [rng.randrange(10**4) / 10**4 for _ in range(n)],
            "x": [rng.randrange(-(10**9), 10**9) / 100 for _ in range(n)],
            "n": [rng.choice([None, rng.randrange(10**5)]) for _ in range(n)],
            "c": rng.choices(["é", 'a "b"', "x;y,z", "l\nm", None], k=n),
        }
    )
    for _ in range(4):
        marks = str.maketrans(",.", rng.choice([",.", ".,", " ,", "'."]))
        day = rng.choice(["%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%Y%m%d", "%d-%b-%Y"])
        words = rng.choice([("0", "1"), ("no", "Yes"), ("FALSCH", "WAHR")])
        share = rng.choice(["{:.2%}", "{:.4f}", "{:.3E}"])
        cells = [
            (
                month.strftime(day),
                None if y is None else words[y],
                share.format(pd).translate(marks),
                f"{x:,.2f}".translate(marks),
                None if count is None else f"{count:,}".translate(marks),
                c,
            )
            for month, y, pd, x, count, c in frame.rows()
        ]
        spelt = pl.DataFrame(cells, [name.upper() for name in frame.columns], orient="row")
        text = spelt.write_csv(separator=rng.choice(",;\t|"), null_value=rng.choice(["", "#N/A"]))
        data = (rng.choice(["", "Loans, as of today\n\n"]) + text).encode(
            rng.choice(["utf-8", "cp1252", "utf-16"])
        )
        rows, expected = (load(each, features=["x", "n", "c"]).rows for each in (data, frame))
        assert_frame_equal(rows, expected, check_exact=True)
