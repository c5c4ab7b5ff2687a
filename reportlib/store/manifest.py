"""manifest.json: what a version was built from, what it came to, and the hashes of its files."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from reportlib.checks import SEVERITY
from reportlib.config.commentary import OPINION_LIGHTS
from reportlib.errors import InputError
from reportlib.formats import Status

FILE = "manifest.json"
FORMAT = 2
NOTEBOOK = "report.ipynb"
LOGO = "archive/logo"
TEMPLATES = "archive/templates/"


class DamagedError(InputError):
    """A version is not as it was published."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class SampleRecord(_Record):
    """The reference or a period, as it was read."""

    label: str
    rows: int
    sha256: str


class Origin(_Record):
    """What a version is built from. It is the same version if all its `inputs` hash the same.

    `period_kind`, `period_position` and `period_end` put periods in order. `exposure` is the
    period's total, if it is known.
    """

    model: str
    period: str
    period_kind: str
    period_position: int
    period_end: str
    what_if: dict[str, str]
    inputs: dict[str, str]
    data: list[SampleRecord]
    libraries: dict[str, str]
    settings_file: str
    settings: dict[str, Any]
    commentary: dict[str, Any]
    exposure: float | None = None


class FindingSummary(_Record):
    """An amber or red finding. Its `name` does not depend on the reader's words."""

    title: str
    status: Status
    name: str = ""


class Headline(_Record):
    """The metric that the index shows: its value in the reference, and by period in time order.

    `window` is the label of the periods that the report judges together, and its value there.
    """

    metric: str
    label: str
    reference: float | None
    by_period: list[tuple[str, float]]
    window: tuple[str, float] | None = None


class Summary(_Record):
    """What a report came to.

    `override` is the validator's own overall status, if any. `hash_to_sign` is what a `sign_off`
    names as its `results`.
    """

    title: str
    overall: Status
    override: Status | None
    draft: bool
    judged: str | None
    warnings: list[FindingSummary]
    open_findings: int
    headline: Headline
    hash_to_sign: str
    commentary_stamps: dict[str, str]

    @property
    def headline_value(self) -> float | None:
        """The headline metric in the latest period whose outcomes are known."""
        return dict(self.headline.by_period).get(self.judged or "")


class Manifest(Origin):
    """All that is known of a version, in today's shape whatever the `format` of its file.

    `files` has the SHA-256 of each of its other files. `notebook_content` is the hash of the
    notebook's cells and outputs, which holds when Jupyter saves it again. Format 1 has none.
    """

    format: int = FORMAT
    version: int
    created: str
    summary: Summary
    files: dict[str, str]
    notebook_content: str | None = None

    @property
    def severity(self) -> int:
        """The worst of its status, any override of that, and the opinion."""
        opinion = OPINION_LIGHTS.get(self.commentary.get("opinion"))
        return max(SEVERITY[s] for s in (self.summary.overall, self.summary.override, opinion))


def sha256(content: bytes) -> str:
    """The hash of some bytes, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def digest(value: Any) -> str:
    """The hash of a JSON value, whatever the order of its keys."""
    return sha256(json.dumps(value, sort_keys=True).encode())


def seal(manifest: Manifest) -> bytes:
    """The file's content. It ends with a checksum of the rest, so that an edit shows."""
    fields = manifest.model_dump(mode="json")
    first = ("format", "model", "period", "version", "created", "what_if", "summary")
    return _sealed({key: fields[key] for key in first} | fields)


def _sealed(fields: dict[str, Any]) -> bytes:
    text = json.dumps(fields | {"checksum": digest(fields)}, indent=1, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")


def read_manifest(folder: Path) -> Manifest:
    """The manifest of the version in `folder`, if it is as it was written."""
    try:
        content = (folder / FILE).read_bytes()
    except OSError:
        raise DamagedError(f"{FILE} is missing, or cannot be read.") from None
    changed = DamagedError(f"{FILE} was changed.")
    try:
        fields = {key: value for key, value in json.loads(content).items() if key != "checksum"}
    except (ValueError, AttributeError, RecursionError):
        raise changed from None
    if isinstance(number := fields.get("format"), int) and number > FORMAT:
        raise InputError(
            f"{folder} has format {number}, and this release reads up to format {FORMAT}. "
            "Upgrade reportlib."
        )
    if content != _sealed(fields):
        raise changed
    try:
        return Manifest.model_validate(_from_format_1(fields) if number == 1 else fields)
    except (ValidationError, KeyError, TypeError):
        raise changed from None


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """The same in the shape of format 2. In format 1 every model was a PD model, with a Gini."""
    summary, settings = fields["summary"], fields["settings"]
    headline = {
        "metric": "gini",
        "label": "Gini",
        "reference": summary["reference_gini"],
        "by_period": summary["gini"],
    }
    return fields | {
        "summary": summary | {"headline": headline, "hash_to_sign": summary["results_digest"]},
        "settings": settings | {"model": settings["model"] | {"kind": "pd"}},
    }
