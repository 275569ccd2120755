"""The one kind of error that the course raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class CourseError(ValueError):
    """A request that cannot be met. The message is one line, and names the cause."""

    def _render_traceback_(self) -> list[str]:
        """Make a notebook show the message alone: our own frames would not help a learner."""
        return [f"{type(self).__name__}: {self}"]


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Return " Did you mean ...?" if one of `choices` is close to `name`, and "" otherwise."""
    close = get_close_matches(name, list(choices), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
