"""Exercises of lesson 28."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from .registry import Wrong, exercise


def _rationed(f: Callable[..., Any], given: str, advice: str) -> Callable[..., Any]:
    """Wrap `f` so that a loop which would never end is stopped, with an explanation."""
    calls = count(1)

    def wrapped(*xs: Any) -> Any:
        if any(abs(float(x)) > 1e6 for x in xs):
            raise Wrong(f"{given}, the point ran away uphill, past a million.")
        if next(calls) > 1000:
            raise Wrong(f"{given}, the loop was still going after 1,000 calls of f. {advice}")
        return f(*xs)

    return wrapped


_MINIMISE = """
    import numpy as np
    from dezero_steps.step28 import Variable

    def minimise(f, point, lr, tolerance):
        xs = [Variable(np.array(value)) for value in point]
        while True:
            for x in xs:
                x.cleargrad()
            f(*xs).backward()
            if all(abs(x.grad) < tolerance for x in xs):
                return [float(x) for x in xs]
            for x in xs:
                x.data -= lr * x.grad
"""


@exercise(
    "28.minimise",
    hints=(
        "Make a list of variables, and call `f(*xs)`. Test the slopes between backward and update.",
        "In a `while True`: clear every gradient, call backward, return the floats if "
        "`all(abs(x.grad) < tolerance for x in xs)`, and otherwise update every `x.data`.",
    ),
    solution=_MINIMISE,
    reason="At a lowest point every slope is 0, so small slopes are a sign of being near one.",
    mistakes={
        _MINIMISE.replace("x.cleargrad()", "pass"): "cleared",
        _MINIMISE.replace("-=", "+="): "uphill",
        _MINIMISE.replace("all(", "any("): "Every slope",
        _MINIMISE.replace("abs(x.grad)", "x.grad"): "negative slope",
    },
)
def minimise(answer: Any) -> None:
    def bowl(x: Any, y: Any) -> Any:
        return (x - 1) ** 2 + 3 * (y - 2) ** 2

    given = "On (x - 1)² + 3(y - 2)² from [0, 0]"
    advice = "Are the gradients cleared before each backward pass?"
    got = answer(_rationed(bowl, given, advice), [0.0, 0.0], 0.1, 1e-6)
    if not isinstance(got, list | tuple) or len(got) != 2:
        raise Wrong(f"{given}, the result was {got}, not a list of two floats.")
    x, y = map(float, got)
    slopes = np.array([2 * (x - 1), 6 * (y - 2)])
    if not all(abs(slopes) < 1e-6):
        cause = ""
        if x == y == 0:
            cause = "It never moved. Compare sizes: a negative slope is below any tolerance."
        elif any(abs(slopes) < 1e-6):
            cause = "Every slope must be small, not just one."
        raise Wrong(
            f"{given} with tolerance 1e-6, it stopped at [{x:.6g}, {y:.6g}], where the slopes "
            f"are {slopes[0]:.2g} and {slopes[1]:.2g}. {cause}".strip()
        )

    for tolerance in (1.5, 2.0):
        given = f"On x² from [8] with lr 0.25 and tolerance {tolerance:g}"
        got = answer(_rationed(lambda x: x**2, given, advice), [8.0], 0.25, tolerance)
        if (point := [float(x) for x in got]) != [0.5]:
            cause = " Test the slopes before you move." if point == [0.25] else ""
            raise Wrong(
                f"{given}, the result was {got}, not [0.5]. The path is 8, 4, 2, 1, 0.5, and the "
                f"slope first falls below {tolerance:g} at 0.5.{cause}"
            )


_CAREFUL = """
    import numpy as np
    from dezero_steps.step28 import Variable

    def careful_step(f, x, lr):
        start = Variable(np.array(x))
        height = f(start)
        height.backward()
        while True:
            trial = float(x - lr * start.grad)
            if f(Variable(np.array(trial))).data < height.data:
                return trial
            lr = lr / 2
"""


@exercise(
    "28.careful_step",
    hints=(
        "One backward pass is enough. Every trial starts from the same x, with the same slope.",
        "Keep the height and slope at x. In a loop, compute `trial = x - lr * slope`, return it "
        "if f is lower there, and otherwise halve `lr`.",
    ),
    solution=_CAREFUL,
    reason="A short enough step against the slope always goes down, so the halving ends. "
    "This is called a backtracking line search.",
    mistakes={
        _CAREFUL.replace(".data < height", ".data <= height"): "just as high",
        _CAREFUL.replace("lr = lr / 2", "return float(x - lr / 2 * start.grad)"): "Keep halving",
        _CAREFUL.replace("lr = lr / 2", "pass"): "still going",
    },
)
def careful_step(answer: Any) -> None:
    for x, lr, right in ((1.0, 0.25, 0.5), (-1.0, 6.0, 0.5), (3.0, 1.0, 0.0)):
        given = f"On x² from {x:g} with lr {lr:g}"
        f = _rationed(lambda v: v**2, given, "Does `lr` shrink after a failed trial?")
        got = answer(f, x, lr)
        if got is None:
            raise Wrong(f"{given}, nothing was returned. The new point is {right:g}.")
        if not np.isclose(float(got), right):
            cause = ""
            if abs(float(got)) == abs(x):
                cause = " That is just as high as the start: f must be strictly lower."
            elif abs(float(got)) > abs(x):
                cause = " That is higher than the start. Keep halving until a trial is lower."
            raise Wrong(f"{given}, the result was {float(got):g}, not {right:g}.{cause}")
