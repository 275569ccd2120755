"""Compute an expression with one step's own variables and functions, for the `graph` command."""

import ast
import bisect
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from .. import catalog, graph
from ..catalog import Step
from ..errors import CourseError
from ..graph.words import listing
from .expressions import FUNCTIONS, OPERATORS, names_in, operands, parse, read_values


class Computation:
    """An expression, computed on one step. `draw` or `play` then runs its backward pass."""

    def __init__(self, expression: str, assignments: Iterable[str], step: Step) -> None:
        tree = parse(expression)
        if not names_in(tree):
            raise CourseError('The expression needs a variable, as in "x**2" x=3.')
        values = read_values(assignments, names_in(tree))
        self.step, self.snapshot = step, step.load()
        self._require("graph", lambda snapshot: hasattr(snapshot.Variable, "set_creator"))
        self.names = {name: self.snapshot.Variable(value) for name, value in values.items()}
        with self._attempt("compute this"):
            self.output = self._evaluate(tree)
        if "y" not in self.names and self.output.creator is not None:
            self.names["y"] = self.output
        self.remark = ""

    def draw(self) -> graph.Picture:
        """Run backward, keeping every gradient, and draw the result."""
        backward = self.output.backward
        if "retain_grad" in inspect.signature(backward).parameters:
            backward = partial(backward, retain_grad=True)
        if hasattr(self.output.creator, "input"):  # the first engines leave the seed to the caller
            self.output.grad = np.ones_like(self.output.data)
        with self._attempt("find the gradients"):
            try:
                backward()
            except NotImplementedError as error:
                self.remark = f"Step {self.step.number} gives no gradients: {error}."
        return graph.draw(self.output, names=self.names)

    def play(self) -> graph.Player:
        """Record the step's backward pass."""
        with np.errstate(all="ignore"):
            return graph.play(self.output, names=self.names)

    def _evaluate(self, node: ast.expr) -> Any:
        arguments = [self._evaluate(child) for child in operands(node)]
        numbers = [isinstance(argument, float) for argument in arguments]
        match node:
            case ast.Name(id=name):
                return self.names[name]
            case ast.Constant(value=int(value) | float(value)):
                return float(value)  # never an int, with which 9**9**9 would take hours
            case ast.BinOp(op=op) | ast.UnaryOp(op=op) if type(op) in OPERATORS:
                symbol, method, function = OPERATORS[type(op)]
                if all(numbers):
                    return float(function(*map(np.float64, arguments)))
                self._require(f"{symbol} operator", lambda s: hasattr(s.Variable, method), True)
            case ast.Call(func=ast.Name(id=name)):
                self._require(f"{name}()", lambda s: _function(s, name) is not None, True)
                function = _function(self.snapshot, name)
            case _:  # a unary plus
                return arguments[0]
        if any(numbers):
            self._require("plain numbers as operands", lambda s: hasattr(s, "as_variable"))
        return function(*arguments)

    def _require(self, what: str, has: Callable[[ModuleType], bool], offer: bool = False) -> None:
        """Raise an error that names the step to use instead, unless this one `has` the feature."""
        if has(self.snapshot):
            return
        later = catalog.steps()[self.step.number :]
        first = bisect.bisect_left(later, True, key=lambda step: has(step.load()))
        message = f"Step {self.step.number} has no {what}"
        message += f": use step {later[first].number} or later." if later[first:] else "."
        raise CourseError(message + (f" This step has {self._vocabulary()}." if offer else ""))

    def _vocabulary(self) -> str:
        symbols = [
            o.symbol for o in OPERATORS.values() if hasattr(self.snapshot.Variable, o.method)
        ]
        calls = [f"{name}()" for name in FUNCTIONS if _function(self.snapshot, name)]
        return listing([*dict.fromkeys(symbols), *calls])

    @contextmanager
    def _attempt(self, goal: str) -> Iterator[None]:
        """Let inf and nan show in the picture, and turn the framework's errors into one line."""
        try:
            with np.errstate(all="ignore"):
                yield
        except CourseError:
            raise
        except (ArithmeticError, IndexError, TypeError, ValueError) as error:
            cause = str(error).strip(". ")
            raise CourseError(f"Step {self.step.number} cannot {goal}: {cause}.") from error


def _function(snapshot: ModuleType, name: str) -> Any:
    """A snapshot's function of that name, or None."""
    if name in ("square", "exp") and not hasattr(snapshot, "square"):
        return getattr(snapshot, name.title())()  # only the classes exist yet
    return getattr(getattr(snapshot, "functions", snapshot), name, None)
