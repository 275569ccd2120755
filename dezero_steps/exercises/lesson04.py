"""Exercises of lesson 4."""

from typing import Any

import numpy as np

from dezero_steps.step04 import Function, Variable

from .comparing import expect
from .registry import Wrong, exercise


class _Mixture(Function):
    """Each input's slope depends on its neighbours, so a nudge left behind shows in the result."""

    def forward(self, x: np.ndarray) -> np.ndarray:
        return np.sum(x) ** 2 + x[0] * x[-1]


class _Quartic(Function):
    def forward(self, x: np.ndarray) -> np.ndarray:
        return x**4


class _Cubic(Function):
    def forward(self, x: np.ndarray) -> np.ndarray:
        return x**3


def _numbers(got: Any, given: str) -> np.ndarray:
    """Require plain numbers, rounded to the digits that a numerical derivative gets right."""
    array = np.asarray(got)
    if array.dtype.kind not in "fi":
        advice = " Return its `data`." if isinstance(got, Variable) else ""
        raise Wrong(f"{given} gave {type(got).__name__}, not plain numbers.{advice}")
    return array.round(3)


@exercise(
    "4.numerical_gradient",
    hints=(
        "Loop over the positions. For each, you need two arrays that differ from x only there.",
        "Make `nudge = np.zeros(len(x.data))` and set `nudge[i] = eps`. "
        "Run f on `Variable(x.data + nudge)` and on `Variable(x.data - nudge)`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step04 import Variable

        def numerical_gradient(f, x, eps=1e-4):
            gradient = np.zeros(len(x.data))
            for i in range(len(x.data)):
                nudge = np.zeros(len(x.data))
                nudge[i] = eps
                above = f(Variable(x.data + nudge))
                below = f(Variable(x.data - nudge))
                gradient[i] = (above.data - below.data) / (2 * eps)
            return gradient
    """,
    reason="A fresh nudge moves one input and leaves x alone. The price is two runs per input.",
    mistakes={
        """
        from dezero_steps.step04 import numerical_diff

        def numerical_gradient(f, x, eps=1e-4):
            return numerical_diff(f, x, eps)
        """: "nudged at once",
        """
        import numpy as np
        from dezero_steps.step04 import Variable

        def numerical_gradient(f, x, eps=1e-4):
            return np.array([
                (f(Variable(x.data + h)).data - f(Variable(x.data - h)).data) / eps
                for h in eps * np.eye(len(x.data))
            ])
        """: "2 * eps apart",
        """
        import numpy as np
        from dezero_steps.step04 import Variable

        def numerical_gradient(f, x, eps=1e-4):
            return np.array([
                (f(Variable(x.data + h)).data - f(x).data) / eps
                for h in eps * np.eye(len(x.data))
            ])
        """: "one-sided",
        """
        import numpy as np

        def numerical_gradient(f, x, eps=1e-4):
            gradient = np.zeros(len(x.data))
            for i in range(len(x.data)):
                x.data[i] += eps
                above = f(x).data
                x.data[i] -= 2 * eps
                gradient[i] = (above - f(x).data) / (2 * eps)
            return gradient
        """: "never undone",
    },
    guard_inputs=False,
)
def numerical_gradient(answer: Any) -> None:
    # A central difference is exact on a quadratic, so a large nudge exposes any other formula.
    cases = [([1.0, 2.0, 3.0], [15.0, 12.0, 13.0]), ([0.25, -2.0], [-5.5, -3.25])]
    for numbers, right in cases:
        x = Variable(np.array(numbers))
        given = f"sum(x)² + x[0] * x[-1] at {numbers}, with eps = 0.5,"
        got = _numbers(answer(_Mixture(), x, 0.5), given).tolist()
        if not np.allclose(x.data, numbers, rtol=0, atol=1e-12):
            raise Wrong(f"x changed from {numbers} to {x.data.tolist()}: a nudge was never undone.")
        if got != right:
            cause = ""
            if got in (sum(right), [sum(right)] * len(right)):
                cause = " All the inputs were nudged at once, so their effects were added."
            elif got == [2 * slope for slope in right]:
                cause = " The two nudged points are 2 * eps apart."
            elif got == [slope + 0.5 for slope in right]:
                cause = " That is the one-sided difference. Nudge down as well as up."
            raise Wrong(f"{given} gave {got}, not {right}.{cause}")

    def cubes(v: Variable) -> Variable:
        return Variable(np.array(np.sum(v.data**3)))

    for eps, slopes in (((0.1,), [3.01, 12.01]), ((), [3, 12])):
        given = f"sum(x³) at [1, -2], with {'eps = 0.1' if eps else 'the default eps'},"
        expect(given, answer(cubes, Variable(np.array([1.0, -2.0])), *eps), slopes)


@exercise(
    "4.second_diff",
    hints=(
        "Each slope describes the middle of its interval. How far apart are those two middles?",
        "The slopes are (above - here) / eps and (here - below) / eps. "
        "Subtract the second from the first, and divide by eps again.",
    ),
    solution="""
        from dezero_steps.step04 import Variable

        def second_diff(f, x, eps=1e-4):
            below = f(Variable(x.data - eps)).data
            here = f(x).data
            above = f(Variable(x.data + eps)).data
            return (above - 2 * here + below) / eps**2
    """,
    reason="The two slopes are eps apart. Dividing by eps twice magnifies rounding error twice.",
    mistakes={
        """
        from dezero_steps.step04 import Variable

        def second_diff(f, x, eps=1e-4):
            below, above = f(Variable(x.data - eps)).data, f(Variable(x.data + eps)).data
            return (above - 2 * f(x).data + below) / eps
        """: "by eps once more",
        """
        from dezero_steps.step04 import Variable

        def second_diff(f, x, eps=1e-4):
            below, above = f(Variable(x.data - eps)).data, f(Variable(x.data + eps)).data
            return (above - 2 * f(x).data + below) / (2 * eps**2)
        """: "not 2 * eps",
        """
        from dezero_steps.step04 import numerical_diff

        def second_diff(f, x, eps=1e-4):
            return numerical_diff(f, x, eps) ** 2
        """: "the slope squared",
    },
    harmless={
        "f, x, eps=0.0001 -> f, x, eps=1.0001": "the task gives eps no default",
        "above - 2 * here -> isub(above, 2 * here)": "`above` is a new array",
    },
)
def second_diff(answer: Any) -> None:
    causes = {
        0.027: " That is the change in slope. Divide it by eps once more to get a rate.",
        13.5: " The middles of the two intervals are eps apart, not 2 * eps.",
        182.25: " That is the slope squared, not the slope of the slope.",
    }
    for numbers, right in ((1.5, 27.0), ([0.5, -3.0], [3.0, 108.0])):
        given = f"x⁴ at {numbers}, with eps = 0.001,"
        got = _numbers(answer(_Quartic(), Variable(np.array(numbers)), 1e-3), given).tolist()
        if got != right:
            cause = "".join(why for wrong, why in causes.items() if got == wrong)
            raise Wrong(f"{given} gave {got}, not {right}.{cause}")
    got = _numbers(answer(_Cubic(), Variable(np.array([0.7, -0.2])), 1e-3), "x³")
    expect("x³ at [0.7, -0.2], with eps = 0.001,", got, [4.2, -1.2])
