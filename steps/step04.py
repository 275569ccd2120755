"""A deep learning framework, built from NumPy."""

from collections.abc import Callable

import numpy as np

Array = np.ndarray


class Variable:
    """A box for an array."""

    def __init__(self, data: Array) -> None:
        self.data = data


class Function:
    """A computation on variables. A subclass supplies `forward`, which works on bare arrays."""

    def __call__(self, input: Variable) -> Variable:
        x = input.data
        y = self.forward(x)
        output = Variable(y)

        return output

    def forward(self, x: Array) -> Array:
        """Compute the output from the input."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward")


class Square(Function):
    def forward(self, x: Array) -> Array:
        return x**2


class Exp(Function):
    def forward(self, x: Array) -> Array:
        return np.exp(x)


def numerical_diff(f: Callable[[Variable], Variable], x: Variable, eps: float = 1e-4) -> Array:
    """Estimate the slope of an elementwise function at x, from its values just either side."""
    data = np.asarray(x.data, dtype=np.float64)  # float32 has too few digits for so small a nudge
    y0 = f(Variable(data - eps))
    y1 = f(Variable(data + eps))
    return (y1.data - y0.data) / (2 * eps)
