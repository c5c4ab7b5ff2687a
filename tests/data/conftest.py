from datetime import date

import polars as pl
import pytest

from reportlib.config import Model, ReportSettings, Setup
from reportlib.config.base import validated
from reportlib.data.load import load_rows
from reportlib.errors import DataError


@pytest.fixture
def setup_for(tmp_path):
    """setup_for(data, **settings). `data` is a file's name, or the bytes of loans.csv."""

    def build(data="loans.csv", **settings):
        if isinstance(data, bytes):
            (tmp_path / "loans.csv").write_bytes(data)
            data = "loans.csv"
        usual = {"target": "y", "score": "pd", "period": "month", "outcome_months": 0}
        usual |= {"data": data, "reference": {"until": "2024-01"}}
        model = validated(Model, usual | settings, "settings")
        return Setup(
            name="m", model=model, report=ReportSettings(), path=tmp_path / "validation.toml"
        )

    return build


@pytest.fixture
def load(setup_for):
    """load(data, **settings): as `setup_for`, or from a frame."""

    def read(data, **settings):
        if isinstance(data, str | bytes | dict):
            return load_rows(setup_for(data, **settings))
        return load_rows(setup_for(**settings), data)

    return read


@pytest.fixture
def refusal(load):
    """refusal(data, **settings): the message with which loading fails."""

    def message(data, **settings):
        with pytest.raises(DataError) as caught:
            load(data, **settings)
        return str(caught.value)

    return message


@pytest.fixture
def table():
    """A small table with every kind of column. `every_role` gives them their roles."""
    return pl.DataFrame(
        {
            "id": ["007", "010", "123", "000"],
            "month": [date(2024, 1, 31), date(2024, 1, 31), date(2024, 2, 29), date(2024, 3, 1)],
            "y": [0, 1, 0, None],
            "pd": [0.026, 0.5, 0.1234567890123, None],
            "income": [1234.5, None, 1250000.0, -300.0],
            "limit": [1000, 2500, 999, 12000],
            "region": ["Köln", "Île; de, France", None, "None"],
            "secured": [True, False, None, True],
            "rating": [1, 10, 2, None],
        }
    )


@pytest.fixture
def every_role():
    return {
        "id": "id",
        "features": ["income", "limit", "region", "secured"],
        "segments": ["region", "rating"],
        "grade": "rating",
        "grades": [1, 2, 10],
    }
