"""Exercises of lesson 20."""

import re
from typing import Any

import numpy as np

from dezero_steps.step20 import Variable

from .comparing import expect
from .registry import Wrong, exercise

# How Python and step 20 refuse a missing operator, and a number or an array as an operand.
_NOT_TWO_VARIABLES = (
    r"unsupported operand.*'Variable'|'(int|float|numpy\.\w+)' .* attribute '(data|generation)'"
)


@exercise(
    "20.polynomial",
    hints=(
        "c0 + c1·x + c2·x² is c0 + x·(c1 + x·c2). Work from the inside out, starting with a "
        "coefficient and not with the number 0.",
        "Start with `y = coefficients[-1]`. For each remaining coefficient `c`, last first, "
        "set `y = y * x + c`.",
    ),
    solution="""
        def polynomial(coefficients, x):
            y = coefficients[-1]
            for c in reversed(coefficients[:-1]):
                y = y * x + c
            return y
    """,
    reason="Nothing in it mentions gradients, and it would run on plain floats too. The operators "
    "record the graph.",
    mistakes={
        """
        def polynomial(coefficients, x):
            y = coefficients[0]
            for c in coefficients[1:]:
                y = y * x + c
            return y
        """: "the constant term comes first",
        """
        def polynomial(coefficients, x):
            y = 0
            for c in reversed(coefficients):
                y = y * x + c
            return y
        """: "two Variables",
        """
        import numpy as np
        from dezero_steps.step20 import Variable

        def polynomial(coefficients, x):
            return Variable(np.array(sum(c.data * x.data**n for n, c in enumerate(coefficients))))
        """: "not recorded",
    },
)
def polynomial(answer: Any) -> None:
    for values, right, slope in (([1, 2, 3], 17, 14), ([4, 0, 1, 2], 24, 28), ([5], 5, 0)):
        coefficients = [Variable(np.array(float(value))) for value in values]
        x = Variable(np.array(2.0))
        given = f"With coefficients {values} at x = 2"
        try:
            y = answer(list(coefficients), x)
        except (TypeError, AttributeError) as error:
            if not re.search(_NOT_TWO_VARIABLES, str(error)):
                raise
            raise Wrong(
                f"{given}: {error}. So far there are only + and *, and they need two Variables: "
                "a plain 0 or 1 will not do, and `sum` starts from 0."
            ) from None
        if not isinstance(y, Variable):
            raise Wrong(f"{given}, the result was {y!r}, not a Variable.")
        if y.data != right:
            flipped = y.data == np.polyval(values, 2)
            cause = ": the constant term comes first in the list" if flipped else ""
            raise Wrong(f"{given}, the value was {y.data}, not {right}{cause}.")
        y.backward()
        grads = [0.0 if v.grad is None else float(v.grad) for v in (x, *coefficients)]
        right_grads = [float(slope), *(2.0**n for n in range(len(values)))]
        if grads != right_grads:
            raise Wrong(
                f"{given}, the gradients of x and the coefficients were {grads}, not "
                f"{right_grads}. Arithmetic on `.data` is not recorded in the graph."
            )

    x, *coefficients = (Variable(np.array(row)) for row in ([0.5, -2], [1.0, 3], [4.0, 0.25]))
    expect("Coefficients [1, 3] and [4, 0.25] at [0.5, -2]", answer(coefficients, x), [3, 2.5])


@exercise(
    "20.dual",
    hints=(
        "Each method returns a new Dual. The values are simply added or multiplied. For the slope "
        "of a product, think of the two strips of the rectangle.",
        "The sum has slope `self.slope + other.slope`. The product has slope "
        "`self.slope * other.value + self.value * other.slope`.",
    ),
    solution="""
        class Dual:
            def __init__(self, value, slope):
                self.value = value
                self.slope = slope

            def __add__(self, other):
                return Dual(self.value + other.value, self.slope + other.slope)

            def __mul__(self, other):
                slope = self.slope * other.value + self.value * other.slope
                return Dual(self.value * other.value, slope)
    """,
    reason="The slope travels forward with the value, so no graph is needed. The price is one run "
    "for each input, where backward finds all the gradients in one.",
    mistakes={
        """
        class Dual:
            def __init__(self, value, slope):
                self.value, self.slope = value, slope

            def __add__(self, other):
                return Dual(self.value + other.value, self.slope + other.slope)

            def __mul__(self, other):
                return Dual(self.value * other.value, self.slope * other.slope)
        """: "not the product of the slopes",
        """
        class Dual:
            def __init__(self, value, slope):
                self.value, self.slope = value, slope

            def __add__(self, other):
                return Dual(self.value + other.value, self.slope + other.slope)

            def __mul__(self, other):
                slope = self.slope * self.value + other.slope * other.value
                return Dual(self.value * other.value, slope)
        """: "the other factor's value",
        """
        class Dual:
            def __init__(self, value, slope):
                self.value, self.slope = value, slope

            def __add__(self, other):
                self.value += other.value
                self.slope += other.slope
                return self
        """: "changed an operand",
    },
)
def dual(answer: Any) -> None:
    causes = {
        35: " The slope of a product is not the product of the slopes.",
        29: " Each slope is multiplied by the other factor's value.",
    }
    for symbol, method, right in (("+", "__add__", (5, 12)), ("*", "__mul__", (6, 31))):
        a, b = answer(3, 5), answer(2, 7)
        given = f"Dual(3, 5) {symbol} Dual(2, 7)"
        if not hasattr(a, method):
            raise Wrong(f"{given} needs a method called `{method}`.")
        y = getattr(a, method)(b)
        if not isinstance(y, answer):
            raise Wrong(
                f"{given} gave {y!r}, not a Dual, so it cannot be used in a longer formula."
            )
        if (a.value, a.slope, b.value, b.slope) != (3, 5, 2, 7):
            raise Wrong(f"{given} changed an operand, which may be used again. Return a new Dual.")
        if (y.value, y.slope) != right:
            cause = causes.get(y.slope, "") if symbol == "*" else ""
            raise Wrong(f"{given} gave Dual({y.value}, {y.slope}), not Dual{right}.{cause}")
