"""The settings that `init` has guessed so far, and the questions that it leaves to the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reportlib.data.proposal.survey import Survey


@dataclass
class Draft:
    """Settings in the making. A setting whose value is None is left for the user to fill in.

    `doubts` are questions about a setting that has a value.
    """

    found: Survey
    settings: dict[str, object] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    has_dates: bool = True

    def set(self, key: str, value: object, remark: str = "") -> None:
        self.settings[key] = value
        if remark:
            self.remarks[key] = remark

    def take(self, key: str, column: str, remark: str = "") -> None:
        self.set(key, column, remark)
        self.used.add(column)

    def ask(self, key: str, question: str, candidates: Sequence[str] = ()) -> None:
        """Leave `key` to the user. Its `candidates` get no other role."""
        listed = f" Candidates: {quoted_names(candidates)}." if candidates else ""
        self.set(key, None, question + listed)
        self.used.update(candidates)

    def free(self, hint: str) -> list[str]:
        """The columns named like `hint` that have no role yet."""
        return [name for name in self.found.named(hint) if name not in self.used]


def quoted_names(names: Sequence[str]) -> str:
    """The first few of `names`, for a remark."""
    return ", ".join(map(repr, names[:8])) + ", ..." * (len(names) > 8)
