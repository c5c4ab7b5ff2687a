"""What a run returns for each model and period."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from reportlib.formats import Status


@dataclass(frozen=True)
class RunResult:
    """What became of one model and period.

    Attributes
    ----------
    state
        "built", "unchanged" (a version with the same inputs was there), "failed", or "refused"
        (the model's data or commentary is bad, and `period` is empty).
    folder
        The version, unless it failed or was refused.
    overall
        The status that the tests give, whatever the validator has overridden.
    problem
        Why it failed or was refused.
    """

    model: str
    period: str
    state: Literal["built", "unchanged", "failed", "refused"]
    folder: Path | None = None
    overall: Status | None = None
    problem: str = ""

    @property
    def message(self) -> str:
        """The `problem`, with its model and period. A refusal names the model already."""
        name = f"{self.model} {self.period}".strip()
        return f"{name} failed. {self.problem}" if self.state == "failed" else self.problem
