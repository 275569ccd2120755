"""Exercises of lesson 40."""

from typing import Any

import numpy as np

from dezero_steps.step40 import Variable
from dezero_steps.step40.utils import sum_to

from .registry import Wrong, exercise

_HYPOT = """
        import numpy as np
        from dezero_steps.step40 import Function, functions as F

        class Hypot(Function):
            def forward(self, x0, x1):
                return np.hypot(x0, x1)

            def backward(self, gy):
                x0, x1 = self.inputs
                y = self.outputs[0]()
                return {}
"""


@exercise(
    "40.hypot",
    hints=(
        "First find each gradient in the shape of y, as if nothing had been stretched.",
        "The first is `F.sum_to(gy * x0 / y, x0.shape)`, and the second is like it.",
    ),
    solution=_HYPOT.format("F.sum_to(gy * x0 / y, x0.shape), F.sum_to(gy * x1 / y, x1.shape)"),
    reason="Each copy has its own slope, so we multiply in the common shape and sum afterwards.",
    mistakes={
        _HYPOT.format("gy * x0 / y, gy * x1 / y"): "x1 was stretched",
        _HYPOT.format("gy * x0 / y, F.sum_to(gy * x1 / y, x1.shape)"): "x0 was stretched",
        _HYPOT.format("F.sum_to(x0 / y, x0.shape), F.sum_to(x1 / y, x1.shape)"): "multiply by gy",
    },
)
def hypot(answer: Any) -> None:
    vector, number, column = np.array([5.0, 9.0, 16.0]), np.array(12.0), np.array([[3.0], [-4.0]])
    for a, b in ((vector, number), (number, vector), (column, vector), (vector, vector + 1)):
        given = f"x0 = {a.tolist()} and x1 = {b.tolist()}"
        inputs = {"x0": Variable(a.copy()), "x1": Variable(b.copy())}
        y = answer()(*inputs.values())
        gy = np.arange(2.0, y.size + 2).reshape(y.shape)
        y.grad = Variable(gy.copy())
        try:
            y.backward()
        except ValueError as error:
            if "backward returned a gradient" not in str(error):
                raise
            stretched = " and ".join(name for name, x in inputs.items() if x.shape != y.shape)
            raise Wrong(
                f"With {given}, {error}. Here {stretched or 'nothing'} was stretched, "
                "and each gradient must end in the shape of its own input."
            ) from None
        for name, x in inputs.items():
            slopes = x.data / np.hypot(a, b)
            right = sum_to(gy * slopes, x.shape)
            if x.grad is None:
                raise Wrong(f"With {given}, {name} got no gradient.")
            if not np.allclose(x.grad.data, right):
                forgot = np.allclose(x.grad.data, sum_to(slopes, x.shape))
                raise Wrong(
                    f"With {given} and gy = {gy.tolist()}, {name} got "
                    f"{x.grad.data.round(3).tolist()}, not {right.round(3).tolist()}."
                    + (" You did not multiply by gy." if forgot else "")
                )


@exercise(
    "40.squared_distances",
    hints=(
        "Make an array of shape (N, M, D) that holds every difference. Where does `a` need an "
        "axis of size 1?",
        "`F.expand_dims(a, 1) - b` has that shape. Square it, and sum over the last axis.",
    ),
    solution="""
        from dezero_steps.step40 import functions as F

        def squared_distances(a, b):
            differences = F.expand_dims(a, 1) - b
            return F.sum(differences**2, axis=-1)
    """,
    reason="(N, 1, D) against (M, D) stretches both, and Sub sums each gradient back for you.",
    mistakes={
        """
        def squared_distances(a, b):
            return ((a - b) ** 2).sum(axis=1)
        """: "axis of size 1",
        """
        from dezero_steps.step40 import functions as F
        def squared_distances(a, b):
            return ((a - F.expand_dims(b, 1)) ** 2).sum(axis=-1)
        """: "a row for each point of a",
        """
        from dezero_steps.step40 import functions as F
        def squared_distances(a, b):
            return (F.expand_dims(a, 1) - b).sum(axis=-1) ** 2
        """: "before you sum",
    },
    harmless={
        "F.expand_dims(a, 1) - b -> b - F.expand_dims(a, 1)": "the difference is squared",
    },
)
def squared_distances(answer: Any) -> None:
    points = np.array([[0.0, 0.0], [1.0, 2.0]]), np.array([[3.0, 4.0], [1.0, 0.0], [-1.0, 1.0]])
    others = np.arange(12.0).reshape(4, 3) % 5, np.arange(6.0).reshape(2, 3)
    for first, second in (points, others):
        given = f"a = {first.tolist()} and b = {second.tolist()}"
        a, b = Variable(first.copy()), Variable(second.copy())
        try:
            y = answer(a, b)
        except ValueError as error:
            if f"shapes {a.shape} {b.shape}".replace(", ", ",") not in str(error):
                raise
            raise Wrong(
                f"Shapes {a.shape} and {b.shape} did not broadcast. To pair every point with "
                "every other, give `a` an axis of size 1 for the points of `b` to run along."
            ) from None
        if not isinstance(y, Variable):
            raise Wrong(f"{given} gave a {type(y).__name__}, not a Variable.")
        differences = first[:, None] - second
        right = (differences**2).sum(axis=-1)
        if y.shape != right.shape or not np.allclose(y.data, right):
            cause = ""
            if np.array_equal(y.data, right.T):
                cause = " That is the transpose: we want a row for each point of a."
            elif np.array_equal(y.data, differences.sum(axis=-1) ** 2):
                cause = " Square the differences before you sum them, or they can cancel."
            raise Wrong(f"{given} gave {y.data.tolist()}, not {right.tolist()}.{cause}")
        y.backward()
        for name, x, slopes in (("a", a, differences.sum(1)), ("b", b, -differences.sum(0))):
            if x.grad is None or not np.allclose(x.grad.data, 2 * slopes):
                raise Wrong(
                    f"The distances are right, but the gradient of `{name}` is not: "
                    "part of the work was done outside the graph."
                )
