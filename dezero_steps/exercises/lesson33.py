"""Exercises of lesson 33."""

from math import isclose
from typing import Any

from .registry import Wrong, exercise


def _program(body: str, between: str = "x.cleargrad()", zero: bool = True) -> str:
    second = "0.0 if x.grad is None else float(x.grad)" if zero else "float(x.grad)"
    return f"""
        import numpy as np
        from dezero_steps.step33 import Variable

        def measure(f, at):
            x = Variable(np.array(at))
            y = f(x)
            y.backward(create_graph=True)
            gx = x.grad
            {between}
            gx.backward()
            return float(y), float(gx), {second}
        {body}"""


_SAFE_STEP = """
        def safe_step(f, at):
            _, first, second = measure(f, at)
            return at - first / second if second > 0 else at - 0.1 * first
"""

_HALLEY = """
        def halley(f, start, steps):
            at = start
            for _ in range(steps):
                value, first, second = measure(f, at)
                at = at - 2 * value * first / (2 * first**2 - value * second)
            return at
"""


@exercise(
    "33.safe_step",
    hints=(
        "Find both derivatives, and then choose. What is `x.grad` after the second pass on a line?",
        "Take the second derivative as 0 if `x.grad is None`. Return `at - first / second` if it "
        "is positive, and `at - 0.1 * first` otherwise.",
    ),
    solution=_program(_SAFE_STEP),
    reason="Dividing by a negative second derivative turns the step round, and 0 allows no step.",
    mistakes={
        _program(_SAFE_STEP, between=""): "24 + 44",
        _program(_SAFE_STEP.replace("second > 0", "second != 0")): "uphill",
        _program(_SAFE_STEP, zero=False): "stays None",
    },
)
def safe_step(answer: Any) -> None:
    def quartic(x: Any) -> Any:
        return x**4 - 2 * x**2

    cases: list[tuple[str, Any, float, float, dict[float, str]]] = [
        ("x⁴ - 2x²", quartic, 2.0, 2 - 24 / 44, {2 - 24 / 68: " It divided by 24 + 44: clear."}),
        ("x⁴ - 2x²", quartic, 0.5, 0.65, {-1: " There y'' is -1, so Newton's step heads uphill."}),
        ("3x", lambda x: 3 * x, 1.0, 0.7, {}),
    ]
    for label, f, at, right, causes in cases:
        try:
            got = answer(f, at)
        except (TypeError, AttributeError) as error:
            if "NoneType" not in str(error):
                raise
            raise Wrong(
                f"For {label} at {at:g}, `x.grad` stays None in the second pass. That means zero "
                "if the first pass had create_graph=True, and the slope does not depend on x."
            ) from None
        if got is None:
            raise Wrong(f"For {label} at {at:g}, the result was None: return the new position.")
        if not isclose(got, right):
            cause = next((why for value, why in causes.items() if isclose(got, value)), "")
            raise Wrong(f"For {label}, {at:g} led to {float(got):g}, not {right:g}.{cause}")


@exercise(
    "33.halley",
    hints=(
        "Each step needs three numbers at the current position: the value and two derivatives.",
        "In the loop, make a new variable, run the two passes with a `cleargrad` between them, "
        "and apply the formula to plain floats.",
    ),
    solution=_program(_HALLEY),
    reason="Near a simple root, each of these steps about triples the number of correct digits.",
    mistakes={
        _program(_HALLEY, between=""): "f' + f''",
        _program(_HALLEY.replace(" - value * second", "")): "f'' played no part",
        _program(_HALLEY.replace("measure(f, at)", "measure(f, start)")): "afresh",
    },
)
def halley(answer: Any) -> None:
    got = answer(lambda x: x**3 - 2, 1.0, 1)
    if got is None:
        raise Wrong("For x³ - 2 from 1, the result was None: return the last position.")
    if not isclose(got, 1.25):
        causes = {11 / 9: " It used f' + f'' for f'': clear between the passes."}
        causes[4 / 3] = " That is x - f / f', so f'' played no part."
        cause = next((why for value, why in causes.items() if isclose(got, value)), "")
        raise Wrong(f"For x³ - 2, one step from 1 gave {float(got):g}, not 1.25.{cause}")
    for steps, right in [(2, 635 / 504), (4, 2 ** (1 / 3))]:
        got = answer(lambda x: x**3 - 2, 1.0, steps)
        if not isclose(got, right):
            raise Wrong(
                f"For x³ - 2, {steps} steps from 1 gave {float(got):.9f}, not {right:.9f}. Each "
                "step must find all three numbers afresh, starting from an empty `x.grad`."
            )
