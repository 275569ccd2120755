"""Exercises of lesson 32."""

from math import isclose, log
from typing import Any

import numpy as np

from dezero_steps.step32 import Variable

from .comparing import expect
from .orders import require_orders
from .registry import Wrong, exercise

_SLOPE = """
        import numpy as np
        from dezero_steps.step32 import Variable

        def slope(y, x):
            before = x.grad
            x.cleargrad()
            y.backward(create_graph=True)
            gx = x.grad
            x.grad = before
            return Variable(np.zeros(x.shape)) if gx is None else gx
"""


@exercise(
    "32.slope",
    hints=(
        "Borrow the slot: take out what `x.grad` holds, run a recorded pass, and put it back.",
        "Keep `x.grad` under another name, clear it, and call `y.backward(create_graph=True)`. "
        "Read the answer, and restore `x.grad`. If the answer is None, return a variable of zeros.",
    ),
    solution=_SLOPE,
    reason="Since x does not point to the recorded gradient afterwards, no cycle is left either.",
    mistakes={
        _SLOPE.replace("create_graph=True", ""): "has no creator",
        _SLOPE.replace("x.cleargrad()", "pass"): "was added in",
        _SLOPE.replace("x.grad = before", "x.cleargrad()"): "put back",
        _SLOPE.replace("Variable(np.zeros(x.shape)) if gx is None else ", ""): "means zero",
    },
)
def slope(answer: Any) -> None:
    for before in (100, None):
        x = Variable(np.array(2.0))
        x.grad = None if before is None else Variable(np.array(float(before)))
        y = x**3
        for order, right in enumerate((12, 12, 6, 0, 0), start=1):
            y = answer(y, x)
            given = f"For x³ at 2, the derivative of order {order}"
            if not isinstance(y, Variable):
                cause = " If nothing reaches x, that means zero." if right == 0 else ""
                raise Wrong(f"{given} came back as {y}, which is not a variable.{cause}")
            if not isclose(float(y), right):
                added = float(y) == right + 100
                cause = " The 100 that `x.grad` held was added in." if added else ""
                raise Wrong(f"{given} is {float(y):g}, not {right}.{cause}")
            if right != 0 and y.creator is None:
                raise Wrong(f"{given} is right, but has no creator: the pass was not recorded.")
            if (None if x.grad is None else float(x.grad)) != before:
                raise Wrong(
                    f"{given} is right, but `x.grad` went from {before} to {x.grad}. "
                    "What it held must be put back."
                )

    x = Variable(np.array([2.0, -0.5]))
    expect("For x³ at [2, -0.5], the slope", answer(x**3, x), [12, 0.75])
    unrelated = Variable(np.ones(2)) * 3
    expect("For a y that ignores x = [2, -0.5], the slope", answer(unrelated, x), [0, 0])


def _softplus(gradient: str) -> str:
    return f"""
        import numpy as np
        from dezero_steps.step32 import Function, functions as F

        class Softplus(Function):
            def forward(self, x):
                return np.log(1 + np.exp(x))

            def backward(self, gy):
                x = self.inputs[0]
                return {gradient}
    """


@exercise(
    "32.softplus",
    hints=(
        "`forward` gets an array, and uses `np`. `backward` gets a variable, and uses `F`.",
        "In `backward`, take `x = self.inputs[0]` with no `.data`, and divide `gy` by "
        "`1 + F.exp(-x)`.",
    ),
    solution=_softplus("gy / (1 + F.exp(-x))"),
    reason="The rule is made of functions that have rules of their own, so every order follows.",
    mistakes={
        _softplus("gy / (1 + np.exp(-x.data))"): "the input or the output was used as an array",
        _softplus("gy.data / (1 + F.exp(-x))"): "`gy` was used as an array",
        _softplus("gy / (1 + np.exp(-x))"): "use F, not NumPy",
        _softplus("1 / (1 + F.exp(-x))"): "not multiplied by `gy`",
    },
)
def softplus(answer: Any) -> None:
    require_orders(answer, Variable(np.array(log(3))), (log(4), 3 / 4, 3 / 16, -3 / 32))
