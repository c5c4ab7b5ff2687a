"""Checks that turn lists, NumPy arrays and Polars or pandas series into arrays fit for use."""

from collections.abc import Iterable, Sized
from math import isnan
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportlib.errors import InputError, nearest

Column: TypeAlias = Any  # a list, a NumPy array, or a Polars or pandas series
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Integers: TypeAlias = NDArray[np.integer]
WeightKind: TypeAlias = Literal["sampling", "frequency"]

MAX_LGD = 2  # costs can take a loss past the exposure, but a larger figure is a percentage


def as_series(values: Column, name: str) -> pl.Series:
    """A column of any type as a Polars series, in which NaN and every other empty is null."""
    series = values if isinstance(values, pl.Series) else _to_series(values, name)
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        raise InputError(f"{name} must hold numbers, text or dates, but holds {series.dtype}.")
    may_hold_nan = series.dtype.is_float() and isnan(series.sum())  # far quicker than `is_nan`
    return series.fill_nan(None) if may_hold_nan else series


def frame_column(frame: Any, column: str, name: str) -> pl.Series:
    """One column of the Polars or pandas frame that errors call `name`, by `as_series`."""
    if getattr(frame, "shape", None) is None or not hasattr(frame, "columns"):
        raise InputError(f"{name} must be a Polars or pandas frame, not {type(frame).__name__}.")
    if column not in frame.columns:
        hint = nearest(str(column), map(str, frame.columns))
        raise InputError(f"{name} has no column {column!r}. {hint}")
    return as_series(frame[column], f"Column {column!r} of {name}")


def check_names(optional: Iterable[str] = (), **arguments: object) -> None:
    """Refuse arguments that are no column's name. Those that are `optional` may be None."""
    for argument, value in arguments.items():
        if not (isinstance(value, str | Integral) or (value is None and argument in optional)):
            raise InputError(
                f"{argument} must be the name of a column, but is {described(value)}. This "
                "function takes frames and the names of their columns."
            )


def as_names(values: Iterable[str], argument: str, example: str) -> tuple[str, ...]:
    """The distinct names in a list. `example` is one that the error offers."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        names = tuple(values)
        if all(isinstance(name, str | Integral) for name in names):
            return tuple(dict.fromkeys(names))
    raise InputError(
        f'{argument} must list names, as in ["{example}"], but is {described(values)}.'
    )


def described(value: object) -> str:
    """A wrong argument as an error quotes it: itself if that is short, or else its type."""
    text = repr(value)
    return text if len(text) <= 60 and "\n" not in text else f"of type {type(value).__name__}"


def as_numbers(values: Column, name: str) -> Floats:
    """Finite numbers. The result may share memory with `values`: do not write to it."""
    numbers = _numeric_array(values, name).astype(np.float64, copy=False)
    finite = np.isfinite(numbers)
    if not finite.all():
        raise InputError(
            f"{name} must hold finite numbers, but {_rows(~finite)} are empty, NaN or infinite. "
            "Fill or remove those rows."
        )
    return numbers


def as_binary(values: Column, name: str) -> Flags:
    """Outcomes coded 0 and 1, or False and True, as flags that are true for the event."""
    array = _numeric_array(values, name, expected="0 and 1")
    if array.dtype == np.bool_:
        return array
    events = array == 1
    if np.count_nonzero(events) != np.count_nonzero(array != 0):
        other = ~events & (array != 0)
        example = array[other][0]
        found, fix = (
            ("are empty or NaN", "Leave out the rows whose outcome is not known.")
            if np.isnan(example)
            else (f"hold other values, such as {example:g}", "Code the event as 1, the rest as 0.")
        )
        raise InputError(f"{name} must hold only 0 and 1, but {_rows(other)} {found}. {fix}")
    return events


def as_weights(values: Column | None, name: str = "sample_weight") -> Floats | None:
    """Finite weights of zero or more. None stays None."""
    if values is None:
        return None
    weights = as_numbers(values, name)
    if weights.size and weights.min() < 0:
        raise InputError(
            f"{name} must not be negative, but {_rows(weights < 0)} are "
            f"(smallest: {weights.min():g})."
        )
    return weights


def as_keys(values: Column, name: str) -> pl.Series:
    """Labels that group rows, such as customers or periods. None may be empty."""
    keys = as_series(values, name)
    if keys.null_count():
        raise InputError(
            f"{name} must have a value in every row, but {_rows(keys.is_null().to_numpy())} are "
            "empty. Fill or remove those rows."
        )
    return keys


def as_sample(
    y: Column, score: Column, sample_weight: Column | None = None
) -> tuple[Flags, Floats, Floats | None]:
    """Event flags, scores and weights, checked and of one length."""
    events, scores = as_binary(y, "y"), as_numbers(score, "score")
    weights = as_weights(sample_weight)
    check_lengths(y=events, score=scores, sample_weight=weights)
    return events, scores, weights


def distinct_codes(keys: pl.Series) -> tuple[pl.Series, Integers]:
    """The distinct keys in order, and each row's position among them. No key may be null."""
    if keys.is_empty():
        return keys, np.empty(0, np.intp)
    if keys.dtype in (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.Date):
        numbers, codes = distinct_integers(keys.to_physical().to_numpy())
        return pl.Series(numbers).cast(keys.dtype), codes
    if keys.dtype.is_numeric() or keys.dtype.is_temporal():
        distinct = keys.unique().sort()
        return distinct, distinct.search_sorted(keys).to_numpy().astype(np.intp)
    texts = keys.cast(pl.String)
    distinct = texts.unique().sort()
    return distinct, texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp)


def distinct_integers(numbers: Integers) -> tuple[Integers, Integers]:
    """`distinct_codes` for an array. Numbers that lie close together need no sort."""
    lowest, highest = (int(numbers.min()), int(numbers.max())) if numbers.size else (0, -1)
    if (span := highest - lowest + 1) > 4 * len(numbers) + 1000:
        return np.unique(numbers, return_inverse=True)
    offsets = np.subtract(numbers, lowest, dtype=np.intp)
    seen = np.zeros(span, dtype=bool)
    seen[offsets] = True
    distinct = np.flatnonzero(seen) + lowest
    return distinct, offsets if len(distinct) == span else (np.cumsum(seen) - 1)[offsets]


def check_lengths(**columns: Sized | None) -> None:
    """Refuse columns of different lengths. Those that are None are left out."""
    lengths = {name: len(column) for name, column in columns.items() if column is not None}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InputError(f"The arguments must have the same length, but {found} rows.")


def check_level(ci_level: float) -> float:
    """The share in each tail of an interval whose level is given in percent."""
    if isinstance(ci_level, Real) and 1 < ci_level < 100:
        return (100 - ci_level) / 200
    is_share = isinstance(ci_level, Real) and 0 < ci_level < 1
    hint = f" Did you mean {100 * ci_level:g}?" if is_share else ""
    raise InputError(
        f"ci_level is a percentage above 1 and below 100, such as 95, but is {ci_level!r}.{hint}"
    )


def check_count(value: int, name: str, minimum: int = 1) -> None:
    """Refuse an option that is no whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < minimum:
        raise InputError(
            f"{name} must be a whole number of {minimum} or more, but is {described(value)}."
        )


def check_weight_kind(weight_kind: str) -> None:
    """Refuse a kind of weight other than sampling or frequency."""
    if weight_kind not in get_args(WeightKind):
        raise InputError(f"weight_kind must be 'sampling' or 'frequency', but is {weight_kind!r}.")


def _rows(flags: Flags) -> str:
    return f"{np.count_nonzero(flags):,} of {flags.size:,} rows"


def _is_plain(values: Column) -> bool:
    """Whether NumPy holds these values as numbers, with no mask over them."""
    dtype = getattr(values, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and not hasattr(values, "_mask")


def _numeric_array(values: Column, name: str, expected: str = "numbers") -> NDArray[Any]:
    if _is_plain(values) and values.ndim == 1:
        return np.asarray(values)
    series = values if isinstance(values, pl.Series) else _to_series(values, name)
    dtype = series.dtype
    if not (dtype.is_numeric() or dtype in (pl.Boolean, pl.Null) or series.is_empty()):
        raise InputError(f"{name} must hold {expected}, but holds {dtype} values. Convert it.")
    is_native = dtype in (pl.Boolean, pl.Int8, pl.UInt8, pl.Int32, pl.Int64, pl.Float64)
    return (series if is_native and not series.has_nulls() else series.cast(pl.Float64)).to_numpy()


def _found(values: object) -> str:
    """What came in place of a column, and the fix."""
    shape = getattr(values, "shape", None)
    found = f"has shape {shape}." if shape else f"is of type {type(values).__name__}."
    if isinstance(values, str) or (shape and hasattr(values, "columns")):
        return f'{found} Pass the column itself, as in frame["name"], and no frame or name.'
    if shape and shape[1:] == (2,):
        return f"{found} Of the result of predict_proba, pass [:, 1]."
    return "is None." if values is None else found


def _to_series(values: Column, name: str) -> pl.Series:
    shape = getattr(values, "shape", None)
    is_column = isinstance(values, list | tuple | range) if shape is None else len(shape) == 1
    if not is_column:
        raise InputError(
            f"{name} must be one column (a list, array or series), but {_found(values)}"
        )
    dtype = getattr(values, "dtype", None)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    elif isinstance(dtype, np.dtype) and dtype.kind == "M":
        return pl.Series(np.asarray(values).astype("datetime64[us]"))
    elif isinstance(dtype, np.dtype) and dtype.kind != "O":
        return pl.Series(np.asarray(values))
    elif hasattr(values, "isna"):  # pandas' own types; Polars would need pyarrow to read them
        categories = getattr(dtype, "categories", None)
        if categories is not None and categories.dtype.kind == "O":  # text, or bins from `cut`
            names = [str(category) for category in categories]
            kind = pl.Enum(names) if getattr(dtype, "ordered", False) else pl.String
            coded = values.cat if hasattr(values, "cat") else values
            codes = pl.Series(np.asarray(coded.codes, dtype=np.int64))
            return pl.Series(names, dtype=kind).gather(codes.replace(-1, None))
        if str(dtype).startswith("period"):
            values = values.astype("string")
        values = values.to_numpy(dtype=object, na_value=None)
    cells = [None if isinstance(cell, float) and cell != cell else cell for cell in values]
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
    return pl.Series(cells, strict=False)
