"""Which code made a report."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from reportlib._version import __version__

LIBRARIES = (
    "numpy",
    "scipy",
    "polars",
    "matplotlib",
    "papermill",
    "nbconvert",
    "jinja2",
    "typst",
)


@cache
def versions() -> dict[str, str]:
    """The versions of Python, this package and the libraries that shape figures and pages."""
    own = {"reportlib": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in LIBRARIES}


@cache
def code_digest() -> str:
    """A hash of this package's source, which can change while its version number does not."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes())
    return digest.hexdigest()
