"""Exercises of lesson 34."""

from math import cos, isclose, sin
from typing import Any

from dezero_steps.step34 import functions as F

from .registry import Wrong, exercise

_NTH = """
        import numpy as np
        from dezero_steps.step34 import Variable

        def nth_derivative(f, at, n):
            x = Variable(np.array(at))
            y = f(x)
            for _ in range(n):
                x.cleargrad()
                y.backward(create_graph=True)
                if x.grad is None:
                    return 0.0
                y = x.grad
            return float(y)
"""

_TAYLOR = (
    "\n        import math"
    + _NTH
    + """
        def taylor(f, p, n):
            coefficients = [nth_derivative(f, p, k) / math.factorial(k) for k in range(n + 1)]
            return lambda x: sum(c * (x - p) ** k for k, c in enumerate(coefficients))
"""
)


@exercise(
    "34.nth_derivative",
    hints=(
        "Keep one variable for the latest derivative. After each pass, ask if `x` was reached.",
        "Repeat `n` times: clear, call `y.backward(create_graph=True)`, return 0.0 if `x.grad is "
        "None`, and otherwise set `y = x.grad`.",
    ),
    solution=_NTH,
    reason="A derivative that does not depend on x is a constant, and all after it are zero.",
    mistakes={
        _NTH.replace("x.cleargrad()", "pass"): "added to the one before",
        _NTH.replace("create_graph=True", ""): "was not recorded",
        _NTH.replace("x.grad is None", "False"): "no longer depends on x",
    },
)
def nth_derivative(answer: Any) -> None:
    for n, right in enumerate((sin(1), cos(1), -sin(1), -cos(1), sin(1), cos(1))):
        got = answer(F.sin, 1.0, n)
        if got is None:
            raise Wrong(f"Order {n} of sin at 1 gave None, not {right:g}.")
        if not isclose(got, right):
            causes = {
                0: " The pass before was not recorded, so this one could not reach `x`.",
                cos(1) - sin(1): " This derivative was added to the one before: clear `x.grad`.",
            }
            cause = next((why for value, why in causes.items() if isclose(got, value)), "")
            raise Wrong(f"Order {n} of sin at 1 gave {float(got):g}, not {right:g}.{cause}")
    for at, n, right in [(0.0, 2, 2), (5.0, 3, 0), (5.0, 6, 0)]:
        try:
            got = answer(lambda x: x**2, at, n)
        except (TypeError, AttributeError) as error:
            if "NoneType" not in str(error):
                raise
            raise Wrong(
                f"Order {n} of x² at {at:g} raised an error, and should be {right}. Once a "
                "derivative no longer depends on x, the next pass leaves `x.grad` at None."
            ) from None
        if got != right:
            early = (
                " Derivatives run out when `x.grad is None`, and not just because one is 0 here."
            )
            cause = early if got == 0 else ""
            raise Wrong(f"Order {n} of x² at {at:g} gave {got}, not {right}.{cause}")


@exercise(
    "34.taylor",
    hints=(
        "Find the n + 1 coefficients once, and return a function that sums the terms.",
        "Term k is `nth_derivative(f, p, k) / math.factorial(k) * (x - p) ** k`, for k up to n.",
    ),
    solution=_TAYLOR,
    reason="Differentiating (x - p)ᵏ k times gives k!, so dividing by it makes each order match f.",
    mistakes={
        _TAYLOR.replace(" / math.factorial(k)", ""): "factorial",
        _TAYLOR.replace("(x - p) ** k", "x**k"): "powers of x - p",
        _TAYLOR.replace("range(n + 1)", "range(n)"): "order 3 is missing",
    },
)
def taylor(answer: Any) -> None:
    causes = {
        79: " Each derivative must be divided by the factorial of its order.",
        64: " The terms are powers of x - p, not of x.",
        19: " The term of order 3 is missing: there are n + 1 terms.",
    }
    cases: list[tuple[str, Any, float, int, float, float, dict[int, str]]] = [
        ("x³", lambda x: x**3, 1.0, 3, 3.0, 27, causes),
        ("x³", lambda x: x**3, 1.0, 1, 3.0, 7, {27: " Terms above order n do not belong."}),
        ("exp", F.exp, 0.0, 4, 1.0, 65 / 24, {}),
        ("x³", lambda x: x**3, 0.0, 5, 1.5, 3.375, {}),
    ]
    for label, f, p, n, x, right, wrong in cases:
        polynomial = answer(f, p, n)
        given = f"For {label} around {p:g}, up to order {n}"
        if not callable(polynomial):
            raise Wrong(f"{given}, the result was {polynomial}, not a function.")
        got = float(polynomial(x))
        if not isclose(got, right):
            cause = next((why for value, why in wrong.items() if isclose(got, value)), "")
            raise Wrong(f"{given}, the polynomial at {x:g} is {got:g}, not {right:g}.{cause}")
