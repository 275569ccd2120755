"""Exercises of lesson 31."""

from math import e, isclose
from typing import Any

import numpy as np

from dezero_steps.step31 import Variable, exp, square

from .comparing import expect
from .registry import Wrong, exercise


@exercise(
    "31.div_backward",
    hints=(
        "The slopes of x0 / x1 are 1 / x1 and -x0 / x1². Each is multiplied by `gy`.",
        "The first gradient is `gy / x1`. Write the second in the same way, with no `.data`.",
    ),
    solution="""
        def div_backward(gy, x0, x1):
            return gy / x1, -gy * x0 / x1**2
    """,
    reason="Every operand is a variable, so a second pass can reach all three.",
    mistakes={
        """
        def div_backward(gy, x0, x1):
            return gy / x1.data, -gy * x0.data / x1.data**2
        """: "with respect to x1",
        """
        def div_backward(gy, x0, x1):
            return gy.data / x1, -gy.data * x0 / x1**2
        """: "with respect to gy",
        """
        def div_backward(gy, x0, x1):
            return gy / x1, gy * x0 / x1**2
        """: "makes the quotient smaller",
    },
)
def div_backward(answer: Any) -> None:
    given = "With gy = 5, x0 = 3 and x1 = 2"
    for i, (value, slopes) in enumerate([(2.5, (0.5, 0, -1.25)), (-3.75, (-0.75, -1.25, 3.75))]):
        inputs = [Variable(np.array(number)) for number in (5.0, 3.0, 2.0)]
        pair = answer(*inputs)
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise Wrong(f"{given}, the result was {pair}, not a pair of gradients.")
        gx = pair[i]
        if not isinstance(gx, Variable):
            raise Wrong(f"{given}, the gradient of x{i} is not a variable, so it has no history.")
        if not isclose(gx.data, value):
            flipped = i == 1 and isclose(gx.data, -value)
            cause = " A larger x1 makes the quotient smaller." if flipped else ""
            raise Wrong(f"{given}, the gradient of x{i} is {gx.data:g}, not {value}.{cause}")
        gx.backward()
        for name, x, right in zip(("gy", "x0", "x1"), inputs, slopes):
            got = 0 if x.grad is None else float(x.grad)
            if not isclose(got, right, abs_tol=1e-12):
                raise Wrong(
                    f"{given}, the gradient of x{i} is right, but its slope with respect to {name} "
                    f"is {got:g}, not {right}. Reading `{name}.data` cuts a path to it."
                )

    pair = answer(*(Variable(np.array(row)) for row in ([5.0, 1.0], [3.0, -2.0], [2.0, 0.5])))
    for i, slopes_of_x in enumerate(([2.5, 2], [-3.75, 8])):
        expect(f"For x{i}, gy = [5, 1], x0 = [3, -2] and x1 = [2, 0.5]", pair[i], slopes_of_x)


def _walker(square_rule: str, exp_rule: str) -> str:
    return f"""
        import numpy as np
        from dezero_steps.step31 import Constant, Square, exp

        def backward_graph(y):
            gy = Constant(np.array(1.0))
            while y.creator is not None:
                f = y.creator
                x = f.inputs[0]
                gy = {square_rule} if isinstance(f, Square) else {exp_rule}
                y = x
            return gy
    """


@exercise(
    "31.backward_graph",
    hints=(
        "Keep a running gradient that starts as a variable holding 1. Each function on the way "
        "back multiplies it by a slope.",
        "While `y.creator` is not None, take `x = y.creator.inputs[0]`, set `gy` to `gy * 2 * x` "
        "or `gy * exp(x)`, and move on with `y = x`.",
    ),
    solution=_walker("gy * 2 * x", "gy * exp(x)"),
    reason="This is step 8's loop with variables in place of arrays, and so is step 32's.",
    mistakes={
        _walker("gy * 2 * x", "gy * np.exp(x.data)"): "exp(x²) at 1, the gradient is right",
        _walker("gy * 2 * x.data", "gy * exp(x)"): "(x²)² at 2, the gradient is right",
        _walker("2 * x", "exp(x)"): "multiply the gradient so far",
    },
    harmless={
        "scalars only": "the chain starts at a scalar",
    },
)
def backward_graph(answer: Any) -> None:
    cases: list[tuple[str, Any, float, float, float]] = [
        ("(x²)²", lambda x: square(square(x)), 2.0, 32, 48),
        ("exp(x²)", lambda x: exp(square(x)), 1.0, 2 * e, 6 * e),
        ("exp(x²)²", lambda x: square(exp(square(x))), 1.0, 4 * e**2, 20 * e**2),
    ]
    for label, f, at, first, second in cases:
        x = Variable(np.array(at))
        gx = answer(f(x))
        given = f"For {label} at {at:g}"
        if not isinstance(gx, Variable):
            raise Wrong(f"{given}, the result was {gx}, which is not a variable.")
        if not isclose(gx.data, first):
            raise Wrong(
                f"{given}, the gradient is {gx.data:g}, not {first:g}. Each function must "
                "multiply the gradient so far by its slope at its own input."
            )
        x.cleargrad()
        gx.backward()
        got = 0 if x.grad is None else float(x.grad)
        if not isclose(got, second):
            raise Wrong(
                f"{given}, the gradient is right, but differentiating it gives {got:g}, not "
                f"{second:g}. Some of the arithmetic was done on arrays, and went unrecorded."
            )
