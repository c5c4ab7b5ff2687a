import os
import sys
import traceback
import uuid

import pytest
from polars.testing import assert_frame_equal

from reportlib.data.sources import sql
from reportlib.errors import DataError, SettingsError

sa = pytest.importorskip("sqlalchemy")
POSTGRES = os.environ.get("REPORTLIB_TEST_POSTGRES")
needs_postgres = pytest.mark.skipif(not POSTGRES, reason="REPORTLIB_TEST_POSTGRES is not set")


def query(text):
    return {"query": text, "url_env": "RISK_DB"}


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=needs_postgres)])
def stored(request, table, tmp_path, monkeypatch):
    """The name of `table` in the database at RISK_DB."""
    address = POSTGRES if request.param == "postgres" else f"sqlite:///{tmp_path / 'risk.db'}"
    monkeypatch.setenv("RISK_DB", address)
    types = [sa.Text, sa.Date, sa.Integer, sa.Double, sa.Numeric(12, 2), sa.Numeric(12), sa.Text]
    types += [sa.Boolean, sa.Integer]
    columns = map(sa.Column, table.columns, types)
    loans = sa.Table(f"loans_{uuid.uuid4().hex}", sa.MetaData(), *columns)
    engine = sa.create_engine(address, poolclass=sa.NullPool)
    with engine.begin() as connection:
        loans.create(connection)
        connection.execute(loans.insert(), table.to_dicts())
    yield loans.name
    loans.drop(engine)


@pytest.mark.parametrize("batch", [1, 1000])
def test_a_query_gives_the_same_frame(load, stored, table, every_role, monkeypatch, batch):
    monkeypatch.setattr(sql, "_BATCH_ROWS", batch)
    rows = load(query(f"SELECT * FROM {stored} WHERE id NOT LIKE '%:x%';"), **every_role).rows
    expected = load(table, **every_role).rows
    assert_frame_equal(rows.drop("secured"), expected.drop("secured"))  # SQLite has no Boolean


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM {}",
        "/* select */ DROP TABLE {}",
        "SELECT 1; DROP TABLE {}; COMMIT",
        "WITH a AS (SELECT 1) DELETE FROM {} RETURNING *",
    ],
)
def test_a_query_changes_nothing(load, stored, text):
    with pytest.raises(DataError):
        load(query(text.format(stored)))
    assert load(query(f"-- all; of it\nSELECT * FROM {stored} WHERE id <> ';'")).rows.height == 4


def test_the_database_itself_refuses_to_write(load, refusal, stored):
    if os.environ["RISK_DB"] == POSTGRES:
        assert "read-only" in refusal(query(f"SELECT * FROM {stored} FOR UPDATE"))
    else:
        assert "readonly" in refusal(query(f"WITH a AS (SELECT 1) DELETE FROM {stored}"))


@pytest.mark.parametrize("stored", ["sqlite"], indirect=True)
def test_a_read_only_sqlite_address(load, stored, tmp_path, monkeypatch):
    monkeypatch.setenv("RISK_DB", f"sqlite:///file:{tmp_path / 'risk.db'}?mode=ro&uri=true")
    assert load(query(f"SELECT * FROM {stored}")).rows.height == 4


def test_a_failing_or_empty_query(refusal, stored):
    assert "nothing" in refusal(query("SELECT * FROM nothing_here"))
    assert "no row" in refusal(query(f"SELECT * FROM {stored} WHERE 1 = 0"))


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("", "RISK_DB is not set"),
        ("hunter2", "does not hold a database address"),
        ("nosuch://user:hunter2@/db", "does not hold a database address"),
        ("mysql+pymysql://user:hunter2@/db", "Install pymysql"),
        ("sqlite:///hunter2.db", "does not exist"),
        pytest.param("wrong password", "refused the login", marks=needs_postgres),
    ],
)
def test_no_message_repeats_the_address(load, monkeypatch, address, message):
    if "pymysql" in address:
        monkeypatch.setitem(sys.modules, "pymysql", None)
    if address == "wrong password":
        address = sa.make_url(POSTGRES).set(password="hunter2").render_as_string(False)
    monkeypatch.setenv("RISK_DB", address)
    with pytest.raises(DataError, match=message) as caught:
        load(query("SELECT 1"))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@needs_postgres
def test_the_address_is_taken_out_of_the_databases_own_message(refusal, monkeypatch):
    monkeypatch.setenv("RISK_DB", POSTGRES)
    message = refusal(query("SELECT CAST(CAST(current_user AS text) AS integer)"))
    assert '"***"' in message


@pytest.mark.parametrize(
    "data", ["postgresql://u:hunter2@/db", query("") | {"url_env": "u:hunter2@"}]
)
def test_an_address_in_the_settings_is_refused(setup_for, data):
    with pytest.raises(SettingsError, match="environment variable") as caught:
        setup_for(data)
    assert "hunter2" not in str(caught.value)
