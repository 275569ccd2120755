"""Exercises of lesson 27."""

import math
from typing import Any

import numpy as np

from dezero_steps.step27 import Variable
from dezero_steps.step27.utils import get_dot_graph

from .registry import Wrong, exercise


def _run(answer: Any, at: float, *args: float) -> tuple[Variable, float]:
    """An answer's result at a point, and its slope there."""
    x = Variable(np.array(at))
    y = answer(x, *args)
    if not isinstance(y, Variable):
        raise Wrong(f"x = {at:g} gave {y}, which is not a Variable, so it can have no slope.")
    y.backward()
    return y, 0.0 if x.grad is None else float(x.grad)


_EXP = """
    def taylor_exp(x, tolerance):
        y, term, n = 1 + x, x, 1
        while abs(term.data) >= tolerance:
            n += 1
            term = term * x / n
            y = y + term
        return y
"""


@exercise(
    "27.taylor_exp",
    hints=(
        "Each term is the one before, times x, divided by n. Which term carries the slope at 0?",
        "Start with `y = 1 + x` and `term = x`. While `abs(term.data)` is at least the tolerance, "
        "make the next term and add it.",
    ),
    solution=_EXP,
    reason="The slope of each term is the term before it, so the backward pass sums the same "
    "series, one term short. That is why the small last term has to be in the graph.",
    mistakes={
        _EXP.replace("abs(term.data)", "term.data"): "negative term",
        _EXP.replace("1 + x, x, 1", "x, x, 1"): "first term",
        """
        def taylor_exp(x, tolerance):
            y, term, n = 0 * x + 1, x, 1
            while abs(term.data) >= tolerance:
                y = y + term
                n += 1
                term = term * x / n
            return y
        """: "value 0 but slope 1",
    },
    harmless={
        "abs(term.data) >= tolerance -> abs(term.data) > tolerance": (
            "the sum differs by less than the tolerance"
        ),
        "scalars only": "x is a scalar",
    },
)
def taylor_exp(answer: Any) -> None:
    for at in (1.0, -2.0, 0.0):
        y, slope = _run(answer, at, 1e-9)
        right = math.exp(at)
        if not math.isclose(float(y), right, abs_tol=1e-6):
            cause = ""
            if math.isclose(float(y), right - 1, abs_tol=1e-6):
                cause = " The first term, 1, is missing."
            elif at < 0 and math.isclose(float(y), 1 + at):
                cause = " A negative term is below any tolerance: compare its size, with `abs`."
            raise Wrong(f"x = {at:g} gave {float(y):.6f}, not {right:.6f}.{cause}")
        if not math.isclose(slope, right, abs_tol=1e-6):
            cause = "The value is right, so some of the work was done outside the graph."
            if at == 0 and slope == 0:
                cause = "There the term x has value 0 but slope 1, so add it before you stop."
            raise Wrong(f"At x = {at:g} the slope is {slope:.6f}, not {right:.6f}. {cause}")
    coarse, fine = (get_dot_graph(_run(answer, 1.0, tolerance)[0]) for tolerance in (0.01, 1e-9))
    if len(coarse) >= len(fine):
        raise Wrong(
            "The graph for tolerance 1e-9 is no larger than for 0.01. "
            "Sum the series, and let the tolerance decide when it stops."
        )


_WRAP = """
    import math

    def wrap(x):
        turns = round(float(x) / (2 * math.pi))
        return x - 2 * math.pi * turns
"""


@exercise(
    "27.wrap",
    hints=(
        "Work out the number of turns on plain numbers, but subtract them from the variable.",
        "The nearest whole number of turns is `round(float(x) / (2 * math.pi))`.",
    ),
    solution=_WRAP,
    reason="A small nudge leaves the number of turns as it is, so it may be a constant. "
    "The subtraction stays in the graph, and passes the gradient on unchanged.",
    mistakes={
        _WRAP.replace("round", "int"): "nearest",
        _WRAP.replace("2 * math.pi", "math.pi"): "whole number of turns",
        """
        import numpy as np
        from dezero_steps.step27 import Variable
        def wrap(x):
            return Variable(np.array((x.data + np.pi) % (2 * np.pi) - np.pi))
        """: "no link to x",
    },
    harmless={
        "scalars only": "x is a scalar",
    },
)
def wrap(answer: Any) -> None:
    for at in (50.0, -50.0, 9.0, 1.0, 0.0):
        y, slope = _run(answer, at)
        right = math.remainder(at, math.tau)
        if not math.isclose(float(y), right, abs_tol=1e-9):
            cause = "It must differ from x by a whole number of turns of 2π."
            if abs(math.remainder(float(y) - at, math.tau)) < 1e-9:
                cause = "That is outside -π to π: take off the nearest number of turns."
            raise Wrong(f"x = {at:g} gave {float(y):.4f}, not {right:.4f}. {cause}")
        if not math.isclose(slope, 1):
            cause = " A variable made from `x.data` has no link to x." if slope == 0 else ""
            raise Wrong(
                f"At x = {at:g} the value is right, but the slope is {slope:g}, not 1.{cause}"
            )
