"""Exercises of lesson 9."""

from typing import Any

import numpy as np

from dezero_steps import step09

from .registry import Wrong, exercise

_DERIVATIVE = """
    import numpy as np
    from dezero_steps.step09 import Variable, as_array

    def derivative(f):
        def slope(value):
            x = Variable({})
            y = f(x)
            y.backward()
            return {}

        return slope
"""


@exercise(
    "9.derivative",
    hints=(
        "Define a function inside `derivative`, and return it without calling it.",
        "The inner function makes `x = step09.Variable(np.array(value))`, "
        "calls `f(x).backward()`, and returns `x.grad`.",
    ),
    solution=_DERIVATIVE.format("np.array(value)", "x.grad").replace(", as_array", ""),
    reason="Each call boxes its value afresh, so it has a graph and a gradient of its own.",
    mistakes={
        _DERIVATIVE.format("value", "x.grad"): "At 3,",
        _DERIVATIVE.format("as_array(value)", "x.grad"): "leaves a list as it is",
        _DERIVATIVE.format("np.array(value)", "y.grad"): "the starting gradient",
    },
)
def derivative(answer: Any) -> None:
    slope = answer(step09.square)
    if not callable(slope):
        raise Wrong(f"derivative(square) gave {slope}. It must return a function.")
    for value, right in ((3, 6), ([1, 2], [2, 4]), (np.array([[-0.5, 4]]), [[-1, 8]])):
        try:
            got = slope(value)
        except TypeError as error:
            if "holds an array" not in str(error):
                raise
            note = " (`as_array` leaves a list as it is.)" if isinstance(value, list) else ""
            raise Wrong(f"At {value}, the value was refused: {error}.{note}") from None
        if got is None or isinstance(got, step09.Variable):
            raise Wrong(
                f"At {value} it gave {type(got).__name__}: return `x.grad`, after backward."
            )
        if np.shape(got) != np.shape(right) or not np.allclose(got, right):
            cause = ": that is the starting gradient, y.grad" if np.all(got == 1) else ""
            raise Wrong(f"The slope of square at {value} came out as {got}, not {right}{cause}.")
    got = answer(lambda x: step09.exp(step09.square(x)))(1.0)
    if not np.allclose(got, 2 * np.e):
        raise Wrong(f"The slope of exp(square(x)) at 1 came out as {got}, not 5.43656.")


_POWER = """
    from dezero_steps.step09 import Function

    class Power(Function):
        def __init__(self, n):
            {}.n = n

        def forward(self, x):
            return x**self.n

        def backward(self, gy):
            x = self.input.data
            return {}

    def power(x, n):
        return Power(n)(x)
"""


@exercise(
    "9.power",
    hints=(
        "`Square()(x)` has two pairs of brackets, and so far the first has been empty.",
        "Give a class `Power` an `__init__(self, n)` that stores `self.n`, and return "
        "`Power(n)(x)`. The slope is n * x ** (n - 1).",
    ),
    solution=_POWER.format("self", "gy * self.n * x ** (self.n - 1)"),
    reason="A setting goes to __init__ and a variable to the call. The wrapper hides the split.",
    mistakes={
        """
        from dezero_steps.step09 import Variable, as_array

        def power(x, n):
            return Variable(as_array(x.data**n))
        """: "has no creator",
        _POWER.format("self", "self.n * x ** (self.n - 1)"): "not multiplied by `gy`",
        _POWER.format("Power", "gy * self.n * x ** (self.n - 1)"): "its own `n`",
    },
)
def power(answer: Any) -> None:
    x = step09.Variable(np.array(2.0))
    y = answer(x, 5)
    if not isinstance(y, step09.Variable):
        raise Wrong(f"power returned {type(y).__name__}, not a step09.Variable.")
    if not np.allclose(y.data, 32):
        raise Wrong(f"power(x, 5) at x = 2 gave {y.data}, not 32.")
    if y.creator is None:
        raise Wrong("The value is right, but it has no creator: only a Function is recorded.")
    y.grad = gy = np.array(10.0)
    y.backward()
    if gy != 10:
        raise Wrong(f"`backward` changed `gy` from 10 to {gy:g}. Build a new array: `*=` does not.")
    if x.grad is None or not np.allclose(x.grad, 800):
        cause = ": the slope was not multiplied by `gy`" if x.grad == 80 else ""
        raise Wrong(f"For x⁵ at 2 with gy = 10, x.grad is {x.grad}, not 800{cause}.")

    x = step09.Variable(np.array([2.0, -1.0]))
    answer(answer(x, 3), 2).backward()
    if x.grad is None or not np.allclose(x.grad, [192, -6]):
        shared = x.grad is not None and np.allclose(x.grad, [64, 4])  # both slopes used n = 2
        cause = " Each object must keep its own `n`." if shared else ""
        raise Wrong(
            f"For power(power(x, 3), 2) at [2, -1], x.grad is {x.grad}, not [192, -6].{cause}"
        )
