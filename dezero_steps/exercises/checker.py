"""`check`, `hint` and `solution`, as a learner calls them."""

import inspect
import re
import sys
import traceback
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from .. import progress
from ..errors import CourseError
from . import reading
from .registry import Exercise, Wrong, find
from .watching import Watcher

_hints_given: Counter[str] = Counter()


@dataclass(frozen=True)
class Verdict:
    """How an answer fared, and why."""

    outcome: Literal["correct", "not right yet", "not attempted yet"]
    explanation: str = ""


def _steps_of(item: Exercise) -> set[str]:
    """The snapshots that a lesson's exercises use, by their full names."""
    lesson = inspect.getsource(sys.modules[item.judge.__module__])
    return {f"dezero_steps.{step}" for step in re.findall(r"\bstep\d\d\b", lesson)}


def _mixed_steps(item: Exercise, answer: Any, met: list[type]) -> tuple[str, bool]:
    """Describe any use of another step, and say whether the check met an object of that step."""
    ours, used = _steps_of(item), reading.packages_used(answer)
    names = ("Variable", "Function", "Layer", "DataLoader")
    bases = [base for cls in met for base in cls.__mro__ if base.__name__ in names]
    suspects = [(reading.home_of(base), f"the `{base.__name__}`", True) for base in bases]
    suspects += [(home, "a part", False) for home in used if home.startswith("dezero_steps.step")]
    for home, what, was_met in suspects:
        if ours and home not in ours:
            where = f"\nIt is used in this line: {used[home]}" if home in used else ""
            return (
                f"Your answer uses {what} of `{home}`. Each step has classes and switches of its "
                f"own, which do not mix: use the step that this lesson imports.{where}"
            ), was_met
    return "", False


def _explain(item: Exercise, answer: Any, error: Exception, returned: list[type]) -> str:
    """Say why an answer failed, with the learner's line wherever an error points to one."""
    cause = (error.__context__ or error) if isinstance(error, Wrong) else error
    signature, line = reading.refused_call(error, answer), reading.line_of(cause)
    if not (signature or line) and (name := reading.lacks_return(answer, item.solution)):
        return f"`{name}` has no `return` with a value, so it gives None."

    frames = traceback.walk_tb(cause.__traceback__)
    met = [type(value) for frame, _ in frames for value in frame.f_locals.values()]
    own = [answer] if inspect.isclass(answer) else []
    mixed, was_met = _mixed_steps(item, answer, own + returned + met)
    if isinstance(error, Wrong) and was_met:  # then a judge's idea of the cause is worthless
        return mixed

    lines = [mixed] if mixed else []
    if isinstance(error, Wrong):
        lines.append(f"As it stands: {error}" if mixed else str(error))
    else:
        lines.append(f"Trying your answer raised {type(error).__name__}: {error}")
        if re.search("truth value of an array|can be converted to Python scalars", str(error)):
            lines.append("`if`, `not`, `float` and `math` take one number, but this is an array.")
    if signature:
        lines.append(f"These parameters do not fit the call. See the task for them: {signature}")
    elif line:
        lines.append(f"It came from this line: {line}")
    return "\n".join(lines)


def judge(item: Exercise, answer: Any) -> Verdict:
    """Try an answer."""
    if reading.is_stub(answer):
        return Verdict("not attempted yet")
    watcher = Watcher(item.guard_inputs)
    try:
        item.judge(watcher.watch(answer))
    except Exception as error:
        if gap := reading.open_gap(answer):
            return Verdict("not attempted yet", gap)
        return Verdict("not right yet", _explain(item, answer, error, watcher.returned))
    return Verdict("correct")


def check(name: str, answer: Any) -> None:
    """Try your answer to an exercise, and say what is wrong with it, if anything.

    A correct answer is noted in your workspace, where `dezero-steps list` finds it.
    """
    item = find(name)
    verdict = judge(item, answer)
    print(f"{item.name}: {verdict.outcome}.")
    if verdict.explanation:
        print(verdict.explanation)
    if verdict.outcome == "correct":
        print(item.reason)
        progress.record_exercise(item.name)
    else:
        print(f'For a nudge, run: from dezero_steps import hint; hint("{item.name}")')


def hint(name: str, number: int | None = None) -> None:
    """Give a hint: a nudge on the first call, and nearly the answer on the second."""
    item = find(name)
    if number is None:
        _hints_given[item.name] += 1
        number = min(_hints_given[item.name], 2)
    if number not in (1, 2):
        raise CourseError(f"There is no hint {number!r}: each exercise has hints 1 and 2.")
    print(f"Hint {number} of 2: {item.hints[number - 1]}")
    if number == 2:
        print(f'For the answer: from dezero_steps import solution; solution("{item.name}")')


def solution(name: str) -> None:
    """Print a solution, and the reason that it works."""
    item = find(name)
    print(f"{item.solution}\n\n{item.reason}")
