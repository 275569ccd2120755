"""What an exercise is made of, and how one is found by name."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from textwrap import dedent
from typing import Any

from .. import catalog
from ..errors import CourseError, suggestion

Judge = Callable[[Any], None]


class Wrong(Exception):
    """Raised by a judge. The message says what went in, what came out and what that suggests."""


@dataclass(frozen=True)
class Exercise:
    """One exercise. `solution` and each key of `mistakes` are programs that end in an answer."""

    name: str
    judge: Judge
    hints: tuple[str, str]
    solution: str
    reason: str
    mistakes: dict[str, str]  # a known wrong answer, and words that its explanation must contain
    harmless: dict[str, str]  # a mutant of the solution that is right too, and why
    guard_inputs: bool  # False if the task is to change an input, or the judge sees to it itself


_defined: dict[str, Exercise] = {}


def exercise(
    name: str,
    *,
    hints: tuple[str, str],
    solution: str,
    reason: str,
    mistakes: dict[str, str],
    harmless: dict[str, str] | None = None,
    guard_inputs: bool = True,
) -> Callable[[Judge], Judge]:
    """Register a judge: a function that takes an answer, and raises `Wrong` if it is wrong."""

    def register(judge: Judge) -> Judge:
        known = {dedent(code).strip(): words for code, words in mistakes.items()}
        _defined[name] = Exercise(
            name,
            judge,
            hints,
            dedent(solution).strip(),
            reason,
            known,
            harmless or {},
            guard_inputs,
        )
        return judge

    return register


def exercises_of(step: catalog.Step) -> list[Exercise]:
    """A lesson's exercises, in order."""
    import_module(f".lesson{step.number:02}", __package__)
    return [item for name, item in _defined.items() if name.startswith(f"{step.number}.")]


def find(name: str) -> Exercise:
    """Find an exercise by its name, such as "14.accumulate"."""
    number, dot, title = str(name).partition(".")
    if not dot:
        raise CourseError(f"{name!r} is not the name of an exercise, such as '14.accumulate'.")
    step = catalog.get_step(number)
    choices = {item.name: item for item in exercises_of(step)}
    if f"{step.number}.{title}" not in choices:
        advice = suggestion(name, choices) or f" It has {', '.join(choices)}."
        raise CourseError(f"Lesson {step.number} has no exercise {name!r}.{advice}")
    return choices[f"{step.number}.{title}"]
