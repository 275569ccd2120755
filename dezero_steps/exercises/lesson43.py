"""Exercises of lesson 43."""

from typing import Any

import numpy as np

from dezero_steps.step43 import Variable

from .registry import Wrong, exercise


@exercise(
    "43.collapse",
    hints=(
        "Multiply out (x @ W1 + b1) @ W2 + b2. Which terms contain x, and which do not?",
        "The weights are `W1 @ W2`. The first bias passes through `W2` before `b2` is added.",
    ),
    solution="""
        def collapse(W1, b1, W2, b2):
            return W1 @ W2, b1 @ W2 + b2
    """,
    reason="However wide the middle is, the pair computes nothing that one layer cannot.",
    mistakes={
        """
        def collapse(W1, b1, W2, b2):
            return W1 @ W2, b1 + b2
        """: "passes through W2",
        """
        def collapse(W1, b1, W2, b2):
            return W2 @ W1, b1 @ W2 + b2
        """: "order",
        """
        def collapse(W1, b1, W2, b2):
            return W1 * W2, b1 @ W2 + b2
        """: "element by element",
    },
)
def collapse(answer: Any) -> None:
    W1, b1 = np.array([[1.0, 2], [3, 4]]), np.array([1.0, -1])
    W2, b2 = np.array([[0.0, 1], [2, 3]]), np.array([10.0, 20])
    result = answer(W1.copy(), b1.copy(), W2.copy(), b2.copy())
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        raise Wrong(f"Return two arrays, `W, b`. Yours returned {type(result).__name__}.")
    W, b = map(np.asarray, result)
    given = f"W1 = {W1.tolist()}, W2 = {W2.tolist()}"
    if not np.array_equal(W, W1 @ W2):
        cause = ""
        if np.array_equal(W, W2 @ W1):
            cause = " The order matters: x meets W1 first."
        elif np.array_equal(W, W1 * W2):
            cause = " `*` multiplies element by element. The matrix product is `@`."
        raise Wrong(f"{given} gave W = {W.tolist()}, not {(W1 @ W2).tolist()}.{cause}")
    if not np.array_equal(b, [8, 18]):
        cause = " The first bias passes through W2 too." if np.array_equal(b, b1 + b2) else ""
        raise Wrong(
            f"{given}, b1 = [1, -1] and b2 = [10, 20] gave b = {b.tolist()}, not [8, 18].{cause}"
        )

    W, b = answer(np.ones((2, 5)), np.ones(5), np.ones((5, 3)), np.ones(3))
    if not (np.array_equal(W, np.full((2, 3), 5)) and np.array_equal(b, [6, 6, 6])):
        raise Wrong(f"Layers of ones, 2 to 5 to 3 wide, gave W = {W} and b = {b}, not 5s and 6s.")


@exercise(
    "43.softplus",
    hints=(
        "1 is e⁰. For the derivative, divide the top and bottom of eˣ / (1 + eˣ) by eˣ.",
        "Forward is `np.logaddexp(0, x)`. Backward is `gy` times the sigmoid of `self.inputs[0]`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step43 import Function, functions as F

        class Softplus(Function):
            def forward(self, x):
                return np.logaddexp(0, x)

            def backward(self, gy):
                return gy * F.sigmoid(self.inputs[0])
    """,
    reason="The slope of softplus is the sigmoid: 0 on the flat part, and 1 on the ramp.",
    mistakes={
        """
        import numpy as np
        from dezero_steps.step43 import Function, functions as F

        class Softplus(Function):
            def forward(self, x):
                return np.log(1 + np.exp(x))

            def backward(self, gy):
                return gy * F.sigmoid(self.inputs[0])
        """: "overflows",
        """
        import numpy as np
        from dezero_steps.step43 import Function, functions as F

        class Softplus(Function):
            def forward(self, x):
                return np.logaddexp(0, x)

            def backward(self, gy):
                return F.sigmoid(self.inputs[0])
        """: "multiplied by `gy`",
        """
        import numpy as np
        from dezero_steps.step43 import Function, functions as F

        class Softplus(Function):
            def forward(self, x):
                return np.logaddexp(0, x)

            def backward(self, gy):
                return gy * F.sigmoid(self.outputs[0]())
        """: "sigmoid of the output",
    },
)
def softplus(answer: Any) -> None:
    overflow = " exp(1000) overflows, so it must never be computed."
    for value in (0.0, -2.0, 1000.0):
        x = Variable(np.array(value))
        right, slope = np.logaddexp(0, value), 1 / (1 + np.exp(-value))
        with np.errstate(all="ignore"):
            y = answer()(x)
            if not np.isclose(y.data, right):
                cause = "" if np.isfinite(y.data) else overflow
                raise Wrong(f"Softplus of {value:g} gave {float(y):.4g}, not {right:.4g}.{cause}")
            (3 * y).backward()
        if x.grad is None:
            raise Wrong("No gradient reached x: `backward` must return it.")
        got = float(x.grad)
        if not np.isclose(got, 3 * slope):
            cause = "" if np.isfinite(got) else overflow
            if np.isclose(got, slope):
                cause = " The slope must be multiplied by `gy`."
            elif np.isclose(got, 3 / (1 + np.exp(-right))):
                cause = " That uses the sigmoid of the output, where it needs that of the input."
            raise Wrong(
                f"The gradient of 3 softplus(x) at {value:g} was {got:.4g}, "
                f"not {3 * slope:.4g}.{cause}"
            )
