"""Exercises of lesson 2."""

from typing import Any

import numpy as np

from dezero_steps.step02 import Variable

from .registry import Wrong, exercise


def _apply(f: Any, numbers: list) -> np.ndarray:
    """Call a function object, and require an array in the result."""
    x = Variable(np.array(numbers))
    y = f(x)
    if not isinstance(y, Variable):
        raise Wrong(f"Calling it on {numbers} gave {type(y).__name__}, not a Variable.")
    if isinstance(y.data, Variable):
        raise Wrong(
            f"{numbers} gave a box inside a box. `forward` should return a bare array, "
            "since `__call__` does the packing."
        )
    if y.data is None:
        raise Wrong(f"{numbers} gave a box holding None: `forward` must return its result.")
    return np.asarray(y.data)


@exercise(
    "2.relu",
    hints=(
        "Each result is the larger of two numbers. NumPy can pick it for every element at once.",
        "`np.maximum(a, b)` compares element by element, and `b` may be a plain number.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step02 import Function

        class Relu(Function):
            def forward(self, x):
                return np.maximum(x, 0)
    """,
    reason="np.maximum works elementwise and makes a new array. __call__ handles the boxes.",
    mistakes={
        """
        from dezero_steps.step02 import Function

        class Relu(Function):
            def forward(self, x):
                return x if x > 0 else 0
        """: "one decision for the whole array",
        """
        from dezero_steps.step02 import Function

        class Relu(Function):
            def forward(self, x):
                x[x < 0] = 0
                return x
        """: "`x` changed from",
        """
        import numpy as np
        from dezero_steps.step02 import Function

        class Relu(Function):
            def forward(self, x):
                return np.max(x, 0)
        """: "`np.max` finds",
        """
        import numpy as np
        from dezero_steps.step02 import Function, Variable

        class Relu(Function):
            def forward(self, x):
                return Variable(np.maximum(x, 0))
        """: "a box inside a box",
    },
)
def relu(answer: Any) -> None:
    cases: list[tuple[list, list]] = [
        ([-2.0, 0.5, 3.0], [0.0, 0.5, 3.0]),
        ([[4.0, -0.1], [0.0, -7.0]], [[4.0, 0.0], [0.0, 0.0]]),
    ]
    for numbers, right in cases:
        try:
            got = _apply(answer(), numbers)
        except ValueError as error:
            if "truth value" not in str(error):
                raise
            raise Wrong(
                f"{numbers} raised a ValueError. Python's `if` and `max` make one decision for "
                "the whole array, but each element needs its own."
            ) from None
        if not np.array_equal(got, right):
            cause = ""
            if np.array_equal(got, np.max(numbers)):
                cause = " `np.max` finds an array's largest number; `np.maximum` is elementwise."
            raise Wrong(f"{numbers} gave {got.tolist()}, not {right}.{cause}")


@exercise(
    "2.line",
    hints=(
        "`__init__` runs once, and `forward` runs later. Where can a value wait in between?",
        "Store both settings on `self` in `__init__`, and read them from `self` in `forward`.",
    ),
    solution="""
        from dezero_steps.step02 import Function

        class Line(Function):
            def __init__(self, slope, intercept):
                self.slope = slope
                self.intercept = intercept

            def forward(self, x):
                return self.slope * x + self.intercept
    """,
    reason="Each object keeps its own settings on self, so forward needs only the array.",
    mistakes={
        """
        from dezero_steps.step02 import Function

        class Line(Function):
            def __init__(self, slope, intercept):
                self.slope, self.intercept = slope, intercept

            def forward(self, x):
                return self.slope * (x + self.intercept)
        """: "added before",
        """
        from dezero_steps.step02 import Function

        class Line(Function):
            def __init__(self, slope, intercept):
                Line.slope, Line.intercept = slope, intercept

            def forward(self, x):
                return Line.slope * x + Line.intercept
        """: "share their settings",
        """
        from dezero_steps.step02 import Function

        class Line(Function):
            def __init__(self, slope, intercept):
                self.slope, self.intercept = slope, intercept

            def forward(self, x):
                return slope * x + intercept
        """: "only while `__init__` runs",
    },
)
def line(answer: Any) -> None:
    numbers = [10.0, -3.0]
    first = answer(2.0, 1.0)
    try:
        got = _apply(first, numbers).tolist()
    except NameError as error:
        if error.name not in ("slope", "intercept"):
            raise
        raise Wrong(
            f"`forward` cannot see `{error.name}`, a name that exists only while `__init__` runs. "
            f"Keep it as `self.{error.name}`."
        ) from None
    if got != [21, -5]:
        cause = " The intercept was added before multiplying." if got == [22, -4] else ""
        raise Wrong(f"Line(2, 1) on {numbers} gave {got}, not [21.0, -5.0].{cause}")

    got = _apply(answer(-0.5, 4.0), numbers).tolist()
    if got != [-1, 5.5]:
        raise Wrong(f"Line(-0.5, 4) on {numbers} gave {got}, not [-1.0, 5.5].")
    got = _apply(first, numbers).tolist()
    if got != [21, -5]:
        raise Wrong(
            f"After Line(-0.5, 4) was made, Line(2, 1) on {numbers} gave {got}, not [21.0, -5.0]. "
            "The two objects share their settings: store them on `self`."
        )
