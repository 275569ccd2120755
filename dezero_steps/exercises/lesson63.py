"""Exercises of lesson 63."""

import operator
from typing import Any

import numpy as np

from dezero_steps.step63 import Variable

from .registry import Wrong, exercise


@exercise(
    "63.forward_jacobian",
    hints=(
        "Which tangent t makes J t equal to the first column of J?",
        "For each row `t` of `np.eye(len(data))`, take `jvp(f, [data], [t])[1].data`. Stack the "
        "results with `axis=1`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step63 import jvp

        def forward_jacobian(f, data):
            columns = [jvp(f, [data], [t])[1].data for t in np.eye(len(data))]
            return np.stack(columns, axis=1)
    """,
    reason="A tangent with a single 1 moves one input, and so finds that input's column.",
    mistakes={
        """
        import numpy as np
        from dezero_steps.step63 import jvp

        def forward_jacobian(f, data):
            return np.array([jvp(f, [data], [t])[1].data for t in np.eye(len(data))])
        """: "a column, not a row",
        """
        import numpy as np
        from dezero_steps.step63 import jvp

        def forward_jacobian(f, data):
            return np.stack([jvp(f, [data], [t])[0].data for t in np.eye(len(data))], axis=1)
        """: "the value first",
        """
        from dezero_steps.step63 import jacobian

        def forward_jacobian(f, data):
            return jacobian(f, data).data
        """: "one sweep for each input",
    },
)
def forward_jacobian(answer: Any) -> None:
    W, sweeps = np.arange(6.0).reshape(3, 2), []

    def f(x: Variable) -> Variable:
        sweeps.append(hasattr(x, "tangent"))
        return W @ x**2

    for data in (np.array([1.0, 3.0]), np.array([-2.0, 0.5])):
        sweeps.clear()
        got, right = np.asarray(answer(f, data.copy())), W * 2 * data
        if got.shape != right.shape or not np.allclose(got, right):
            cause = ""
            if got.shape == (2, 3):
                cause = " Each sweep gives a column, not a row."
            elif got.shape == (3, 2) and np.allclose(got.T, W @ data**2):
                cause = " `jvp` returns the value first, and the tangent second."
            raise Wrong(
                f"For W @ x² at {data}, with W = {W.tolist()}, you gave {got.tolist()}, "
                f"not {right.tolist()}.{cause}"
            )
        if sum(sweeps) != 2:
            raise Wrong(
                f"The numbers are right, but `jvp` ran {sum(sweeps)} times for 2 inputs. "
                "Make one sweep for each input."
            )


_PAIR = """
class Pair:
    def __init__(self, value, tangent):
        self.value, self.tangent = value, tangent

    def __add__(self, other):
        return Pair(self.value + other.value, self.tangent + other.tangent)

    def __mul__(self, other):
        tangent = self.tangent * other.value + self.value * other.tangent
        return Pair(self.value * other.value, tangent)

    def __truediv__(self, other):
        value = self.value / other.value
        return Pair(value, (self.tangent - value * other.tangent) / other.value)
"""


@exercise(
    "63.pair",
    hints=(
        "Both operands move. Multiply each one's tangent by the slope in that operand, and add.",
        "With tangents da and db, a * b has `da * b + a * db`, and a / b has "
        "`da / b - a * db / b**2`.",
    ),
    solution=_PAIR,
    reason="These pairs are the dual numbers, a + ȧε with ε² = 0, which gave `Dual` its name.",
    mistakes={
        _PAIR.replace("other.value + self.value * other.tangent", "other.tangent"): (
            "not the product of the tangents"
        ),
        _PAIR.replace(" + self.value * other.tangent", ""): "The right operand moves too",
        _PAIR.replace("- value * other", "+ value * other"): "a smaller quotient",
    },
)
def pair(answer: Any) -> None:
    ignored = " The right operand moves too."
    products: dict[float, str] = {35: " It is not the product of the tangents.", 10: ignored}
    quotients = {13: " A larger divisor makes a smaller quotient.", 2.5: ignored}
    for symbol, operation, operands, right, causes in [
        ("*", operator.mul, [(6.0, 5.0), (2.0, 7.0)], (12, 52), products),
        ("/", operator.truediv, [(6.0, 5.0), (2.0, 7.0)], (3, -8), quotients),
        ("+", operator.add, [(6.0, 5.0), (2.0, 7.0)], (8, 12), {}),
        ("/", operator.truediv, [(1.5, 0.5), (4.0, 3.0)], (0.375, -0.15625), {}),
        ("*", operator.mul, [(0.0, 2.0), (-4.0, 3.0)], (0, -8), {}),
        ("/", operator.truediv, [(1.0, 2.0), (-4.0, 8.0)], (-0.25, -1), {}),
    ]:
        pairs = [answer(*operand) for operand in operands]
        if not all(hasattr(p, "tangent") for p in pairs):
            raise Wrong("Keep the class's `__init__`, which stores `value` and `tangent`.")
        said = f"Pair{operands[0]} {symbol} Pair{operands[1]}"
        result = operation(*pairs)
        if not hasattr(result, "tangent"):
            raise Wrong(f"{said} gave {result!r}. Return a new Pair.")
        if [(p.value, p.tangent) for p in pairs] != operands:
            raise Wrong(f"{said} changed an operand, which may be used again. Return a new Pair.")
        got = (result.value, result.tangent)
        if not np.allclose(got, right):
            raise Wrong(f"{said} gave {got}, not {right}.{causes.get(got[1], '')}")
