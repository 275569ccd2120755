"""Try a check against mutants, within limits that do not depend on the clock.

`python -m tests.exercises.trials 14` prints the mutants that lesson 14's checks let through.
"""

import ast
import operator
import resource
import signal
import sys
import warnings
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path

import numpy as np

from dezero_steps import catalog
from dezero_steps.exercises.checker import judge
from dezero_steps.exercises.registry import exercises_of
from tests.exercises.answers import answer_in
from tests.exercises.mutants import IN_PLACE, mutants

SPARE_MEMORY = 512 * 2**20
CPU_SECONDS = 5  # the last resort, for a loop inside a library: no right answer comes near it


class Runaway(BaseException):
    """Stops a mutant. No judge catches it."""


def _stop(*_):
    raise Runaway


@contextmanager
def _limits():
    """Bound the memory and the CPU time of this process, for a while."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    if before[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_MEMORY, before[1]))
    handler = signal.signal(signal.SIGVTALRM, _stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
        resource.setrlimit(resource.RLIMIT_AS, before)


class Trial:
    """One run of a check. Its methods are the functions that the mutants call."""

    def __init__(self, item, code, most_turns=float("inf")):
        self.turns, self.most_turns = 0, most_turns
        self.applies = False  # did a slip that only arrays can feel meet an array?
        names = {
            name: partial(self.in_place, getattr(operator, name)) for name in IN_PLACE.values()
        }
        for name in ("turn", "scalars_only", "sum_in_place", "truthy", "falsy"):
            names[name] = getattr(self, name)
        tree = ast.parse(code)
        conditional = any(
            isinstance(node, ast.Name) and node.id in names for node in ast.walk(tree)
        )
        for node in ast.walk(tree):
            if isinstance(node, ast.While | ast.For | ast.FunctionDef):
                node.body.insert(0, ast.parse("turn()").body[0])

        state = np.random.get_state()
        np.random.seed(0)
        try:
            with warnings.catch_warnings(action="ignore"), _limits():
                self.passed = (
                    judge(item, answer_in(ast.unparse(tree), **names)).outcome == "correct"
                )
        except Runaway:
            self.passed = False
        finally:
            np.random.set_state(state)
        self.survived = self.passed and (self.applies or not conditional)

    def turn(self):
        self.turns += 1
        if self.turns > self.most_turns:
            raise Runaway

    def in_place(self, operation, left, right):
        result = operation(left, right)
        self.applies |= isinstance(left, np.ndarray | list | set)
        return result

    def sum_in_place(self, items):
        return reduce(partial(self.in_place, operator.iadd), items)

    def _size(self, value):
        """The size of an array or of a variable's array, and 0 for anything else."""
        array = (
            value if isinstance(value, np.ndarray) else getattr(value, "__dict__", {}).get("data")
        )
        self.applies |= isinstance(array, np.ndarray)
        return array.size if isinstance(array, np.ndarray) else 0

    def scalars_only(self, *args):
        for arg in args:
            if any(self._size(x) > 1 for x in (arg if isinstance(arg, list | tuple) else [arg])):
                raise TypeError("only scalars can be converted")

    def truthy(self, value):
        self._size(value)
        return bool(value)

    def falsy(self, value):
        return not self.truthy(value)


def survivors(item):
    """The names of the mutants that an exercise's check calls correct.

    A mutant may loop and call a few times as often as the solution does, and is then stopped.
    """
    most_turns = 3 * Trial(item, item.solution).turns + 200
    trials = {name: Trial(item, code, most_turns) for name, code in mutants(item.solution).items()}
    assert Trial(item, item.solution).passed, (
        "the solution fails, or a mutant left something behind"
    )
    return [name for name, trial in trials.items() if trial.survived]


if __name__ == "__main__":
    for number in sys.argv[1:]:
        for item in exercises_of(catalog.get_step(number)):
            for name in survivors(item):
                print(f"{item.name}: {name}    # {item.harmless.get(name, 'NOT LISTED')}")
