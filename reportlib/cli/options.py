"""The arguments that several commands share, and the exit codes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reportlib.errors import InputError

FAILED = 1
BAD_INPUT = 2
LIMIT_MET = 3

Config = Annotated[Path, Argument(metavar="CONFIG", help="The settings file.")]
ReportDir = Annotated[
    Path, Argument(metavar="REPORT_DIR", help="A version, such as outputs/retail_pd/2024-Q4/v1.")
]
Models = Annotated[
    list[str] | None,
    Option("--model", "-m", metavar="NAME", help="A model; repeat for more. Default: all."),
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A what-if: change a setting of the model."),
]
Cache = Annotated[bool, Option(help="Reuse figures that were computed before.")]
MovedConfig = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="Where the settings file is now, to find the data."),
]
MovedData = Annotated[Path | None, Option("--data", metavar="FILE", help="Where the data is now.")]
AllowChangedData = Annotated[
    bool, Option("--allow-changed-data", "--force", help="Go on although the data has changed.")
]


@contextmanager
def suggesting_allow_changed_data() -> Iterator[None]:
    """Name the option in the error on data that has changed."""
    from reportlib.runner.rerun import ChangedDataError

    try:
        yield
    except ChangedDataError as error:
        raise ChangedDataError(f"{error} Or go on with --allow-changed-data.") from None


def parse_overrides(pairs: list[str] | None) -> dict[str, str]:
    """The values of --set, by key."""
    overrides = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"--set takes KEY=VALUE, as in score=pd_v2, but was given {pair!r}.")
        overrides[key.strip()] = value.strip()
    return overrides
