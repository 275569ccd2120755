"""Exercises of lesson 51."""

from typing import Any

import numpy as np

from dezero_steps.step51 import Function, Variable

from .registry import Wrong, exercise

_ELU = """
import numpy as np
from dezero_steps.step51 import Function, functions as F

class ELU(Function):
    def forward(self, x):
        return np.where(x > 0, x, np.exp(np.minimum(x, 0)) - 1)

    def backward(self, gy):
        x = self.inputs[0]
        return gy * F.exp(x * (x.data <= 0))
"""
_SLOPE = "F.exp(x * (x.data <= 0))"


@exercise(
    "51.elu",
    hints=(
        "The slope is exp(x) on the left, and 1 on the right. That 1 is exp of what?",
        "Set the positive entries to 0 before taking the exponential, with a mask. With "
        "`x = self.inputs[0]`, the slope is `F.exp(x * (x.data <= 0))`.",
    ),
    solution=_ELU,
    reason="Masking before exp keeps it from overflowing, and F.exp keeps the slope in the graph.",
    mistakes={
        _ELU.replace(_SLOPE, "F.exp(x)"): "Where x is positive",
        _ELU.replace(_SLOPE, "((x.data > 0) + F.exp(x) * (x.data <= 0))"): "overflows",
        _ELU.replace(_SLOPE, "np.exp(np.minimum(x.data, 0))"): "second derivative",
        _ELU.replace("gy * F.exp", "F.exp"): "multiply it by `gy`",
    },
    harmless={
        "x > 0 -> x >= 0": "both formulas give 0 at 0",
        "np.minimum(x, 0) -> np.minimum(x, 1)": "`where` discards that branch for positive x",
        "x.data <= 0 -> x.data < 0": (
            "at 0 the slope is 1 either way, and there is no second derivative"
        ),
    },
)
def elu(answer: Any) -> None:
    if not isinstance(answer(), Function):
        raise Wrong("The answer must be a subclass of `Function`.")

    def differentiate(y: Any, x: Variable) -> Variable:
        x.cleargrad()
        y.backward(create_graph=True)
        return Variable(np.zeros(x.shape)) if x.grad is None else x.grad

    def same(got: Variable, right: Any) -> bool:
        return got.shape == np.shape(right) and np.allclose(got.data, right)

    points, slope = [-2, -1, 0.5, 3], np.exp([-2, -1, 0, 0])
    x = Variable(np.array(points))
    y = answer()(x)
    if not same(y, right := np.array([*(slope[:2] - 1), 0.5, 3])):
        raise Wrong(f"Forward on {points} gave {y.data.round(3)}, not {right.round(3)}.")

    gx = differentiate(3 * y, x)
    if not same(gx, 3 * slope):
        cause = ""
        if same(gx, slope):
            cause = " That is the slope alone: multiply it by `gy`."
        elif np.allclose(gx.data[:2], 3 * slope[:2]):
            cause = " Where x is positive the output is x itself, with a slope of 1."
        raise Wrong(
            f"The gradient of 3 * ELU(x) at {points} was {gx.data.round(3)}, "
            f"not {(3 * slope).round(3)}.{cause}"
        )

    ggx = differentiate(gx, x)
    if not same(ggx, right := 3 * slope * [1, 1, 0, 0]):
        cause = "" if ggx.data.any() else " A slope computed from `.data` counts as a constant."
        raise Wrong(
            f"The second derivative of 3 * ELU(x) at {points} was {ggx.data.round(3)}, "
            f"not {right.round(3)}.{cause}"
        )

    x = Variable(np.array([1000.0]))
    with np.errstate(all="ignore"):
        gx = differentiate(answer()(x), x)
    if not same(gx, [1]):
        raise Wrong(
            f"The gradient at 1000 was {gx.data[0]}, not 1. exp(1000) overflows to infinity, and "
            "infinity times 0 is nan: mask first, and take the exponential afterwards."
        )


@exercise(
    "51.confusion",
    hints=(
        "Start from a square of zeros. Each sample adds 1 to one entry.",
        "Loop over `zip(t, scores.argmax(axis=1))`, and add 1 to `counts[true, said]`.",
    ),
    solution="""
        import numpy as np

        def confusion(scores, t, classes):
            counts = np.zeros((classes, classes), dtype=int)
            for true, said in zip(t, scores.argmax(axis=1)):
                counts[true, said] += 1
            return counts
    """,
    reason="The diagonal counts the right answers, and each other entry is one kind of mistake.",
    mistakes={
        """
        import numpy as np

        def confusion(scores, t, classes):
            counts = np.zeros((classes, classes), dtype=int)
            counts[t, scores.argmax(axis=1)] += 1
            return counts
        """: "only once",
        """
        import numpy as np

        def confusion(scores, t, classes):
            counts = np.zeros((classes, classes), dtype=int)
            np.add.at(counts, (scores.argmax(axis=1), t), 1)
            return counts
        """: "swapped",
    },
    harmless={
        "np.zeros((classes, classes), dtype=int) -> np.zeros((classes, classes))": (
            "the task names no dtype"
        ),
    },
)
def confusion(answer: Any) -> None:
    labels, said = [0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]
    right = np.array([[2, 1, 0], [0, 1, 2], [0, 0, 0]])
    got = np.asarray(answer(np.eye(3)[said] * 4 - 1.5, np.array(labels), 3))
    if not np.array_equal(got, right):
        cause = ""
        if np.array_equal(got, right.T):
            cause = " Rows and columns are swapped: the row is the true class."
        elif np.array_equal(got, right > 0):
            cause = " `+=` with arrays as indices adds only once to an entry that is named twice."
        raise Wrong(
            f"The labels {labels} and the answers {said}, of 3 classes, "
            f"gave {got.tolist()}, not {right.tolist()}.{cause}"
        )
