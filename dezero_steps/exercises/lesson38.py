"""Exercises of lesson 38."""

from typing import Any

import numpy as np

from dezero_steps.step38 import Variable

from .registry import Wrong, exercise

_ROLL = """
        import numpy as np
        from dezero_steps.step38 import Function, Variable

        class Roll(Function):
            def __init__(self, shift):
                self.shift = shift

            def forward(self, x):
                return np.roll(x, self.shift)

            def backward(self, gy):
                return {}
"""


@exercise(
    "38.roll",
    hints=(
        "Each gradient must go back to where its element came from. Which move undoes a roll?",
        "Roll the other way. Your own class can do that on a variable: make a `Roll` with the "
        "opposite shift, and call it on `gy`.",
    ),
    solution=_ROLL.format("Roll(-self.shift)(gy)"),
    reason="The backward of a rearrangement is its inverse, and here that is another Roll.",
    mistakes={
        _ROLL.format("gy"): "stayed where they were",
        _ROLL.format("Roll(self.shift)(gy)"): "same way again",
        _ROLL.format("Variable(np.roll(gy.data, -self.shift))"): "left the graph",
    },
)
def roll(answer: Any) -> None:
    gy = np.array([10.0, 20.0, 30.0, 40.0, 50.0])
    for shift in (1, -2, 7):
        x, start = Variable(np.arange(5.0)), Variable(gy.copy())
        y = answer(shift)(x)
        y.grad = start
        y.backward(create_graph=True)
        got, right = np.asarray(x.grad), np.roll(gy, -shift)
        if not np.array_equal(got, right):
            cause = ""
            if np.array_equal(got, gy):
                cause = " The elements moved, but the gradients stayed where they were."
            elif np.array_equal(got, np.roll(gy, shift)):
                cause = " You rolled the same way again, and the gradients must go back."
            raise Wrong(
                f"With shift {shift}, gy = {gy.tolist()} gave {got.tolist()}, "
                f"not {right.tolist()}.{cause}"
            )
        (x.grad * gy).backward()
        if not np.array_equal(np.asarray(start.grad), np.roll(gy, shift)):
            raise Wrong(
                f"With shift {shift} the gradient is right, but it cannot be differentiated: "
                "`backward` left the graph. Call a Function on `gy`."
            )


@exercise(
    "38.tiles",
    hints=(
        "Split each axis in two: which tile, and where in the tile. Then bring the two "
        "'which tile' axes to the front.",
        "Reshape to (H // k, k, W // k, k), swap the two middle axes, and reshape to (-1, k * k).",
    ),
    solution="""
        def tiles(x, k):
            H, W = x.shape
            split = x.reshape(H // k, k, W // k, k)
            return split.transpose(0, 2, 1, 3).reshape(-1, k * k)
    """,
    reason="Reshape splits and merges axes, and only transpose changes the order of the elements.",
    mistakes={
        """
        def tiles(x, k):
            return x.reshape(-1, k * k)
        """: "strips",
        """
        def tiles(x, k):
            H, W = x.shape
            return x.reshape(H // k, k, W // k, k).transpose(2, 0, 1, 3).reshape(-1, k * k)
        """: "down the columns",
        """
        from dezero_steps.step38 import Variable
        def tiles(x, k):
            H, W = x.shape
            split = x.data.reshape(H // k, k, W // k, k)
            return Variable(split.transpose(0, 2, 1, 3).reshape(-1, k * k))
        """: "cuts the graph",
    },
)
def tiles(answer: Any) -> None:
    for H, W, k in ((4, 4, 2), (4, 6, 2), (6, 9, 3)):
        data = np.arange(float(H * W)).reshape(H, W)
        given = f"The numbers 0 to {H * W - 1} in shape {data.shape}, with k = {k},"
        x = Variable(data)
        y = answer(x, k)
        if not isinstance(y, Variable):
            raise Wrong(f"{given} gave a {type(y).__name__}, not a Variable.")
        split = data.reshape(H // k, k, W // k, k)
        right = split.transpose(0, 2, 1, 3).reshape(-1, k * k)
        if y.shape != right.shape:
            raise Wrong(f"{given} gave shape {y.shape}, not {right.shape}: one row for each tile.")
        if not np.array_equal(y.data, right):
            cause = ""
            if np.array_equal(y.data.ravel(), data.ravel()):
                cause = " Those are strips: a reshape alone never changes the reading order."
            elif np.array_equal(y.data.ravel(), split.transpose(2, 0, 1, 3).ravel()):
                cause = " The tiles are whole, but listed down the columns."
            row = int((y.data != right).any(axis=1).argmax())
            raise Wrong(f"{given} gave {y.data[row]} as row {row}, not {right[row]}.{cause}")
        y.grad = Variable(right)
        y.backward()
        if not np.array_equal(np.asarray(x.grad), data):
            raise Wrong(
                f"{given} gave the right tiles, but their gradient did not reach x: "
                "working on `x.data` cuts the graph."
            )
