"""Exercises of lesson 22."""

from typing import Any

import numpy as np

from dezero_steps.step22 import Variable

from .comparing import expect
from .registry import Wrong, exercise


@exercise(
    "22.logistic",
    hints=(
        "You need a negation, `exp`, an addition and a division. Mind the brackets.",
        "The denominator is `1 + step22.exp(-x)`. Divide 1 by all of it.",
    ),
    solution="""
        from dezero_steps.step22 import exp

        def logistic(x):
            return 1 / (1 + exp(-x))
    """,
    reason="That line runs __neg__, Exp, __radd__ and __rtruediv__, and each knows its own slope.",
    mistakes={
        """
        from dezero_steps.step22 import exp
        def logistic(x):
            return 1 / 1 + exp(-x)
        """: "needs brackets",
        """
        from dezero_steps.step22 import exp
        def logistic(x):
            return 1 / (1 + exp(x))
        """: "minus sign",
        """
        import numpy as np
        def logistic(x):
            return 1 / (1 + np.exp(-x))
        """: "NumPy's functions",
    },
)
def logistic(answer: Any) -> None:
    for at in (2.0, -0.5):
        x = Variable(np.array(at))
        try:
            y = answer(x)
        except TypeError as error:
            if "does not support ufuncs" not in str(error):
                raise
            raise Wrong("NumPy's functions refuse a variable. Use `step22.exp`.") from None
        if not isinstance(y, Variable):
            raise Wrong(
                f"x = {at:g} gave a {type(y).__name__}, not a Variable: no graph was built."
            )
        right = 1 / (1 + np.exp(-at))
        if not np.allclose(y.data, right):
            cause = ""
            if np.allclose(y.data, 1 / right):
                cause = ": `/` is done before `+`, so the denominator needs brackets"
            elif np.allclose(y.data, 1 - right):
                cause = ": the exponent has lost its minus sign"
            raise Wrong(f"x = {at:g} gave {y.data.round(4)}, not {right:.4f}{cause}.")
        y.backward()
        slope = right * (1 - right)
        if x.grad is None or not np.allclose(x.grad, slope):
            raise Wrong(
                f"At x = {at:g} the value is right, but x.grad is {x.grad}, not {slope:.4f}: "
                "part of the work was done outside the graph."
            )

    vector = np.array([-1.0, 3.0])
    expect("x = [-1, 3]", answer(Variable(vector)), 1 / (1 + np.exp(-vector)))


@exercise(
    "22.mod",
    hints=(
        "A small nudge leaves q as it is. So treat q as a constant in x0 - q * x1.",
        "The slopes are 1 and -q. Take the two arrays from `self.inputs` to find q with `//`, "
        "and multiply each slope by gy.",
    ),
    solution="""
        from dezero_steps.step22 import Function

        class Mod(Function):
            def forward(self, x0, x1):
                return x0 % x1

            def backward(self, gy):
                x0, x1 = self.inputs
                return gy, -gy * (x0.data // x1.data)
    """,
    reason="Between its jumps, a remainder is a subtraction in which x1 is taken away q times.",
    mistakes={
        f"""
        from dezero_steps.step22 import Function
        class Mod(Function):
            def forward(self, x0, x1):
                return x0 % x1
            def backward(self, gy):
                x0, x1 = (x.data for x in self.inputs)
                return {gradients}
        """: words
        for gradients, words in {
            "gy, gy * (x0 // x1)": "is subtracted",
            "gy, -gy * x0 / x1": "rounded down",
            "gy, -(x0 // x1)": "multiplied by gy",
            "gy, -gy": "q times",
        }.items()
    },
)
def mod(answer: Any) -> None:
    a, b, gy = np.array([7.0, -7.0]), np.array([2.0, 3.0]), np.array([10.0, 10.0])
    x0, x1 = Variable(a.copy()), Variable(b.copy())
    function = answer()
    if not callable(function):
        raise Wrong("Pass the class itself, a subclass of Function.")
    y = function(x0, x1)
    if y.data is None or not np.allclose(y.data, a % b):
        raise Wrong(f"{a} % {b} gave {y.data}, not {a % b}.")
    y.grad = gy.copy()
    y.backward()

    given = f"For {a} % {b} with gy = {gy}"
    if x0.grad is None or not np.allclose(x0.grad, gy):
        raise Wrong(f"{given}, x0 got {x0.grad}, not {gy}: its slope is 1, so gy passes through.")
    q = a // b
    if x1.grad is None or not np.allclose(x1.grad, -gy * q):
        causes = (
            (gy * q, ": q * x1 is subtracted, so the slope is -q"),
            (-gy * a / b, ": q is the quotient rounded down, `//` and not `/`"),
            (-q, ": the slope must be multiplied by gy"),
            (-gy, ": x1 is taken away q times, not once"),
        )
        got = 0 if x1.grad is None else x1.grad
        cause = next((why for wrong, why in causes if np.allclose(got, wrong)), "")
        raise Wrong(f"{given}, x1 got {x1.grad}, not {-gy * q}{cause}.")
