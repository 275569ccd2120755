"""Exercises of lesson 6."""

from typing import Any

import numpy as np

from dezero_steps import step06

from .comparing import expect
from .registry import Wrong, exercise

_RECIPROCAL = """
    from dezero_steps.step06 import Function

    class Reciprocal(Function):
        def forward(self, x):
            return 1 / x

        def backward(self, gy):
            x = self.input.data
            return {}
"""


@exercise(
    "6.reciprocal",
    hints=(
        "1/x is x to the power -1, so the power rule gives its slope. Where is x remembered?",
        "The slope is -1 / x**2, with `x = self.input.data`. Multiply it by `gy`.",
    ),
    solution=_RECIPROCAL.format("gy * -1 / x**2"),
    reason="The slope belongs to this function, and gy brings in all the functions after it.",
    mistakes={
        _RECIPROCAL.format("-1 / x**2"): "not multiplied by `gy`",
        _RECIPROCAL.format("gy / x**2"): "the sign is wrong",
        _RECIPROCAL.format("-1 / gy**2"): "`gy` is a gradient",
    },
    harmless={
        "gy * -1 -> gy / -1": "the same number",
    },
)
def reciprocal(answer: Any) -> None:
    f = answer()
    if not isinstance(f, step06.Function):
        raise Wrong("Reciprocal must be a subclass of step06.Function.")
    y = f(step06.Variable(np.array(2.0))).data
    if y is None or not np.allclose(y, 0.5):
        raise Wrong(f"At x = 2, forward gave {y}, not 0.5.")

    gx = f.backward(np.array(10.0))
    if gx is None:
        raise Wrong("backward returned None. It must return the gradient of the input.")
    if not np.allclose(gx, -2.5):
        causes = {
            -0.25: ": that is the slope alone, not multiplied by `gy`",
            2.5: ": the sign is wrong, for 1/x falls as x grows",
            -0.01: ": `gy` is a gradient, and x is in `self.input.data`",
        }
        cause = next((why for value, why in causes.items() if np.allclose(gx, value)), "")
        raise Wrong(f"At x = 2 with gy = 10, backward gave {gx}, not -2.5{cause}.")

    f = answer()
    y = f(step06.Variable(np.array([-4.0, 0.5]))).data
    if not np.allclose(y, [-0.25, 2]):
        raise Wrong(f"At x = [-4, 0.5], forward gave {y}, not [-0.25, 2].")
    gx = f.backward(np.array([8.0, 3.0]))
    if not np.allclose(gx, [-0.5, -12]):
        raise Wrong(f"At x = [-4, 0.5] with gy = [8, 3], backward gave {gx}, not [-0.5, -12].")


@exercise(
    "6.backprop",
    hints=(
        "Start with the function that ran last. What each one returns is the next one's `gy`.",
        "Loop over `reversed(functions)`. Set `gy = f.backward(gy)`, and store it on `f.input`.",
    ),
    solution="""
        def backprop(functions, gy):
            for f in reversed(functions):
                gy = f.backward(gy)
                f.input.grad = gy
    """,
    reason="One function's input is the output of the one before, so its gx is that one's gy.",
    mistakes={
        """
        def backprop(functions, gy):
            for f in functions:
                gy = f.backward(gy)
                f.input.grad = gy
        """: "in forward order",
        """
        def backprop(functions, gy):
            for f in reversed(functions):
                f.input.grad = f.backward(gy)
        """: "the same `gy`",
        """
        def backprop(functions, gy):
            for f in reversed(functions):
                gy = f.backward(gy)
            functions[0].input.grad = gy
        """: "a.grad is still None",
    },
)
def backprop(answer: Any) -> None:
    functions = [step06.Square(), step06.Square(), step06.Square()]
    x = step06.Variable(np.array(2.0))
    a = functions[0](x)
    b = functions[1](a)
    functions[2](b)
    answer(functions, np.array(10.0))

    given = "For three squares in a row (x = 2, a = 4, b = 16) and gy = 10"
    for name, variable in (("x", x), ("a", a), ("b", b)):
        if variable.grad is None:
            raise Wrong(f"{given}, {name}.grad is still None: set each `f.input.grad`.")
    got = [float(variable.grad) for variable in (x, a, b)]
    if got != [10240, 2560, 320]:
        cause = ""
        if got == [40, 320, 10240]:
            cause = ": the functions were visited in forward order"
        elif got == [40, 80, 320]:
            cause = ": each function got the same `gy`, and not the result of the one after it"
        raise Wrong(f"{given}, the gradients are {got}, not [10240, 2560, 320]{cause}.")

    f = step06.Square()
    x = step06.Variable(np.array(3.0))
    f(x)
    answer([f], np.array(1.0))
    if x.grad != 6:
        raise Wrong(f"For a single square at x = 3 and gy = 1, x.grad is {x.grad}, not 6.")

    x = step06.Variable(np.array([3.0, -0.5]))
    f(x)
    answer([f], np.array([1.0, 10.0]))
    expect("x.grad, for a square at x = [3, -0.5] and gy = [1, 10],", x.grad, [6, -10])
