"""Exercises of lesson 30."""

from math import isclose
from typing import Any

import numpy as np

from dezero_steps.step30 import Variable, exp

from .registry import Wrong, exercise

_SLOPE = """
        import numpy as np
        from dezero_steps.step30 import Variable

        def value_and_slope(f, at):
            x = Variable(np.array(at))
            y = f(x)
            y.backward()
            return float(y.data), float(x.grad)
"""


@exercise(
    "30.curvature",
    hints=(
        "This is step 4's central difference, applied to the slope in place of the value.",
        "For each of `at + h` and `at - h`, make a new variable, call `f(x).backward()` and read "
        "`x.grad`. Divide the difference by `2 * h`.",
    ),
    solution=_SLOPE
    + """
        def curvature(f, at):
            h = 1e-5
            _, above = value_and_slope(f, at + h)
            _, below = value_and_slope(f, at - h)
            return (above - below) / (2 * h)
    """,
    reason="One slope says nothing about bending, but two slopes a known distance apart do.",
    mistakes={
        _SLOPE
        + """
        def curvature(f, at):
            h = 1e-5
            return (value_and_slope(f, at + h)[0] - value_and_slope(f, at - h)[0]) / (2 * h)
        """: "the first derivative",
        _SLOPE
        + """
        def curvature(f, at):
            h = 1e-5
            return (value_and_slope(f, at + h)[1] - value_and_slope(f, at - h)[1]) / h
        """: "2h apart",
    },
)
def curvature(answer: Any) -> None:
    cases: list[tuple[str, Any, float, float, float]] = [
        ("x⁴", lambda x: x**4, 2.0, 32, 48),
        ("exp(3x)", lambda x: exp(3 * x), 0.0, 3, 9),
        ("x³", lambda x: x**3, -0.7, 1.47, -4.2),
    ]
    for label, f, at, first, right in cases:
        got = answer(f, at)
        if got is None:
            raise Wrong(f"{label} at {at:g} gave None: return the estimate.")
        if not isclose(got, right, rel_tol=1e-6):
            causes = {
                first: " That is the first derivative: subtract two slopes, not two values.",
                2 * right: " The two points are 2h apart.",
                -right: " Subtract the slope on the left from the slope on the right.",
            }
            cause = next((why for v, why in causes.items() if isclose(got, v, rel_tol=1e-4)), "")
            raise Wrong(f"{label} at {at:g} gave {float(got):.8g}, not {right}.{cause}")


@exercise(
    "30.impostor",
    hints=(
        "Find the value and the slope of `f` as floats, and build a parabola from them.",
        "`value + slope * (x - at) + c * (x - at) ** 2` has the second derivative `2 * c`.",
    ),
    solution=_SLOPE
    + """
        def impostor(f, at, bend):
            value, slope = value_and_slope(f, at)
            return lambda x: value + slope * (x - at) + bend / 2 * (x - at) ** 2
    """,
    reason="Any second derivative fits a given value and slope, so those two cannot determine it.",
    mistakes={
        _SLOPE
        + """
        def impostor(f, at, bend):
            value, slope = value_and_slope(f, at)
            return lambda x: value + slope * (x - at) + bend * (x - at) ** 2
        """: "brings down a factor of 2",
        """
        def impostor(f, at, bend):
            return lambda x: f(x) + bend / 2 * (x - at) ** 2
        """: "its own second derivative",
        _SLOPE
        + """
        def impostor(f, at, bend):
            value, slope = value_and_slope(f, at)
            return lambda x: value + slope * x + bend / 2 * x**2
        """: "x - at",
    },
    harmless={
        "x - at -> at - x (2)": "the difference is squared",
    },
)
def impostor(answer: Any) -> None:
    for power, at, bend in [(4, 2.0, -10.0), (3, -1.0, 5.0)]:
        rival = answer(lambda x, power=power: x**power, at, bend)
        given = f"For x ** {power} at {at:g} with bend {bend:g}"
        if not callable(rival):
            raise Wrong(f"{given}, the result was {rival}, not a function.")
        x = Variable(at + np.array([-1e-4, 0, 1e-4]))
        y = rival(x)
        y.backward()
        got, right = (y.data[1], x.grad[1]), (at**power, power * at ** (power - 1))
        if not np.allclose(got, right):
            raise Wrong(
                f"{given}, the value and slope are {got[0]:g} and {got[1]:g}, not {right[0]:g} "
                f"and {right[1]:g}. Terms in `x - at` vanish at the point, and leave the value be."
            )
        second = (x.grad[2] - x.grad[0]) / 2e-4
        if not isclose(second, bend, rel_tol=1e-3):
            own = power * (power - 1) * at ** (power - 2)
            causes = {
                2 * bend: " Differentiating a square brings down a factor of 2.",
                bend + own: f" `f` brings its own second derivative, {own:g}.",
            }
            cause = next((why for v, why in causes.items() if isclose(second, v, rel_tol=1e-3)), "")
            raise Wrong(f"{given}, the second derivative is {second:.4g}.{cause}")
