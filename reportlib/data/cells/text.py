"""Single columns without regard to their role: which cells are empty, and a value's label."""

from collections.abc import Sequence

import polars as pl

# Compared as written, because "None" and "na" can be names of categories.
NO_LABEL = ("NA", "N/A", "n/a", "#N/A", "#NV", "<NA>", "NULL", "null", "NaN", "nan", r"\N", ".")
# Compared in lower case. Excel's error values are here in English, German and French.
_NO_VALUE = (
    *(word.lower() for word in NO_LABEL),
    *("none", "(null)", "nat", "n.a.", "n.a", "k.a.", "n.v.", "n.d.", "?", "-", "--", "–", "—"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    *("#wert!", "#bezug!", "#zahl!", "#valeur!", "#nombre!"),
)
TRUE, FALSE = ("true", "wahr", "vrai"), ("false", "falsch", "faux")
YES, NO = (*TRUE, "1", "yes", "ja", "oui"), (*FALSE, "0", "no", "nein", "non")


def without_blanks(text: pl.Series, markers: Sequence[str] = ()) -> pl.Series:
    """`text` without outer spaces, and empty where it is blank or one of `markers`."""
    cell = pl.first().str.strip_chars()
    return text.to_frame().select(pl.when(~cell.is_in(["", *markers])).then(cell)).to_series()


def without_markers(text: pl.Series) -> pl.Series:
    """As `without_blanks`, for a column of numbers, dates or flags: NA, #DIV/0! and the like."""
    text = without_blanks(text)
    return text.set(text.str.to_lowercase().is_in(_NO_VALUE).fill_null(False), None)


def without_values(column: pl.Series, values: Sequence[str]) -> pl.Series:
    """`column`, empty where it holds one of `values`. The number -999 is also -999.00."""
    words = pl.Series(list(values), dtype=pl.String)
    codes = words.cast(pl.Float64, strict=False).drop_nulls().implode()
    if column.dtype.is_numeric():
        found = column.cast(pl.Float64).is_in(codes)
    else:
        text = as_text(column).str.strip_chars()
        found = text.str.to_lowercase().is_in(words.str.to_lowercase().implode())
        found |= text.str.replace(",00?$", "").cast(pl.Float64, strict=False).is_in(codes)
    return only_where(column, ~found.fill_null(False))


def only_where(column: pl.Series, keep: pl.Series) -> pl.Series:
    """`column`, empty where `keep` is not true."""
    return column.to_frame().select(pl.when(keep).then(pl.first())).to_series()


def as_text(column: pl.Series) -> pl.Series:
    """Values as a CSV file would hold them: 36 for 36.0, and a timestamp as its date."""
    if column.dtype == pl.String:
        return column
    if column.dtype == pl.Datetime:
        return column.dt.date().cast(pl.String)
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_decimal():
        return column.cast(pl.String).str.replace(r"\.0*$|(\.[0-9]*[1-9])0+$", "${1}")
    return column.cast(pl.String)


def tidy_labels(text: pl.Series, markers: Sequence[str]) -> pl.Series:
    """Labels that are the same whichever program wrote them: 36 for 36.0, true for WAHR.

    Examples
    --------
    >>> tidy_labels(pl.Series([" 007", "36.0", "NA", "None"]), NO_LABEL).to_list()
    ['007', '36', None, 'None']
    """
    distinct = text.unique().drop_nulls()
    tidy = without_blanks(distinct, markers).str.replace_all("\xa0", " ", literal=True)
    tidy = tidy.str.normalize("NFC")
    if tidy.str.ends_with(".0").any() or tidy.str.ends_with(",0").any():
        tidy = tidy.str.replace(r"^(-?[0-9]+)[.,]0$", "${1}")
    if len(tidy) < 20 and (words := tidy.str.to_lowercase()).is_in(TRUE + FALSE).all():
        tidy = words.is_in(TRUE).cast(pl.String)
    changed = tidy.ne_missing(distinct)
    return text.replace(distinct.filter(changed), tidy.filter(changed)) if changed.any() else text


def in_one_spelling(labels: pl.Series) -> pl.Series:
    """`labels` with one spelling for each value, where exports have used several.

    Of those that differ only by letter case or Unicode form, the most frequent is kept. A yes or
    no that is written in several ways becomes true or false.

    Examples
    --------
    >>> in_one_spelling(pl.Series(["North", "NORTH", "North", "South"])).to_list()
    ['North', 'North', 'North', 'South']
    >>> in_one_spelling(pl.Series(["True", "1", "N"])).to_list()
    ['true', 'true', 'false']
    """
    distinct = labels.unique().drop_nulls()
    keys = without_case(distinct)
    is_yes, is_no = keys.is_in([*YES, "y"]), keys.is_in([*NO, "n"])
    if (is_yes | is_no).all() and (len(distinct) > 2 or max(is_yes.sum(), is_no.sum()) > 1):
        return labels.replace(distinct, is_yes.cast(pl.String))
    if keys.n_unique() == len(distinct):
        return labels
    counts = labels.drop_nulls().rename("label").value_counts()
    counts = counts.with_columns(key=without_case(counts["label"])).sort("count", "label")
    kept = counts.select(pl.col("label").last().over("key")).to_series()
    return labels.replace(counts["label"], kept)


def without_case(text: pl.Series) -> pl.Series:
    """`text` in lower case, in one Unicode form and with single spaces, for comparing."""
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")


def unread(text: pl.Series, values: pl.Series) -> pl.Series:
    """The cells that are filled, but gave no value."""
    return text.is_not_null() & values.is_null()


def quoted(labels: pl.Series) -> str:
    """The first few distinct labels, for a message."""
    distinct = labels.drop_nulls().unique().sort()
    return ", ".join(repr(text[:40]) for text in distinct.head(8)) + ", ..." * (len(distinct) > 8)
