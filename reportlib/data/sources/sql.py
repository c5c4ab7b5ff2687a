"""A SQL query. The database's address holds a password, so no message repeats any of it."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import polars as pl

from reportlib.data.sources.headers import Wanted, find_columns
from reportlib.data.sources.raw import Part, column_of, stacked
from reportlib.errors import DataError

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

_NAME = "the query's result"
_BATCH_ROWS = 50_000
_QUOTED_OR_COMMENT = re.compile(r"'[^']*'|\"[^\"]*\"|--[^\n]*|/\*.*?\*/", re.DOTALL)
_ONE_SELECT = re.compile(r"[\s(;]*(?:select|with|values|table)\b[^;]*[;\s]*", re.IGNORECASE)
_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    **dict.fromkeys(("postgresql", "mysql", "mariadb", "oracle"), "SET TRANSACTION READ ONLY"),
}


def read_query(query: str, variable: str, wanted: Wanted) -> Part:
    """The wanted columns of `query`, run at the address in the environment `variable`.

    It must be one SELECT, and is sent as written in a read-only transaction that is not committed.
    """
    if not _ONE_SELECT.fullmatch(_QUOTED_OR_COMMENT.sub(" ", query)):
        raise DataError(
            "The query must be one statement that starts with SELECT or WITH, so that it cannot "
            "change the database. Put any other steps into a view."
        )
    try:
        import sqlalchemy as sa
    except ImportError:
        raise DataError("Reading a query needs the sql extra: pip install sqlalchemy") from None
    if not os.environ.get(variable):
        raise DataError(
            f"The environment variable {variable} is not set. Set it to the database's address, "
            "such as postgresql://user:password@host/database."
        )
    try:
        address = sa.make_url(os.environ[variable])
        engine = sa.create_engine(address, poolclass=sa.NullPool)
    except ImportError as error:
        raise DataError(
            f"Install {error.name}, the driver for the database in {variable}."
        ) from None
    except (sa.exc.SQLAlchemyError, ValueError, TypeError):
        raise DataError(
            f"{variable} does not hold a database address that SQLAlchemy knows. Write it as "
            "postgresql://user:password@host/database or sqlite:///file.db."
        ) from None
    if engine.name == "sqlite" and not _sqlite_file(address).is_file():
        raise DataError(f"The SQLite file named in {variable} does not exist.")
    try:
        connection = engine.connect()
    except (sa.exc.SQLAlchemyError, ValueError, TypeError):
        raise DataError(
            f"The database in {variable} cannot be reached, or refused the login. Check its host, "
            "port, name, user and password; in a password, write @ as %40."
        ) from None
    try:
        with connection:
            return _fetch(connection, query, wanted)
    except sa.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
        raise DataError(f"The query failed: {_without_address(cause, address)}") from None


def _sqlite_file(address: "URL") -> Path:
    """The database's path, also from an address such as sqlite:///file:a.db?mode=ro&uri=true."""
    from urllib.request import url2pathname

    name = address.database or ""
    return Path(url2pathname(urlsplit(name).path) if "uri" in address.query else name)


def _fetch(connection: "Connection", query: str, wanted: Wanted) -> Part:
    if read_only := _READ_ONLY.get(connection.dialect.name):
        connection.exec_driver_sql(read_only)
    options = {"no_parameters": True, "stream_results": True}
    result = connection.exec_driver_sql(query.rstrip("; \t\r\n"), execution_options=options)
    header = list(result.keys())
    columns = find_columns(header, wanted, _NAME)
    batches = [
        pl.DataFrame([column_of(name, [row[i] for row in rows]) for name, i in columns.items()])
        for rows in result.partitions(_BATCH_ROWS)
    ]
    return Part(_NAME, stacked(batches or [pl.DataFrame(schema=list(columns))]), header)


def _without_address(text: str, address: "URL") -> str:
    extras = [value for values in address.normalized_query.values() for value in values]
    parts = [address.password, address.username, address.host, address.database, *extras]
    for part in sorted(filter(None, parts), key=len, reverse=True):
        edge = "" if part == address.password else r"\w"
        pattern = rf"(?<!{edge}){re.escape(part)}(?!{edge})" if edge else re.escape(part)
        text = re.sub(pattern, "***", text)
    return text
