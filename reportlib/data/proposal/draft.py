"""The settings that `init` has guessed so far, and the questions that it leaves to the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reportlib.data.proposal.survey import Survey

_MAX_NAMES = 8


@dataclass
class Draft:
    """Settings in the making. A setting whose value is None is left for the user to fill in.

    `doubts` are questions about a setting that has a value, and `used` the columns with a role.
    """

    survey: Survey
    settings: dict[str, object] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    has_dates: bool = True

    def set(self, key: str, value: object, remark: str = "") -> None:
        """Propose `value` for `key`, with the reason."""
        self.settings[key] = value
        if remark:
            self.remarks[key] = remark

    def take(self, key: str, column: str, remark: str = "") -> None:
        """Propose `column` for `key`. It gets no other role."""
        self.set(key, column, remark)
        self.used.add(column)

    def take_challengers(self, columns: list[str]) -> None:
        """Propose `columns`, if there are any, as the score's challengers."""
        if columns:
            remark = f"Compared with it as challengers: {quoted_names(columns)}."
            self.set("challengers", columns, remark)
            self.used.update(columns)

    def ask(self, key: str, question: str, candidates: Sequence[str] = ()) -> None:
        """Leave `key` to the user. Its `candidates` get no other role."""
        listed = f" Candidates: {quoted_names(candidates)}." if candidates else ""
        self.set(key, None, question + listed)
        self.used.update(candidates)

    @property
    def has_events(self) -> bool:
        """Whether the outcome is yes or no, and not an LGD or a CCF."""
        return "kind" not in self.settings

    def unused(self, hint: str) -> list[str]:
        """The columns named like `hint` that have no role yet."""
        return [name for name in self.survey.named(hint) if name not in self.used]


def quoted_names(names: Sequence[str]) -> str:
    """The first few of `names`, for a remark."""
    shown = ", ".join(map(repr, names[:_MAX_NAMES]))
    return f"{shown}, ..." if len(names) > _MAX_NAMES else shown
