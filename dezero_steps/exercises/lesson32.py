"""Exercises of lesson 32."""

from math import isclose, log
from typing import Any

import numpy as np

from dezero_steps.step32 import Variable

from .orders import require_orders
from .registry import Wrong, exercise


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


@exercise(
    "32.slope",
    hints=(
        "`x.grad` must be empty before the pass, and again after it.",
        "Clear, call `y.backward(create_graph=True)`, keep `x.grad` under another name, clear "
        "again, and return what you kept.",
    ),
    solution="""
        def slope(y, x):
            x.cleargrad()
            y.backward(create_graph=True)
            gx = x.grad
            x.cleargrad()
            return gx
    """,
    reason="The last cleargrad also breaks the cycle from x to its gradient and back.",
    mistakes={
        """
        def slope(y, x):
            x.cleargrad()
            y.backward()
            gx = x.grad
            x.cleargrad()
            return gx
        """: "has no creator",
        """
        def slope(y, x):
            y.backward(create_graph=True)
            gx = x.grad
            x.cleargrad()
            return gx
        """: "was added in",
        """
        def slope(y, x):
            x.cleargrad()
            y.backward(create_graph=True)
            return x.grad
        """: "still holds",
    },
)
def slope(answer: Any) -> None:
    x = Variable(np.array(2.0))
    x.grad = Variable(np.array(100.0))
    y = x**4
    for order, right in enumerate((32, 48, 48, 24), start=1):
        y = answer(y, x)
        given = f"For x⁴ at 2, the derivative of order {order}"
        if not isinstance(y, Variable):
            raise Wrong(f"{given} came back as {y}, which is not a variable.")
        if not isclose(float(y), right):
            cause = " The 100 that `x.grad` held was added in." if float(y) == 132 else ""
            raise Wrong(f"{given} is {float(y):g}, not {right}.{cause}")
        if y.creator is None:
            raise Wrong(f"{given} is right, but has no creator: the pass was not recorded.")
        if x.grad is not None:
            raise Wrong(f"{given} is right, but `x.grad` still holds {x.grad}, and not None.")
