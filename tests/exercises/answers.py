"""The course's exercises, and a way to run an answer as a notebook would."""

import ast
import linecache

import pytest

from dezero_steps import catalog
from dezero_steps.exercises.registry import exercises_of

EXERCISES = [
    item
    for step in catalog.steps()
    if (catalog.PACKAGE / "exercises" / f"lesson{step.number:02}.py").exists()
    for item in exercises_of(step)
]
every_exercise = pytest.mark.parametrize("item", EXERCISES, ids=lambda item: item.name)


def answer_in(code, **names):
    """Run a program that may use `names`, and return the last thing that it defines."""
    filename = f"<cell {hash(code)}>"
    linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
    namespace = {"__name__": "__main__", **names}
    exec(compile(code, filename, "exec"), namespace)
    last = ast.parse(code).body[-1]
    return namespace[last.targets[0].id if isinstance(last, ast.Assign) else last.name]
