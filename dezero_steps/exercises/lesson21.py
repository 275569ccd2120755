"""Exercises of lesson 21."""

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
    },
)
def multiply(answer: Any) -> None:
    got = answer(_Willing(), _Willing())
    if got != "a.__mul__":
        raise Wrong(
            f"With two willing operands the result was {got!r}, not that of a.__mul__(b): "
            "the left operand is asked first."
        )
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
    except TypeError:
        return
    raise Wrong(f"Both declined, and the result was {got!r}. That should raise TypeError.")


@exercise(
    "21.polynomial",
    hints=(
        "Loop over the coefficients with a running total. Leave the numbers as they are: the "
        "operators wrap them for you.",
        "Start with `total = 0.0` and `power = 1.0`. For each c, add `c * power` to the total, "
        "and then multiply `power` by x.",
    ),
    solution="""
        def polynomial(coefficients, x):
            total, power = 0.0, 1.0
            for c in coefficients:
                total = total + c * power
                power = power * x
            return total
    """,
    reason="The total starts as a number and turns into a variable as soon as it meets x. Each "
    "number takes x's dtype when it is wrapped.",
    mistakes={
        """
        def polynomial(coefficients, x):
            return sum(c * x.data**n for n, c in enumerate(coefficients))
        """: "not a Variable",
        """
        def polynomial(coefficients, x):
            total = 0.0
            for c in coefficients:
                total = total * x + c
            return total
        """: "highest power",
        """
        import numpy as np
        def polynomial(coefficients, x):
            total = np.array(0.0)
            for c in reversed(coefficients):
                total = total * x + c
            return total
        """: "gave float64",
    },
)
def polynomial(answer: Any) -> None:
    for coefficients, value, slope in (
        ([1.0, 2.0, 3.0], 17, 14),
        ([4.0, 0.5, 0.0, -1.0], -3, -11.5),
    ):
        given = f"Coefficients {coefficients} at x = 2"
        x = Variable(np.array(2.0))
        y = answer(list(coefficients), x)
        if not isinstance(y, Variable):
            raise Wrong(
                f"{given} gave a {type(y).__name__}, not a Variable. "
                "Compute with x itself: arithmetic on `x.data` builds no graph."
            )
        if not np.allclose(y.data, value):
            backwards = np.allclose(y.data, np.polyval(coefficients, 2))
            cause = ": the first coefficient went to the highest power" if backwards else ""
            raise Wrong(f"{given} gave {y.data}, not {value}{cause}.")
        y.backward()
        if x.grad is None or not np.allclose(x.grad, slope):
            raise Wrong(
                f"{given} gave the gradient {x.grad}, not {slope}: "
                "part of the work was done on `x.data`, outside the graph."
            )
    dtype = answer([1.0, 2.0, 3.0], Variable(np.array(2.0, dtype=np.float32))).dtype
    if dtype != np.float32:
        raise Wrong(
            f"A float32 x gave {dtype}, not float32. A number that you wrap in an array "
            "yourself is float64, so leave the wrapping to the operators."
        )
