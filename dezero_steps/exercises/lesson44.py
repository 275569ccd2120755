"""Exercises of lesson 44."""

from typing import Any

import numpy as np

from dezero_steps.step44 import Layer, Variable
from dezero_steps.step44 import layers as L

from .comparing import explained
from .registry import Wrong, exercise


@exercise(
    "44.count_numbers",
    hints=(
        "Which of the layer's methods yields a shared parameter only once?",
        "Add up `p.size` over `layer.params()`, leaving out each `p` whose `data` is None.",
    ),
    solution="""
        def count_numbers(layer):
            return sum(p.size for p in layer.params() if p.data is not None)
    """,
    reason="params() searches every depth and drops repeats, so one line serves any network.",
    mistakes={
        """
        def count_numbers(layer):
            return len(list(layer.params()))
        """: "counts the arrays",
        """
        def count_numbers(layer):
            return sum(p.size for _, p in layer.named_params() if p.data is not None)
        """: "once for each path",
        """
        def count_numbers(layer):
            return sum(p.size for p in layer.params())
        """: "still None",
    },
)
def count_numbers(answer: Any) -> None:
    layer = L.Linear(3, in_size=4)
    if (got := answer(layer)) != 15:
        cause = " That counts the arrays, and not the numbers in them." if got == 2 else ""
        raise Wrong(f"A Linear from 4 columns to 3 gave {got}, not 12 + 3 = 15.{cause}")

    holder: Any = Layer()
    holder.first = holder.again = layer
    if (got := answer(holder)) != 15:
        cause = " `named_params` yields a parameter once for each path." if got == 30 else ""
        raise Wrong(f"A layer holding that Linear under two names gave {got}, not 15.{cause}")

    with explained(
        AttributeError,
        "'NoneType' object",
        "Before a Linear(3) is called, `W.data` is still None: count it as 0.",
    ):
        got = answer(L.Linear(3))
    if got != 3:
        raise Wrong(f"A Linear(3) that was never called gave {got}, not 3 for its bias.")


_SCALE = """
    import numpy as np
    from dezero_steps.step44 import Layer, Parameter, Variable

    class Scale(Layer):
        def __init__(self):
            self.factors = Parameter(None)

        def forward(self, x):
            if self.factors.data is None:
                self.factors.data = np.ones(x.shape[-1], np.float32)
            return x * self.factors
"""


@exercise(
    "44.scale",
    hints=(
        "Make the box in `__init__`, and fill it in `forward`, but only if it is still empty.",
        "Start with `Parameter(None)`. While its `data` is None, set that to "
        "`np.ones(x.shape[-1])`. Return `x` times the parameter.",
    ),
    solution=_SCALE.replace(", Variable", ""),
    reason="The parameter stays the same object, and broadcasting sums its gradient over the rows.",
    mistakes={
        _SCALE.replace("Parameter(None)", "Variable(None)"): "only a `Parameter`",
        _SCALE.replace("self.factors.data is None", "True"): "on every call",
        _SCALE.replace("x * self.factors", "x * self.factors.data"): "bare array",
        _SCALE.replace("x.shape[-1]", "x.shape"): "one factor for each column",
    },
    harmless={
        "-1 -> 1": "the input is a matrix, whose last axis is axis 1",
    },
)
def scale(answer: Any) -> None:
    layer = answer()
    params = list(layer.params())
    if len(params) != 1:
        raise Wrong(
            f"A new Scale() lists {len(params)} parameters, not 1. The search finds only a "
            "`Parameter` that is stored on `self`, and `Parameter(None)` can wait for its size."
        )
    x = Variable(np.array([[1.0, 2, 3], [4, 5, 6]]))
    y = layer(x)
    (factors,) = layer.params()
    if np.shape(factors.data) != (3,):
        raise Wrong(
            f"An input of shape (2, 3) gave factors of shape {np.shape(factors.data)}, not (3,): "
            "there is one factor for each column."
        )
    if not isinstance(y, Variable) or not np.array_equal(y.data, x.data):
        raise Wrong(f"With factors of 1, the result should be a Variable equal to x, but is {y}.")
    y.backward()
    if factors.grad is None:
        raise Wrong("The factors got no gradient. A bare array is a constant: use the parameter.")

    factors.data = np.array([2.0, 0, -1])
    got = layer(x).data
    if not np.array_equal(got, x.data * [2, 0, -1]):
        cause = " They are reset on every call." if np.array_equal(got, x.data) else ""
        raise Wrong(f"Factors [2, 0, -1] turned [1, 2, 3] into {got[0]}, not [2, 0, -3].{cause}")
    if (shape := answer()(Variable(np.ones((2, 5)))).shape) != (2, 5):
        raise Wrong(f"A new Scale() turned shape (2, 5) into {shape}.")
