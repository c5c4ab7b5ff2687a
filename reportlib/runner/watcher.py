"""How a run tells of its progress."""

from reportlib.runner.result import RunResult


class Watcher:
    """Ignores all progress. The command line's shows it."""

    def step(self, text: str) -> None:
        """Something has begun. This may be called from any thread."""

    def note(self, text: str) -> None:
        """Something that the user should know, such as how a model's data was read."""

    def building(self, count: int) -> None:
        """Everything is checked, and `count` reports are to be built."""

    def ended(self, report: RunResult) -> None:
        """A report is in place, or will not be."""
