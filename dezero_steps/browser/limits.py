"""Tell an error that comes from the browser's limits from a mistake in the code."""

import errno
import traceback
from functools import cache

from ..exercises.checker import judge
from ..exercises.registry import find
from . import running


class Lacking(Exception):
    """Raised by a stand-in, with what it would need."""


def lacking(error: BaseException | None) -> str:
    """What the browser lacks, if that is the cause of an error, as in "the package `PIL`"."""
    match error:
        case None:
            return ""
        case Lacking():
            return str(error)
        case ModuleNotFoundError(name=str(name)) if not name.startswith("dezero"):
            return f"the package `{name.partition('.')[0]}`"
        case OSError(errno=errno.ENOTSUP):
            return "a way to start other programs"
        case RuntimeError() if "start new thread" in str(error):
            return "threads"
        case MemoryError():
            return "so much memory"
    return lacking(error.__cause__)


def excuse(what: str) -> str:
    return f"It needs {what}, which Python does not have in a browser."


@cache
def obstacle(name: str) -> str:
    """Why an exercise cannot be checked here, or "" if it can: its own solution must pass."""
    try:
        item = find(name)
        answer = running.answer_in(item.solution)
        if judge(item, answer).outcome != "correct":
            item.judge(answer)  # for the error itself
            return "Its own solution does not pass in a browser."
    except Exception as error:
        if what := lacking(error):
            return excuse(what)
        cause = traceback.format_exception_only(error)[-1].strip()
        return f"Its own solution does not pass in a browser: {cause}"
    return ""
