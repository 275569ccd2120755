"""Exercises of lesson 5."""

from typing import Any

import numpy as np

from .registry import Wrong, exercise

_SQUARE = (lambda v: v**2, lambda v: 2 * v)
_CUBE = (lambda v: v**3, lambda v: 3 * v**2)
_TIMES_FIVE = (lambda v: 5 * v, lambda v: 5.0)

# From 3, the values are 3, 9, 45 and 2025, and the local derivatives are 6, 5 and 90.
_CHAINS: list[tuple[str, list, float]] = [
    ("Square, times 5, square", [_SQUARE, _TIMES_FIVE, _SQUARE], 3.0),
    ("Cube, then square", [_CUBE, _SQUARE], -2.0),
    ("One cube", [_CUBE], 0.5),
]


def _compare(answer: Any, rights: list[list[float]], causes: dict[tuple, str]) -> None:
    """Run an answer on each chain. `causes` explains known wrong results for the first."""
    for (name, links, x), right in zip(_CHAINS, rights):
        got = answer(list(links), x)
        if not isinstance(got, (list, tuple, np.ndarray)):
            raise Wrong(f"{name}, from {x:g}, gave {got}, but {len(right)} numbers are needed.")
        values = tuple(round(float(value), 6) for value in got)
        if list(values) != right:
            shown, wanted = (", ".join(f"{v:g}" for v in row) for row in (values, right))
            cause = causes.get(values, "")
            raise Wrong(f"{name}, from {x:g}, gave ({shown}), not ({wanted}). {cause}".strip())


@exercise(
    "5.sweep_forward",
    hints=(
        "The derivative starts at 1. At each link, both numbers change: which must change first?",
        "In `for f, slope in links`, multiply the derivative by `slope(value)`, "
        "and only then replace `value` with `f(value)`.",
    ),
    solution="""
        def sweep_forward(links, x):
            value, derivative = x, 1.0
            for f, slope in links:
                derivative = derivative * slope(value)
                value = f(value)
            return value, derivative
    """,
    reason="Each slope is taken while its input is still at hand, so nothing has to be kept.",
    mistakes={
        """
        def sweep_forward(links, x):
            derivative = 1.0
            for f, slope in links:
                x = f(x)
                derivative *= slope(x)
            return x, derivative
        """: "at its link's output",
        """
        def sweep_forward(links, x):
            value, derivative = x, 1.0
            for f, slope in links:
                derivative *= slope(x)
                value = f(value)
            return value, derivative
        """: "taken at x",
        """
        def sweep_forward(links, x):
            derivative = 0.0
            for f, slope in links:
                derivative += slope(x)
                x = f(x)
            return x, derivative
        """: "were added",
    },
)
def sweep_forward(answer: Any) -> None:
    causes: dict[tuple, str] = {
        (2025, 364500): "Each slope was taken at its link's output. Take it before moving on.",
        (2025, 180): "Every slope was taken at x, but each link has its own input.",
        (2025, 101): "The local derivatives 6, 5 and 90 were added. Along a chain they multiply.",
        (2025, 0): "A product that starts at 0 stays there. The sweep starts at dx/dx = 1.",
        (2700, 2025): "The value comes first, and the derivative second.",
    }
    _compare(answer, [[2025, 2700], [64, -192], [0.125, 0.75]], causes)


@exercise(
    "5.sweep_back",
    hints=(
        "First go forwards, and keep what each link received. Then go backwards, starting from 1.",
        "Walk `reversed(links)` and `reversed(inputs)` together with `zip`. Multiply the latest "
        "derivative by `slope(value)`, and put the product at the front of the list.",
    ),
    solution="""
        def sweep_back(links, x):
            inputs = []
            for f, _ in links:
                inputs.append(x)
                x = f(x)

            derivatives = [1.0]
            for (_, slope), value in zip(reversed(links), reversed(inputs)):
                derivatives.insert(0, derivatives[0] * slope(value))
            return derivatives
    """,
    reason="The first loop keeps each input, and the second uses them up in the opposite order.",
    mistakes={
        """
        def sweep_back(links, x):
            derivatives = [1.0]
            for f, slope in links:
                derivatives.append(derivatives[-1] * slope(x))
                x = f(x)
            return derivatives
        """: "forward mode's",
        """
        def sweep_back(links, x):
            derivatives = [1.0]
            for _, slope in reversed(links):
                derivatives.insert(0, derivatives[0] * slope(x))
            return derivatives
        """: "taken at x",
        """
        def sweep_back(links, x):
            slopes = []
            for f, slope in links:
                slopes.append(slope(x))
                x = f(x)
            derivatives = [1.0]
            for slope in reversed(slopes):
                derivatives.append(derivatives[-1] * slope)
            return derivatives
        """: "the input's comes first",
    },
)
def sweep_back(answer: Any) -> None:
    forward = "Those are forward mode's products, of each variable with respect to x. Start from y."
    causes: dict[tuple, str] = {
        (1, 6, 30, 2700): forward,
        (2700, 30, 6, 1): forward,
        (180, 30, 6, 1): "Every slope was taken at x. Keep each link's input on the way forwards.",
        (364500, 20250, 4050, 1): "Each slope was taken at its link's output, not at its input.",
        (1, 90, 450, 2700): "The numbers are right, but in the list the input's comes first.",
        (6, 5, 90, 1): "Those are the local derivatives. Multiply each by the result after it.",
        (2700, 450, 90): "The list should end with dy/dy, which is 1.",
    }
    _compare(answer, [[2700, 450, 90, 1], [-192, -16, 1], [0.75, 1]], causes)
