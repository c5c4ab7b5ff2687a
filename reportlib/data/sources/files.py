"""Read a file, a pattern or a folder of files as one table."""

import glob
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from reportlib.config.sources import folded
from reportlib.data.batches import is_large
from reportlib.data.limits import MAX_FILES, MAX_SURVEYED_ROWS, check_limit
from reportlib.data.sources.delimited import read_delimited
from reportlib.data.sources.grid import data_rows
from reportlib.data.sources.headers import Wanted, find_columns
from reportlib.data.sources.raw import Part, RawData, stacked
from reportlib.data.sources.shared import SharedSources
from reportlib.data.sources.typed import parquet_rows, read_parquet, read_sas
from reportlib.errors import DataError, nearest

_PARQUET = (".parquet", ".parq", ".pq")
_OTHER_DATA = (".csv", ".tsv", ".gz", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".sas7bdat")

Partitions = list[list[str]]  # the column and the value that each of a file's folders names


def read_files(
    path: Path,
    wanted: Wanted,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    deferrable: Sequence[str] = (),
    shared: SharedSources | None = None,
) -> RawData:
    """The wanted columns of every file at `path`. Folders named `column=value` add a column.

    Of a large book in Parquet files, the `deferrable` ones are left to be read later. If all
    its columns are wanted, only some rows are read, and a note says so.
    """
    try:
        root, files = _find_files(path)
    except OSError as error:
        raise DataError(f"{path} cannot be reached ({error.strerror}). Check the path.") from None
    check_limit(len(files), MAX_FILES, path.name, "files", "Combine them into fewer.")
    read, source = partial(_read_parts, root, files, encoding, sheet), (path, encoding, sheet)
    partitions = [_partitions(file.relative_to(root)) for file in files]
    keys = {folded(key) for pairs in partitions for key, _ in pairs}
    deferred = [name for name in deferrable if folded(name) not in keys]
    rows = parquet_rows(files)
    if wanted is None and rows > MAX_SURVEYED_ROWS:
        step = math.ceil(rows / MAX_SURVEYED_ROWS)
        parts = [read_parquet(f, f.relative_to(root).as_posix(), None, step) for f in files]
        note = f"The guesses rest on one row in {step}. `check` reads all {rows:,}."
        return _table([replace(part, notes=[note]) for part in parts], partitions, None)
    if wanted and is_large(rows, len(deferred)):
        read_some = partial(_read_unchanged, read, partitions, {f: _stamp(f) for f in files})
        table = read_some([name for name in wanted if name not in deferred])
        return replace(table, deferred=deferred, read=read_some)
    if shared and not is_large(rows, len(shared.columns(source))):
        return _table(shared.parts(source, wanted, read), partitions, wanted)
    return _table(read(wanted), partitions, wanted)


def _read_parts(
    root: Path, files: Sequence[Path], encoding: str | None, sheet: str | None, wanted: Wanted
) -> list[Part]:
    parts = []
    for file in files:
        name = file.relative_to(root).as_posix()
        try:
            parts.append(_read_file(file, name, wanted, encoding, sheet))
        except OSError as error:
            raise DataError(
                f"{name} cannot be opened ({error.strerror or error}). If it is open in Excel, "
                "close it."
            ) from None
    return parts


def _read_unchanged(
    read: Callable[[Wanted], list[Part]],
    partitions: Sequence[Partitions],
    stamps: dict[Path, tuple[int, int]],
    wanted: Sequence[str],
) -> RawData:
    """Columns that are read at different times must be those of the same rows."""
    parts = read(wanted)
    if changed := [file for file, stamp in stamps.items() if _stamp(file) != stamp]:
        raise DataError(f"{changed[0].name} changed while it was being read. Run this again.")
    return _table(parts, partitions, wanted)


def _stamp(file: Path) -> tuple[int, int]:
    stat = file.stat()
    return stat.st_size, stat.st_mtime_ns


def _table(parts: Sequence[Part], partitions: Sequence[Partitions], wanted: Wanted) -> RawData:
    """Which rows hold data follows from the `wanted` columns alone, whatever else was read."""
    own = []
    for part, pairs in zip(parts, partitions, strict=True):
        held = part.frame.to_dict()
        frame = pl.DataFrame([held[name] for name in wanted or held if name in held])
        own.append(_with_partitions(data_rows(replace(part, frame=frame)), pairs, wanted))
    return combine(own, wanted)


def combine(parts: Sequence[Part], wanted: Wanted) -> RawData:
    """One table of `parts`, without the columns that one of them lacks."""
    names, missing_columns = [], {}
    held = [set(part.frame.columns) for part in parts]
    for name in parts[0].frame.columns if wanted is None else wanted:
        without = next(
            (part for part, has in zip(parts, held, strict=True) if name not in has), None
        )
        if without is None:
            names.append(name)
        elif wanted is not None:
            taken = {"", *map(folded, wanted)}
            choices = [c.strip() for c in without.header if folded(c) not in taken]
            hint = nearest(name, choices) if choices else "Add it, or correct the settings."
            missing_columns[name] = f"There is no column {name!r} in {without.name}. {hint}"
    frame = stacked([pl.DataFrame([part.frame[name] for name in names]) for part in parts])
    heights = [part.frame.height for part in parts]
    return RawData(
        frame, [replace(part, frame=pl.DataFrame()) for part in parts], heights, missing_columns
    )


def _find_files(path: Path) -> tuple[Path, list[Path]]:
    """The files in order of name, and the folder that their names are given from."""
    if path.is_file():
        return path.parent, [path]
    root = next(folder for folder in (path, *path.parents) if folder.is_dir())
    if (root / "_delta_log").is_dir():
        raise DataError(
            f"{root.name} is a Delta table, whose files also hold deleted rows. Export it as "
            "plain Parquet."
        )
    pattern = "**/*" if root == path else str(path.relative_to(root))
    found = sorted(Path(name) for name in glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
    # Spark's _SUCCESS and _temporary, and the lock file of an open workbook
    found = [f for f in found if not any(p[0] in "_~" and "=" not in p for p in f.parts)]
    files = [root / file for file in found if (root / file).is_file()]
    if root == path:
        files = [file for file in files if file.suffix.lower() in _PARQUET + _OTHER_DATA]
        if len({file.suffix.lower() for file in files}) > 1:
            raise DataError(
                f"The folder {path.name} holds data files of several kinds. Say which to read "
                f"with a pattern, such as {path.name}/**/*{files[0].suffix}."
            )
    if not files:
        others = [
            file.name for file in root.iterdir() if file.suffix.lower() in _PARQUET + _OTHER_DATA
        ]
        hint = f" {nearest(path.name, sorted(others))}" if others else ""
        raise DataError(f"There is no data file at {path}.{hint}")
    return root, files


def _read_file(
    path: Path, name: str, wanted: Wanted, encoding: str | None, sheet: str | None
) -> Part:
    """By its first bytes, since many systems export text under the name of a workbook."""
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1" or path.suffix.lower() in _PARQUET:
        return read_parquet(path, name, wanted)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from reportlib.data.sources.excel import read_excel

        return read_excel(path, name, wanted, sheet)
    if path.suffix.lower() == ".sas7bdat":
        return read_sas(path, name, wanted, encoding)
    return read_delimited(path, name, wanted, encoding)


def _partitions(relative: Path) -> Partitions:
    return [unquote(folder).split("=", 1) for folder in relative.parent.parts if "=" in folder]


def _with_partitions(part: Part, pairs: Partitions, wanted: Wanted) -> Part:
    keys = [key for key, _ in pairs]
    frame = part.frame
    for name, position in find_columns(keys, wanted, part.name).items():
        if name not in frame and frame.width:
            frame = frame.with_columns(pl.lit(_partition_value(pairs[position][1])).alias(name))
    return replace(part, frame=frame, header=[*part.header, *keys])


def _partition_value(text: str) -> str | int | None:
    """As it is written, so that 2024.10 and 007 keep their zeros."""
    if text == "__HIVE_DEFAULT_PARTITION__":
        return None
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,8}", text) else text
