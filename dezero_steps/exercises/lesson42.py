"""Exercises of lesson 42."""

from typing import Any

import numpy as np

from dezero_steps.step42 import Variable

from .registry import Wrong, exercise

_FIT = """
        import numpy as np
        from dezero_steps.step42 import Variable, functions as F

        def fit_parabola(x, t):
            inputs = np.hstack([x**2, x, np.ones_like(x)])
            W = Variable(np.zeros((3, 1)))
            for _ in range(300):
                loss = F.mean_squared_error(inputs @ W, t)
                W.cleargrad()
                loss.backward()
                W.data -= 0.3 * W.grad.data
            return tuple(W.data[:, 0])
"""

_ABSOLUTE = """
        import numpy as np
        from dezero_steps.step42 import Function

        class MeanAbsoluteError(Function):
            def forward(self, x0, x1):
                return np.abs(x0 - x1).sum() / len(x0)

            def backward(self, gy):
                x0, x1 = self.inputs
                gx0 = np.sign(x0.data - x1.data) * (gy / len(x0))
                return gx0, -gx0
"""


@exercise(
    "42.fit_parabola",
    hints=(
        "Treat x² as a second measurement of each example. The model is still a weighted sum.",
        "`np.hstack([x**2, x, np.ones_like(x)])` has shape (N, 3). Multiply it by a W of shape "
        "(3, 1), train as in the lesson, and return the three elements of `W.data`.",
    ),
    solution=_FIT,
    reason="The model need only be linear in its parameters. A column of ones does the job of b.",
    mistakes={
        _FIT.replace("W.cleargrad()", "pass"): "cleargrad",
        _FIT.replace("-= 0.3", "+= 0.3"): "uphill",
        _FIT.replace("x**2, x, np.ones_like(x)", "np.ones_like(x), x, x**2"): "reverse order",
    },
    harmless={
        "(3, 1) -> (3, 2)": "the second column repeats the first, and is not returned",
        "range(300) -> range(301)": "one more update does no harm",
        "F.mean_squared_error(inputs @ W, t) -> F.mean_squared_error(t, inputs @ W)": (
            "the difference is squared"
        ),
    },
)
def fit_parabola(answer: Any) -> None:
    rng = np.random.default_rng(0)
    x = np.linspace(-1, 1, 40).reshape(-1, 1)
    for a, b, c in ((3, -1, 0.5), (-2, 0.5, 1)):
        t = a * x**2 + b * x + c + rng.normal(0, 0.1, x.shape)
        given = f"Noisy points round the parabola with (a, b, c) = {a, b, c}"
        with np.errstate(all="ignore"):  # a descent that runs away is explained below
            result = answer(x.copy(), t.copy())
        if result is None or len(result) != 3:
            raise Wrong(f"{given} gave {result}, but we need the three numbers (a, b, c).")
        got = np.array([np.asarray(number).item() for number in result])
        right = np.polyfit(x[:, 0], t[:, 0], 2)
        if np.allclose(got, right, rtol=0, atol=0.01):
            continue
        if not np.all(np.abs(got) < 1e3):
            raise Wrong(
                f"{given} sent the parameters past 1,000. The updates go uphill: subtract the "
                "gradient, and keep the learning rate small."
            )
        cause = "Two things to look at: cleargrad before every pass, and the number of updates."
        if np.allclose(got[::-1], right, rtol=0, atol=0.01):
            cause = "Those are in reverse order: the weight of x² comes first."
        raise Wrong(f"{given} gave {got.round(2).tolist()}, not {right.round(2).tolist()}. {cause}")


@exercise(
    "42.mean_absolute_error",
    hints=(
        "Follow MeanSquaredError, but where it doubles the difference, take its sign.",
        "In backward, take the arrays from `self.inputs`. The first gradient is "
        "`np.sign(x0.data - x1.data) * (gy / len(x0))`, and the second is its negative.",
    ),
    solution=_ABSOLUTE,
    reason="Every example pulls equally hard, however far off it is, so no wild one can take over.",
    mistakes={
        _ABSOLUTE.replace(".sum() / len(x0)", ".mean()"): "number of elements",
        _ABSOLUTE.replace("(gy / len(x0))", "gy"): "backward must divide",
        _ABSOLUTE.replace("gx0, -gx0", "gx0, gx0"): "opposite",
        _ABSOLUTE.replace(
            "return np.abs(x0 - x1)", "self.d = x0 - x1; return np.abs(self.d)"
        ): "keeps the array",
    },
    harmless={
        "x0 - x1 -> x1 - x0": "only the size of the difference is used",
    },
)
def mean_absolute_error(answer: Any) -> None:
    for a, b in (
        (np.array([[1.0, 5.0, 0.0], [4.0, -2.0, 3.0]]), np.full((2, 3), 2.0)),
        (np.array([1.0, 5.0, -3.0]), np.array([2.0, 2.0, 0.5])),
    ):
        given = f"x0 = {a.tolist()} and x1 = {b.tolist()}"
        x0, x1, f = Variable(a.copy()), Variable(b.copy()), answer()
        y = f(x0, x1)
        loss = np.abs(a - b).sum() / len(a)
        if y.shape != () or not np.allclose(y.data, loss):
            cause = ""
            if np.allclose(y.data, np.abs(a - b).mean()):
                cause = " You divided by the number of elements, not by the length of axis 0."
            raise Wrong(f"{given} gave {y.data.round(3).tolist()}, not {loss:g}.{cause}")
        for name, value in vars(f).items():
            if isinstance(value, np.ndarray) and value.size > 1:
                raise Wrong(
                    f"The loss is right, but the graph keeps the array `self.{name}` alive. "
                    "Compute it again in backward, from `self.inputs`."
                )
        y.grad = Variable(np.array(6.0))
        y.backward()
        slopes = 6 * np.sign(a - b) / len(a)
        for name, x, right in (("x0", x0, slopes), ("x1", x1, -slopes)):
            if x.grad is None:
                raise Wrong(f"With {given}, {name} got no gradient.")
            got = x.grad.data
            causes = [
                (right * len(a), " Forward divides by the length, so backward must divide too."),
                (-right, " The two inputs move the difference in opposite directions."),
                (right / 6, " You did not multiply by gy."),
            ]
            if not np.allclose(got, right):
                cause = next((why for value, why in causes if np.allclose(got, value)), "")
                raise Wrong(
                    f"With {given} and gy = 6, {name} got {got.tolist()}, "
                    f"not {right.tolist()}.{cause}"
                )
