"""Exercises of lesson 10."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dezero_steps import step10

from .registry import Wrong, exercise

_SQUASH = """
    import numpy as np
    from dezero_steps.step10 import Function

    class Squash(Function):
        def forward(self, x):
            return x / np.sqrt(1 + x**2)

        def backward(self, gy):
            x = self.input.data
            return {}
"""


@exercise(
    "10.squash",
    hints=(
        "Write it as x times (1 + x²) to the power -1/2, and use the product rule.",
        "The two terms of the product rule add up to (1 + x²) to the power -3/2. Remember `gy`.",
    ),
    solution=_SQUASH.format("gy * (1 + x**2) ** -1.5"),
    reason="The slope is 1/√(1 + x²) − x²/√(1 + x²)³, which simplifies to 1/√(1 + x²)³.",
    mistakes={
        _SQUASH.format("(1 + x**2) ** -1.5"): "not multiplied by `gy`",
        _SQUASH.format("gy / np.sqrt(1 + x**2)"): "treated as a constant",
        _SQUASH.format("gy * ((1 + x**2) ** -0.5 - x / 2 * (1 + x**2) ** -1.5)"): "inner slope",
    },
)
def squash(answer: Any) -> None:
    f = answer()
    if not isinstance(f, step10.Function):
        raise Wrong("Squash must be a subclass of step10.Function.")
    y = f(step10.Variable(np.array(0.75))).data
    if y is None or not np.allclose(y, 0.6):
        raise Wrong(f"At x = 0.75, forward gave {y}, not 0.6.")
    gx = f.backward(np.array(10.0))
    if gx is None:
        raise Wrong("backward returned None. It must return the gradient of the input.")
    if not np.allclose(gx, 5.12):
        causes = {
            0.512: ": the slope was not multiplied by `gy`",
            8.0: ": the square root was treated as a constant, but it depends on x too",
            6.08: ": the inner slope of 1 + x², which is 2x, is missing",
        }
        cause = next((why for value, why in causes.items() if np.allclose(gx, value)), "")
        raise Wrong(f"At x = 0.75 with gy = 10, backward gave {gx:.4g}, not 5.12{cause}.")

    points = np.array([-2.4, -0.3, 1.7])
    if not np.allclose(answer()(step10.Variable(points)).data, points / np.hypot(1, points)):
        raise Wrong("forward is right at 0.75, but not at all of -2.4, -0.3 and 1.7.")
    if not step10.gradient_check(answer(), step10.Variable(points)):
        raise Wrong("backward is right at 0.75, but gradient_check fails at [-2.4, -0.3, 1.7].")


class _Candidate(step10.Function):
    """A function put together from a forward rule and a backward rule."""

    def __init__(self, value: Callable[..., Any], gradient: Callable[..., Any]) -> None:
        self.value, self.gradient = value, gradient

    def forward(self, x: Any) -> Any:
        return self.value(x)

    def backward(self, gy: Any) -> Any:
        assert self.input is not None
        return self.gradient(self.input.data, gy)


_IS_ABS = """
    import numpy as np
    from dezero_steps.step10 import Variable, gradient_check

    def is_abs(f):
        x = Variable(np.array({}))
        return {}
"""
_BOTH = "np.allclose(f(x).data, np.abs(x.data)) and gradient_check(f, x)"


@exercise(
    "10.is_abs",
    hints=(
        "Two things can be wrong, the values and the gradient. Think about where to look, too.",
        "Take points such as [-1.3, 0.4, 2.1]. Compare `f(x).data` with `np.abs(x.data)`, "
        "and require `gradient_check(f, x)` as well.",
    ),
    solution=_IS_ABS.format("[-1.3, 0.4, 2.1]", _BOTH),
    reason="Known values test forward, and the gradient check then ties backward to forward.",
    mistakes={
        _IS_ABS.format("[-1.3, 0.4, 2.1]", "gradient_check(f, x)"): "test the values too",
        _IS_ABS.format("[0.4, 2.1]", _BOTH): "try negative points",
        _IS_ABS.format("[-1.0, 1.0]", _BOTH): "less special points",
        _IS_ABS.format("[-1.3, 0.0, 2.1]", _BOTH): "the corner",
    },
    harmless={
        "[-1.3, 0.4, 2.1] -> [-1.3, 1.4, 2.1]": "any ordinary points will do",
        "[-1.3, 0.4, 2.1] -> [-1.3, 0.4, 3.1]": "any ordinary points will do",
    },
)
def is_abs(answer: Any) -> None:
    at_corner = []

    def sound(x: Any, gy: Any) -> Any:
        at_corner.append(np.any(x == 0))
        return np.where(x < 0, -gy, gy)

    verdict = answer(_Candidate(np.abs, sound))
    if not isinstance(verdict, (bool, np.bool_)):
        raise Wrong(f"is_abs returned {verdict!r}, not True or False.")
    if not verdict:
        cause = (
            " You checked its gradient at 0: at the corner there is no single slope to agree on."
        )
        raise Wrong(f"A sound version was rejected.{cause if any(at_corner) else ''}")
    faulty = {
        "whose slope is always 1: try negative points": _Candidate(np.abs, lambda x, gy: gy),
        "whose slope is always -1: try positive points": _Candidate(np.abs, lambda x, gy: -gy),
        "whose slope is x, which is right only at -1 and 1: choose less special points": (
            _Candidate(np.abs, lambda x, gy: gy * x)
        ),
        "that ignores `gy`: a pass that starts from ones cannot see that": (
            _Candidate(np.abs, lambda x, gy: np.sign(x))
        ),
        "that computes x², with the slope to match: test the values too": (
            _Candidate(np.square, lambda x, gy: gy * 2 * x)
        ),
    }
    for fault, candidate in faulty.items():
        if answer(candidate):
            raise Wrong(f"It accepted a version {fault}.")
