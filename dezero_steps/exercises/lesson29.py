"""Exercises of lesson 29."""

import math
from typing import Any

import numpy as np

from .registry import Wrong, exercise


def _two_dips(x: Any) -> Any:
    return x**4 - 2 * x**2


def _result(answer: Any, given: str, if_zero: str, *args: Any) -> float:
    """Call an answer, and explain a division by zero, whether Python's or NumPy's."""
    try:
        with np.errstate(all="ignore"):
            got = answer(*args)
    except ZeroDivisionError:
        raise Wrong(f"{given}, there was a division by zero. {if_zero}".strip()) from None
    if got is None:
        raise Wrong(f"{given}, nothing was returned. Return the new point.")
    if not math.isfinite(got):
        raise Wrong(
            f"{given}, the result was {got}, as after a division by zero. {if_zero}".strip()
        )
    return float(got)


_SAFE = """
    import math

    import numpy as np
    from dezero_steps.step29 import Variable

    def safe_step(f, second, x, limit):
        v = Variable(np.array(x))
        f(v).backward()
        slope, curvature = float(v.grad), second(x)
        length = limit if curvature == 0 else min(abs(slope / curvature), limit)
        return x - math.copysign(length, slope)
"""


@exercise(
    "29.safe_step",
    hints=(
        "Decide the length of the step and its direction separately.",
        "The length is `min(abs(slope / curvature), limit)`, or `limit` if the curvature is 0. "
        "Subtract it if the slope is positive, and add it if not.",
    ),
    solution=_SAFE,
    reason="Near a minimum neither guard acts, so the digits still double. Elsewhere the slope "
    "chooses the direction, and the limit says how far we trust the parabola.",
    mistakes={
        _SAFE.replace("(length, slope)", "(length, slope * curvature)"): "uphill",
        _SAFE.replace("min(abs(slope / curvature), limit)", "abs(slope / curvature)"): "the limit",
        _SAFE.replace("limit if curvature == 0 else ", ""): "division by zero",
    },
)
def safe_step(answer: Any) -> None:
    dips = ("x⁴ - 2x²", _two_dips, lambda x: 12 * x**2 - 4)
    cubic = ("x³ + x", lambda x: x**3 + x, lambda x: 6 * x)
    for (name, f, second), x, limit, right in (
        (dips, 2.0, 1.0, 2 - 24 / 44),
        (dips, 0.3, 1.0, 0.3 + 1.092 / 2.92),
        (dips, 0.6, 0.5, 1.1),
        (dips, -0.6, 0.5, -1.1),
        (cubic, 0.0, 0.25, -0.25),
    ):
        given = f"On {name} from {x:g} with limit {limit:g}"
        if_zero = "Where the curvature is 0, the length is `limit`." if second(x) == 0 else ""
        got = _result(answer, given, if_zero, f, second, x, limit)
        if not math.isclose(got, right):
            cause = ""
            if (got - x) * (right - x) < 0:
                cause = " That is uphill: the slope alone must choose the direction."
            elif abs(got - x) > limit:
                cause = " That step is longer than the limit."
            raise Wrong(f"{given}, the result was {got:.4f}, not {right:.4f}.{cause}")


_SECANT = """
    import numpy as np
    from dezero_steps.step29 import Variable

    def secant(f, a, b, steps):
        def slope(at):
            x = Variable(np.array(at))
            f(x).backward()
            return float(x.grad)

        for _ in range(steps):
            slope_a, slope_b = slope(a), slope(b)
            if slope_a == slope_b:
                break
            curvature = (slope_b - slope_a) / (b - a)
            a, b = b, b - slope_b / curvature
        return b
"""


@exercise(
    "29.secant",
    hints=(
        "You need the slope of this `f` at two points. After a jump, the older point is dropped.",
        "With `curvature = (slope_b - slope_a) / (b - a)`, set "
        "`a, b = b, b - slope_b / curvature`. Compare the two slopes before you divide.",
    ),
    solution=_SECANT,
    reason="As the points close in, the estimate of the curvature improves by itself. The number "
    "of right digits grows about 1.6 times at each jump, from first derivatives alone.",
    mistakes={
        _SECANT.replace("a, b = b, b -", "b = b -"): "never moved on",
        _SECANT.replace("break", "pass"): "division by zero",
        _SECANT.replace("float(x.grad)", "float(f(x))"): "values of f",
    },
)
def secant(answer: Any) -> None:
    def path(g: Any, keep_first: bool = False) -> float:
        a, b = 2.0, 1.5
        for _ in range(3):
            a, b = a if keep_first else b, b - g(b) * (b - a) / (g(b) - g(a))
        return b

    def slope(x: float) -> float:
        return 4 * x**3 - 4 * x

    if_zero = "Once the points have met, their slopes are equal: stop there."
    given = "On x⁴ - 2x² from 2 and 1.5, with 3 steps"
    got = _result(answer, given, "", _two_dips, 2.0, 1.5, 3)
    if not math.isclose(got, path(slope)):
        causes = {
            path(slope, keep_first=True): " `a` never moved on: it must take the old value of `b`.",
            path(_two_dips): " That uses the values of f where it should use the slopes.",
        }
        cause = next((why for value, why in causes.items() if math.isclose(got, value)), "")
        raise Wrong(f"{given}, the result was {got:.6f}, not {path(slope):.6f}.{cause}")

    given = "On (x - 3)² from 0 and 1, with 10 steps"
    got = _result(answer, given, if_zero, lambda x: (x - 3) ** 2, 0.0, 1.0, 10)
    if not math.isclose(got, 3):
        raise Wrong(f"{given}, the result was {got:g}, not 3.")
