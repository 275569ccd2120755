"""Exercises of lesson 35."""

from math import log
from typing import Any

import numpy as np

from dezero_steps.step35 import Variable

from .orders import require_orders
from .registry import Wrong, exercise

_NEXT = """
        def next_polynomial(coefficients):
            result = [0] * (len(coefficients) + 1)
            for k in range(1, len(coefficients)):
                slope = k * coefficients[k]
                result[k - 1] += slope
                result[k + 1] -= slope
            return result
"""


@exercise(
    "35.next_polynomial",
    hints=(
        "Take one term at a time. What does c yᵏ become, when differentiated and times 1 - y²?",
        "Start from zeros, one more than you were given. For each k from 1, add `k * c` at place "
        "`k - 1`, and subtract it at place `k + 1`.",
    ),
    solution=_NEXT,
    reason="With like terms collected, each order is one number longer, and no more.",
    mistakes={
        _NEXT.replace("result[k + 1] -= slope", ""): "times dy/dx",
        _NEXT.replace("k * coefficients", "coefficients"): "brings down its exponent",
        _NEXT.replace("+= slope", "= slope"): "must be added",
    },
    harmless={
        "len(coefficients) + 1 -> len(coefficients) + 2": (
            "a zero at the end is the same polynomial"
        ),
    },
)
def next_polynomial(answer: Any) -> None:
    chain = [[0, 1], [1, 0, -1], [0, -2, 0, 2], [-2, 0, 8, 0, -6], [0, 16, 0, -40, 0, 24]]
    causes = {
        (1,): " That is the slope in y. The chain rule asks for it times dy/dx = 1 - y².",
        (0, -1, 0, 1): " Differentiating a power brings down its exponent.",
        (-2, 0, 6, 0, -6): " Two terms land on y², and they must be added.",
        (-2, 0, 2, 0, -6): " Two terms land on y², and they must be added.",
    }
    for given, right in zip(chain, chain[1:]):
        result = answer(list(given))
        if result is None:
            raise Wrong(f"{given} gave None: return the list of coefficients.")
        got = np.trim_zeros(np.asarray(result), "b").tolist()
        if got != right:
            raise Wrong(f"{given} gave {got}, not {right}.{causes.get(tuple(got), '')}")


def _sigmoid(gradient: str) -> str:
    return f"""
        import numpy as np
        from dezero_steps.step35 import Function

        class Sigmoid(Function):
            def forward(self, x):
                return 1 / (1 + np.exp(-x))

            def backward(self, gy):
                y = self.outputs[0]()
                return {gradient}
    """


@exercise(
    "35.sigmoid",
    hints=(
        "The slope is exp(-x) / (1 + exp(-x))². One factor of that is y. What is 1 - y?",
        "The slope is y (1 - y). Get `y` with `self.outputs[0]()`, and leave it in its box.",
    ),
    solution=_sigmoid("gy * y * (1 - y)"),
    reason="The output is a variable whose creator is this function, so later passes find x by it.",
    mistakes={
        _sigmoid("gy * y.data * (1 - y.data)"): "order 2 of y is None",
        _sigmoid("gy * (1 - y * y)"): "the slope of 3y is 1.3125",
        _sigmoid("y * (1 - y)"): "not multiplied by `gy`",
    },
)
def sigmoid(answer: Any) -> None:
    require_orders(answer, Variable(np.array(log(3))), (3 / 4, 3 / 16, -3 / 32, -3 / 128))
