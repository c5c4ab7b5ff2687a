"""Sources whose columns have types of their own: Parquet, SAS, and frames passed from Python."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from reportlib.data.sources.headers import Wanted, find_columns
from reportlib.data.sources.raw import Part, column_of
from reportlib.errors import DataError

# Formats of SAS dates. pyreadstat itself knows only those that show the day.
_SAS_DATE = re.compile(
    r"(?:(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|YEAR|QTRR?|MONTH|MONNAME|"
    r"(?:YY)?WEEK[UVW]|WORDDAT[EX]|JULIAN|NLDATE[A-Z]*|EURDF(?:DD|DE|MY|WDX|WKX))[0-9.]*"
)


def read_parquet(path: Path, name: str, wanted: Wanted, step: int = 1) -> Part:
    """The wanted columns of one Parquet file, in about one row of `step`."""
    try:
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        if step == 1:
            return _select(scan, name, wanted)
        # Even steps could fall on the same month of every customer.
        numbered = scan.with_row_index("@row", offset=1)
        some = numbered.filter(pl.col("@row").hash() % step == 0).collect(engine="streaming")
        return replace(_select(some.drop("@row").lazy(), name, wanted), rows=some["@row"])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).splitlines()[0]
        raise DataError(f"{name} is damaged or cut short ({cause}). Copy it again.") from None


def parquet_rows(files: Sequence[Path]) -> int:
    """The rows of all `files`, by their footers. It is 0 if one is not Parquet, or is damaged."""
    try:
        scans = (pl.scan_parquet(path, glob=False, hive_partitioning=False) for path in files)
        return sum(scan.select(pl.len()).collect().item() for scan in scans)
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return 0


def read_sas(path: Path, name: str, wanted: Wanted, encoding: str | None) -> Part:
    """The wanted columns of a SAS data set. Those with a date format become dates."""
    try:
        import pyreadstat
    except ImportError:
        raise DataError(f"Reading {name} needs the sas extra: pip install pyreadstat") from None
    options: dict[str, Any] = {"encoding": encoding, "output_format": "polars"}
    try:
        _, about = pyreadstat.read_sas7bdat(path, metadataonly=True, **options)
        header, formats = about.column_names, about.original_variable_types.values()
        options["extra_date_formats"] = [f for f in formats if f and _SAS_DATE.fullmatch(f)]
        columns = {key: header[at] for key, at in find_columns(header, wanted, name).items()}
        frame, _ = pyreadstat.read_sas7bdat(path, usecols=list(columns.values()), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            f"{name} cannot be read as a SAS data set ({error}). If its text is the cause, set "
            "encoding."
        ) from None
    return Part(name, pl.DataFrame({key: frame[own] for key, own in columns.items()}), header)


def read_frame(frame: Any, wanted: Wanted) -> Part:
    """The wanted columns of a Polars or pandas frame. A named pandas index counts as columns."""
    name = "the data frame"
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return _select(frame.lazy(), name, wanted)
    if not hasattr(frame, "iloc") or frame.ndim != 2:
        raise DataError(f"The data must be a Polars or pandas frame, not {type(frame).__name__}.")
    if levels := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = frame.reset_index(levels)
    header = [str(column) for column in frame.columns]
    columns = find_columns(header, wanted, name)
    cells = [_from_pandas(key, frame.iloc[:, at]) for key, at in columns.items()]
    return Part(name, pl.DataFrame(cells), header)


def _select(frame: pl.LazyFrame, name: str, wanted: Wanted) -> Part:
    header = frame.collect_schema().names()
    columns = find_columns(header, wanted, name)
    return Part(
        name, frame.select(pl.nth(i).alias(key) for key, i in columns.items()).collect(), header
    )


def _from_pandas(name: str, column: Any) -> pl.Series:
    """Converted without pyarrow, which pandas does not require."""
    if zone := getattr(column.dtype, "tz", None):
        local = _from_pandas(name, column.dt.tz_localize(None))
        return local.dt.replace_time_zone("UTC") if str(zone) == "UTC" else local
    if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind in "biufM":
        values = column.to_numpy()
        return pl.Series(
            name, values.astype("datetime64[us]") if values.dtype.kind == "M" else values
        )
    return column_of(name, column.astype(object).where(column.notna(), None).tolist())
