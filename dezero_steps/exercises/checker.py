"""`check`, `hint` and `solution`, as a learner calls them."""

import ast
import inspect
import traceback
from collections import Counter
from dataclasses import dataclass
from textwrap import dedent
from typing import Any, Literal

from .. import catalog, progress
from ..errors import CourseError
from .registry import Exercise, Wrong, find

_hints_given: Counter[str] = Counter()


@dataclass(frozen=True)
class Verdict:
    """How an answer fared, and why."""

    outcome: Literal["correct", "not right yet", "not attempted yet"]
    explanation: str = ""


def is_blank(answer: Any) -> bool:
    """Does the answer still hold a `...` in place of a statement or a value?"""
    if inspect.isclass(answer):
        return any(is_blank(member) for member in vars(answer).values())
    if isinstance(answer, property):
        return is_blank(answer.fget)
    if not inspect.isfunction(answer):
        return answer is ...
    try:
        tree = ast.parse(dedent(inspect.getsource(answer)))
    except (OSError, SyntaxError):  # typed at a bare prompt, or a lambda in the middle of a line
        return False
    holes = (ast.Expr, ast.Return, ast.Assign)
    values = (node.value for node in ast.walk(tree) if isinstance(node, holes))
    return any(isinstance(value, ast.Constant) and value.value is ... for value in values)


def _describe(error: Exception) -> str:
    """Name an error that no judge expected, with the learner's line that led to it."""
    ours = (str(catalog.PACKAGE), str(catalog.SNAPSHOTS))
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    where = f"\nIt came from this line: {theirs[0].line}" if theirs and theirs[0].line else ""
    return f"Trying your answer raised {type(error).__name__}: {error}{where}"


def judge(item: Exercise, answer: Any) -> Verdict:
    """Try an answer."""
    if is_blank(answer):
        return Verdict("not attempted yet")
    try:
        item.judge(answer)
    except Wrong as wrong:
        return Verdict("not right yet", str(wrong))
    except Exception as error:
        return Verdict("not right yet", _describe(error))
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
