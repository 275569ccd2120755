"""Exercises of lesson 21."""

import dis
from typing import Any

import numpy as np

from dezero_steps.step21 import Variable

from .registry import Wrong, exercise


class _Willing:
    """An operand whose methods say which of them ran."""

    def __mul__(self, other: Any) -> str:
        return "a.__mul__"

    def __rmul__(self, other: Any) -> str:
        return "b.__rmul__"


class _Unwilling:
    """An operand that always declines."""

    def __mul__(self, other: Any) -> Any:
        return NotImplemented

    __rmul__ = __mul__


def _raised_on_purpose(error: Exception) -> bool:
    """Did a `raise` statement make this error? Its words may be the same as Python's."""
    last: Any = error.__traceback__
    while last.tb_next is not None:
        last = last.tb_next
    return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


@exercise(
    "21.multiply",
    hints=(
        "A method declines by returning `NotImplemented`. It does not raise an error.",
        "Return `a.__mul__(b)` unless it `is NotImplemented`. Then try `b.__rmul__(a)` in the "
        "same way, and only after that raise TypeError.",
    ),
    solution="""
        def multiply(a, b):
            result = a.__mul__(b)
            if result is NotImplemented:
                result = b.__rmul__(a)
            if result is NotImplemented:
                raise TypeError("neither operand can multiply by the other")
            return result
    """,
    reason="The left operand always has the first say, so an array must decline before we can act.",
    mistakes={
        """
        def multiply(a, b):
            try:
                return a.__mul__(b)
            except TypeError:
                return b.__rmul__(a)
        """: "by returning that value",
        """
        def multiply(a, b):
            result = b.__rmul__(a)
            return a.__mul__(b) if result is NotImplemented else result
        """: "left operand is asked first",
        """
        def multiply(a, b):
            result = a.__mul__(b)
            return b.__mul__(a) if result is NotImplemented else result
        """: "its reflected method",
        """
        def multiply(a, b):
            result = a.__mul__(b)
            return b.__rmul__(a) if result is NotImplemented else result
        """: "Both declined",
        """
        def multiply(a, b):
            return a * b
        """: "Python's own `*`",
    },
)
def multiply(answer: Any) -> None:
    got = answer(_Willing(), _Willing())
    if got != "a.__mul__":
        cause = ": the left operand is asked first" if got == "b.__rmul__" else ""
        raise Wrong(f"Two willing operands gave {got!r}, not the result of a.__mul__(b){cause}.")
    got = answer(2.0, _Willing())
    if got is NotImplemented:
        raise Wrong(
            "With 2.0 on the left the result was NotImplemented, not that of b.__rmul__(a). "
            "A method declines by returning that value, so you must test for it."
        )
    if got != "b.__rmul__":
        raise Wrong(
            "With 2.0 on the left the result was not that of b.__rmul__(a): the right operand "
            "is asked through its reflected method, so that it knows which side it is on."
        )
    got = answer(0.0, 3.0)
    if got != 0:
        raise Wrong(f"0.0 and 3.0 gave {got!r}, not 0.0: only NotImplemented means declining.")
    try:
        got = answer(2.0, _Unwilling())
    except TypeError as error:
        if _raised_on_purpose(error):
            return
        if "unsupported operand" not in str(error):
            raise
        raise Wrong(
            "When both declined, it was Python's own `*` that raised TypeError. Play its part: "
            "call `__mul__` and `__rmul__` yourself, and `raise` if both decline."
        ) from None
    raise Wrong(f"Both declined, and the result was {got!r}. That should raise TypeError.")


_RESCALE = """
    from dezero_steps.step21 import as_variable

    def rescale(x, low, high):
        x = as_variable(x)
        width = (high - low).astype(x.dtype)
        return low.astype(x.dtype) + width * x
"""


@exercise(
    "21.rescale",
    hints=(
        "The line is low + (high - low) * x. Make sure that x is a variable, and remember that "
        "an array keeps its own dtype.",
        "Start with `x = step21.as_variable(x)`. Convert both `low` and `high - low` with "
        "`.astype(x.dtype)` before they meet x.",
    ),
    solution=_RESCALE,
    reason="The subtraction is between arrays, so NumPy does it. The product and the sum each have "
    "an array on the left, which declines, so our reflected methods record them.",
    mistakes={
        _RESCALE.replace("x = as_variable(x)", "pass"): "not a Variable",
        _RESCALE.replace("(high - low)", "high"): "high - low",
        _RESCALE.replace("as_variable(x)", "as_variable(as_variable(x).data)"): "outside the graph",
        _RESCALE.replace("low.astype(x.dtype)", "low"): "the wider one decides",
    },
)
def rescale(answer: Any) -> None:
    for dtype in (np.float64, np.float32):
        data = np.array([0.0, 0.5, 1.0], dtype=dtype)
        for x in (Variable(data.copy()), data):
            kind = "variable" if isinstance(x, Variable) else "array"
            given = f"The {data.dtype} {kind} [0, 0.5, 1] with low [1, 2, 3] and high [5, 4, 9]"
            y = answer(x, np.array([1.0, 2.0, 3.0]), np.array([5.0, 4.0, 9.0]))
            if not isinstance(y, Variable):
                raise Wrong(
                    f"{given} gave {type(y).__name__}, not a Variable. "
                    "Our operators run only when one of the operands is a variable."
                )
            if y.shape != (3,) or not np.allclose(y.data, [1, 3, 9]):
                raise Wrong(
                    f"{given} gave {y.data}, not [1, 3, 9]. "
                    "The line starts at low, and its slope is high - low."
                )
            if y.dtype != dtype:
                raise Wrong(
                    f"{given} gave {y.dtype}. Of two float arrays the wider one decides, so give "
                    "the dtype of x to every array that meets it."
                )
            if isinstance(x, Variable):
                y.backward()
                if x.grad is None or not np.allclose(x.grad, [4, 2, 6]):
                    raise Wrong(
                        f"{given} gave the gradient {x.grad}, not [4, 2, 6]: "
                        "part of the work was done on `x.data`, outside the graph."
                    )
