"""Exercises of lesson 39."""

from typing import Any

import numpy as np

from dezero_steps.step39 import Variable

from .registry import Wrong, exercise

_VARIANCE = """
        from dezero_steps.step39 import functions as F

        def variance(x, axis):
            centre = {}
            return F.{}((x - centre) ** 2, axis)
"""
_CENTRE = "F.broadcast_to(F.mean(x, axis, keepdims=True), x.shape)"

_REPEAT = """
        import numpy as np
        from dezero_steps.step39 import Function, functions as F

        class Repeat(Function):
            def __init__(self, times):
                self.times = times

            def forward(self, x):
                return np.repeat(x, self.times)

            def backward(self, gy):
                return {}
"""


@exercise(
    "39.variance",
    hints=(
        "The mean must be copied back along the axis that it was taken over, so keep that axis.",
        "Take `F.mean(x, axis, keepdims=True)`, and pass it through `F.broadcast_to` with "
        "`x.shape`. Subtract it from x, square, and take `F.mean` along the axis again.",
    ),
    solution=_VARIANCE.format(_CENTRE, "mean"),
    reason="keepdims leaves an axis of size 1 just where the mean has to be stretched.",
    mistakes={
        _VARIANCE.format("F.broadcast_to(F.mean(x, axis), x.shape)", "mean"): "keepdims",
        _VARIANCE.format("F.mean(x, axis, keepdims=True)", "mean"): "F.broadcast_to",
        _VARIANCE.format(_CENTRE, "sum"): "not their mean",
    },
    harmless={
        "x - centre -> centre - x": "the difference is squared",
    },
)
def variance(answer: Any) -> None:
    square = np.array([[1.0, 3.0], [10.0, 20.0]])
    block = np.arange(24.0).reshape(2, 3, 4) ** 2 % 7
    for data, axis in ((square, 1), (square, 0), (block, 1), (block, -1)):
        given = f"{data.tolist() if data is square else f'Shape {data.shape}'} along axis {axis}"
        x = Variable(data.copy())
        y = answer(x, axis)
        if not isinstance(y, Variable):
            raise Wrong(f"{given} gave a {type(y).__name__}, not a Variable.")
        right, count = data.var(axis), data.shape[axis]
        if y.shape != right.shape:
            raise Wrong(f"{given} gave shape {y.shape}, not {right.shape}: that axis should go.")
        if not np.allclose(y.data, right):
            cause = ""
            if np.allclose(y.data, right * count):
                cause = " That is the sum of the squares, not their mean."
            elif data is square and np.allclose(y.data, ((data - data.mean(axis)) ** 2).mean(axis)):
                cause = " The means were copied along the wrong axis: use keepdims."
            raise Wrong(
                f"{given} gave {y.data.round(3).tolist()}, not {right.round(3).tolist()}.{cause}"
            )
        try:
            y.backward()
        except ValueError as error:
            if "backward returned" not in str(error):
                raise
            raise Wrong(
                f"{given} gave the right values, but {error}. NumPy stretched the mean where the "
                "graph could not see: use F.broadcast_to."
            ) from None
        slopes = 2 * (data - data.mean(axis, keepdims=True)) / count
        if x.grad is None or not np.allclose(x.grad.data, slopes):
            raise Wrong(
                f"{given} gave the right values, but not the right gradient: "
                "part of the work was done outside the graph."
            )


@exercise(
    "39.repeat",
    hints=(
        "The backward of a copy is a sum. Which elements of gy belong to the copies of x[0]?",
        "Reshape gy so that a row holds the gradients of one element's copies, and sum each row.",
    ),
    solution=_REPEAT.format("F.sum(gy.reshape(-1, self.times), axis=1)"),
    reason="A repeat is a broadcast and then a reshape, so its backward is a reshape and a sum.",
    mistakes={
        _REPEAT.format("F.sum(gy.reshape(self.times, -1), axis=0)"): "next to each other",
        _REPEAT.format("F.mean(gy.reshape(-1, self.times), axis=1)"): "average",
        _REPEAT.format("gy"): "one gradient per input",
    },
)
def repeat(answer: Any) -> None:
    for size, times in ((3, 2), (2, 4), (4, 1)):
        gy = 2.0 ** np.arange(size * times)
        x = Variable(np.arange(float(size)))
        y = answer(times)(x)
        y.grad = Variable(gy.copy())
        try:
            y.backward()
        except ValueError as error:
            if "backward returned" not in str(error):
                raise
            raise Wrong(f"{error}. Sum over the copies, to leave one gradient per input.") from None
        got, right = np.asarray(x.grad), gy.reshape(size, times).sum(axis=1)
        causes = [
            (gy.reshape(times, size).sum(axis=0), " An element's copies lie next to each other."),
            (right / times, " That is the average, but every copy counts in full."),
        ]
        if x.grad is None or not np.allclose(got, right):
            cause = next((why for value, why in causes if np.array_equal(got, value)), "")
            raise Wrong(
                f"With times = {times}, gy = {gy.tolist()} gave {got.tolist()}, "
                f"not {right.tolist()}.{cause}"
            )
