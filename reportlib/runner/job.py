"""What passes between the command and whoever builds a report."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reportlib.config import Setup
from reportlib.results import Cover
from reportlib.store.manifest import LOGO, TEMPLATES, Origin, Summary


@dataclass(frozen=True)
class Recipe:
    """What a model's reports share, read once so that an edit meanwhile changes nothing.

    `setup` holds no local path and may be published. `source` is the same with the real paths.
    `templates` are the files of the house's templates folder, by their relative names.
    """

    setup: Setup
    source: Setup
    notebook: dict[str, Any]
    logo: bytes | None
    templates: dict[str, bytes]

    @property
    def archive(self) -> dict[str, bytes]:
        """A version's files for the inputs that neither its manifest nor its notebook holds."""
        files = {TEMPLATES + name: content for name, content in self.templates.items()}
        return files | ({LOGO: self.logo} if self.logo else {})

    def without_documents(self) -> "Recipe":
        """The same, for a build that gives only the notebook and results.csv."""
        report = self.setup.report.model_copy(update={"formats": ()})
        return replace(self, setup=self.setup.model_copy(update={"report": report}))


@dataclass(frozen=True, eq=False)
class Job:
    """One report to build.

    `number` is the version that it will be, or 0 if it is not to be stored. `earlier` are the
    commentary stamps of the version before, and `spooled` is the file of its portfolio, if that is
    on this machine. A job that `waits` for earlier periods' reports is only executed, and comes
    again with `executed` set. One that `prefetches` has a second core.
    """

    recipe: Recipe
    cover: Cover
    origin: Origin
    number: int = 0
    earlier: dict[str, str] | None = None
    spooled: Path | None = None
    waits: bool = False
    prefetches: bool = False
    executed: bytes = field(default=b"", repr=False)

    @property
    def parameters(self) -> dict[str, Any]:
        """What papermill gives the notebook. The kernel works in the folder of the settings."""
        return {
            "config": self.origin.settings_file,
            "model": self.origin.model,
            "period": self.origin.period,
            "overrides": self.origin.what_if,
        }


@dataclass(frozen=True)
class Built:
    """The files of a report by name, and what the manifest says of its results."""

    files: dict[str, bytes] = field(repr=False)
    summary: Summary


@dataclass(frozen=True)
class Executed:
    """The notebook of a job that waits, ready to be written up."""

    notebook: bytes = field(repr=False)


@dataclass(frozen=True)
class Failed:
    """Why there is no report, and the notebook as far as it ran."""

    problem: str
    notebook: bytes = field(default=b"", repr=False)


JobResult = Built | Executed | Failed
