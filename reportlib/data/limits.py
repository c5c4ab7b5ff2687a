"""The largest input that is accepted. Each limit lies well above what a bank's model brings."""

from reportlib.errors import DataError

MAX_PERIODS = 1_000
MAX_SEGMENTS = 250  # values of one segment column
MAX_GRADES = 250
MAX_CATEGORIES = 100_000  # values of one feature
MAX_COLUMNS = 20_000  # in a source, used or not
MAX_FEATURES = 2_000
MAX_FILES = 20_000
MAX_SURVEYED_ROWS = 2_000_000  # of Parquet files, from which `init` guesses
MAX_SHEET_CELLS = 100_000_000
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_PACKING_RATIO = 250  # applies past SMALL_BYTES; tables of loans pack 3 to 30 times
SMALL_BYTES = 64 * 2**20


def check_limit(count: int, limit: int, subject: str, things: str, fix: str) -> None:
    """Refuse `subject` if it has more than `limit` of `things`."""
    if count > limit:
        raise DataError(f"{subject} has {count:,} {things}, and the limit is {limit:,}. {fix}")


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    """Refuse a compressed file that unpacks to more than the limits, in bytes."""
    if unpacked > min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, packed * MAX_PACKING_RATIO)):
        raise DataError(
            f"{name} unpacks to more than the limit for a compressed file, which is "
            f"{MAX_UNPACKED_BYTES // 2**30} GB and {MAX_PACKING_RATIO} times its own size. "
            "Save the data as Parquet, or split it into several files."
        )
