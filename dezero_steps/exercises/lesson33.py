"""Exercises of lesson 33."""

from math import isclose
from typing import Any

import numpy as np

from .registry import Wrong, exercise

_HALLEY = """
        import numpy as np
        from dezero_steps.step33 import Variable

        def measure(f, at):
            x = Variable(np.array(at))
            y = f(x)
            y.backward(create_graph=True)
            gx = x.grad
            x.cleargrad()
            gx.backward()
            return float(y), float(gx), float(x.grad)

        def halley(f, start, steps):
            at = start
            for _ in range(steps):
                value, first, second = measure(f, at)
                at = at - 2 * value * first / (2 * first**2 - value * second)
            return at
"""

_NEWTON = """
        import numpy as np
        from dezero_steps.step33 import Variable

        def newton_step(f, a, b):
            x0, x1 = Variable(np.array(a)), Variable(np.array(b))
            f(x0, x1).backward(create_graph=True)
            slopes = x0.grad, x1.grad
            H = []
            for slope in slopes:
                x0.cleargrad()
                x1.cleargrad()
                slope.backward()
                H.append([float(x0.grad), float(x1.grad)])
            step = np.linalg.solve(H, [float(slope) for slope in slopes])
            return a - step[0], b - step[1]
"""


@exercise(
    "33.halley",
    hints=(
        "Each step needs three numbers at the current position: the value and two derivatives.",
        "In the loop, make a new variable, run the two passes with a `cleargrad` between them, "
        "and apply the formula to plain floats.",
    ),
    solution=_HALLEY,
    reason="Near a simple root, each of these steps about triples the number of correct digits.",
    mistakes={
        _HALLEY.replace("x.cleargrad()", "pass"): "f' + f''",
        _HALLEY.replace(" - value * second", ""): "f'' played no part",
        _HALLEY.replace("= measure(f, at)", "= measure(f, start)"): "afresh",
    },
)
def halley(answer: Any) -> None:
    got = answer(lambda x: x**3 - 2, 1.0, 1)
    if got is None:
        raise Wrong("For x³ - 2 from 1, the result was None: return the last position.")
    if not isclose(got, 1.25):
        causes = {11 / 9: " It used f' + f'' for f'': clear between the passes."}
        causes[4 / 3] = " That is x - f / f', so f'' played no part."
        cause = next((why for value, why in causes.items() if isclose(got, value)), "")
        raise Wrong(f"For x³ - 2, one step from 1 gave {float(got):g}, not 1.25.{cause}")
    for steps, right in [(2, 635 / 504), (4, 2 ** (1 / 3))]:
        got = answer(lambda x: x**3 - 2, 1.0, steps)
        if not isclose(got, right):
            stale = isclose(got, 1 + steps / 4)
            cause = " Each step must find all three numbers afresh." if stale else ""
            raise Wrong(
                f"For x³ - 2, {steps} steps from 1 gave {float(got):.9f}, not {right:.9f}.{cause}"
            )


@exercise(
    "33.newton_step",
    hints=(
        "It takes three passes: a recorded one for the two slopes, and then one from each slope.",
        "Keep both slopes. For each, clear both inputs, call `backward` on it, and read the two "
        "gradients as floats: that is a row of `H`.",
    ),
    solution=_NEWTON,
    reason="H knows which way the valley runs, so the step can follow it, with no learning rate.",
    mistakes={
        _NEWTON.replace("x1.cleargrad()", "pass"): "clear both inputs",
        _NEWTON.replace("solve(H, ", "solve(H * np.eye(2), "): "only the diagonal",
        _NEWTON.replace("a - step[0], b - step[1]", "a + step[0], b + step[1]"): "Subtract",
    },
)
def newton_step(answer: Any) -> None:
    cases: list[tuple[str, Any, Any, Any, Any]] = [
        ("a⁴ + ab + b²", lambda a, b: a**4 + a * b + b**2, (1.0, 1.0), [5, 3], [[12, 1], [1, 2]]),
        (
            "Rosenbrock's function",
            lambda a, b: 100 * (b - a**2) ** 2 + (1 - a) ** 2,
            (2.0, 3.0),
            [802, -200],
            [[3602, -800], [-800, 200]],
        ),
    ]
    for label, f, point, g, H in cases:
        result = answer(f, *point)
        if np.shape(result) != (2,):
            raise Wrong(f"For {label} at {point}, the result was {result}, not a pair of floats.")
        got, step = np.array([float(number) for number in result]), np.linalg.solve(H, g)
        if np.allclose(got, point - step):
            continue
        cause = f"There g is {g} and H is {H}."
        piled = np.cumsum([g, *H], axis=0)[
            1:
        ]  # the rows that an input gives if it is never cleared
        stale = [np.where(which, piled, H) for which in ([1, 0], [0, 1], [1, 1])]
        if any(np.allclose(rows @ (point - got), g) for rows in stale):
            cause = "Earlier gradients were added into H: clear both inputs before each pass."
        elif np.allclose(got, point + step):
            cause = "Subtract the step from the point."
        elif np.allclose(got, point - g / np.diag(H)):
            cause = "That uses only the diagonal of H, but each slope depends on both inputs."
        raise Wrong(
            f"For {label}, {point} led to {got.round(4).tolist()}, "
            f"not {(point - step).round(4).tolist()}. {cause}"
        )
