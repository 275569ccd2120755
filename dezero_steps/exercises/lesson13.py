"""Exercises of lesson 13."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dezero_steps.step13 import Variable

from .comparing import expect
from .registry import Wrong, exercise


def expect_gradients(
    answer: Any, xs: tuple, gys: tuple, right: tuple, wrong: dict[tuple, str]
) -> None:
    """Run a two-input function forward on `xs` and backward on `gys`, and judge the gradients."""
    f = answer()
    f(*[Variable(np.array(float(x))) for x in xs])
    gxs = f.backward(*[np.array(float(gy)) for gy in gys])
    given = f"With inputs {xs} and {' and '.join(map(str, gys))} arriving, `backward`"
    if not isinstance(gxs, tuple) or len(gxs) != 2 or any(gx is None for gx in gxs):
        raise Wrong(f"{given} returned {gxs}. It must return a tuple of two gradients: {right}.")
    if not np.allclose(gxs, right):
        cause = next((why for value, why in wrong.items() if np.allclose(gxs, value)), "")
        raise Wrong(f"{given} gave ({gxs[0]:g}, {gxs[1]:g}), not {right}. {cause}".strip())


def expect_on_arrays(answer: Any, values: Callable[..., list], slopes: Callable[..., list]) -> None:
    """Try both methods on vectors. `slopes` gets the two inputs, and then each gradient."""
    x0, x1 = np.array([1.5, -7.0]), np.array([-0.4, 3.0])
    given = "With the inputs [1.5, -7] and [-0.4, 3]"
    f = answer()
    f(Variable(x0), Variable(x1))
    right = values(x0, x1)
    expect(f"{given}, `forward`", [y.data for y in f.outputs], right, "Keep it as it was given.")
    gys = [np.array([0.3, 2.0]), np.array([-1.1, 5.0])][: len(right)]
    arriving = " and ".join(str(gy.tolist()) for gy in gys)
    expect(f"{given}, and {arriving} arriving, `backward`", f.backward(*gys), slopes(x0, x1, *gys))


DIVIDE = """
    from dezero_steps.step13 import Function

    class Divide(Function):
        def forward(self, x0, x1):
            return x0 / x1

        def backward(self, gy):
            x0, x1 = self.inputs[0].data, self.inputs[1].data
            return {}
"""


@exercise(
    "13.divide",
    hints=(
        "Differentiate twice: once with x1 held still, and once with x0 held still.",
        "The partial derivatives are 1 / x1 and -x0 / x1**2. Multiply each by gy.",
    ),
    solution=DIVIDE.format("gy / x1, -gy * x0 / x1**2"),
    reason="Each input gets gy times its own partial derivative, in the order of the inputs.",
    mistakes={
        DIVIDE.format("1 / x1, -x0 / x1**2"): "multiplied by gy",
        DIVIDE.format("gy / x1, gy * x0 / x1**2"): "negative",
        DIVIDE.format("-gy * x0 / x1**2, gy / x1"): "swapped",
        DIVIDE.replace("return {}", "gy /= x1; return gy, -gy * x0 / x1"): "`gy` changed",
        DIVIDE.format("gy / x1"): "a tuple of two",
    },
)
def divide(answer: Any) -> None:
    wrong: dict[tuple, str] = {
        (0.5, -1.5): "Those are the partial derivatives. Each must be multiplied by gy.",
        (5, 15): "A larger divisor makes a smaller result, so the second slope is negative.",
        (-15, 5): "They are swapped: gradients go back in the order of the inputs.",
    }
    expect_gradients(answer, (6, 2), (10,), (5, -15), wrong)
    expect_gradients(answer, (-5, 4), (16,), (4, 5), {})
    expect_on_arrays(answer, lambda a, b: [a / b], lambda a, b, gy: [gy / b, -gy * a / b**2])


SUM_AND_PRODUCT = """
    from dezero_steps.step13 import Function

    class SumAndProduct(Function):
        def forward(self, x0, x1):
            return x0 + x1, x0 * x1

        def backward(self, gs, gp):
            x0, x1 = self.inputs[0].data, self.inputs[1].data
            return {}
"""


@exercise(
    "13.sum_and_product",
    hints=(
        "A nudge to x0 moves both outputs. How far does it move each?",
        "x0 gets gs * 1 through the sum and gp * x1 through the product. Add them. Then do x1.",
    ),
    solution=SUM_AND_PRODUCT.format("gs + gp * x1, gs + gp * x0"),
    reason="An input acts through every output, so its gradient has one term for each of them.",
    mistakes={
        SUM_AND_PRODUCT.format("gs + gp * x0, gs + gp * x1"): "the other factor",
        SUM_AND_PRODUCT.format("gp * x1, gp * x0"): "through the sum",
        SUM_AND_PRODUCT.format("gs, gp * x0"): "both outputs",
    },
)
def sum_and_product(answer: Any) -> None:
    wrong: dict[tuple, str] = {
        (21, 31): "The slope of a product in one factor is the other factor.",
        (30, 20): "The gradient that comes through the sum is missing.",
        (1, 20): "Outputs do not pair off with inputs: each input acts through both outputs.",
    }
    expect_gradients(answer, (2, 3), (1, 10), (31, 21), wrong)
    expect_gradients(answer, (-1, 4), (5, 2), (13, 3), {})
    expect_on_arrays(
        answer, lambda a, b: [a + b, a * b], lambda a, b, gs, gp: [gs + gp * b, gs + gp * a]
    )
