"""A deep learning framework, built from NumPy."""

from collections.abc import Callable

import numpy as np

Array = np.ndarray


class Variable:
    """A box for an array and its gradient."""

    def __init__(self, data: Array) -> None:
        self.data = data
        self.grad: Array | None = None


class Function:
    """A computation on variables. A subclass supplies `forward` and its derivative, `backward`.

    An object remembers only its latest input, so each use of a function needs its own object.
    """

    def __call__(self, input: Variable) -> Variable:
        x = input.data
        y = self.forward(x)
        output = Variable(y)

        self.input = input
        return output

    def forward(self, x: Array) -> Array:
        """Compute the output from the input."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward")

    def backward(self, gy: Array) -> Array:
        """Turn the gradient of the output into the gradient of the input."""
        raise NotImplementedError(f"{type(self).__name__} does not define backward")


class Square(Function):
    def forward(self, x: Array) -> Array:
        return x**2

    def backward(self, gy: Array) -> Array:
        x = self.input.data
        return gy * 2 * x


class Exp(Function):
    def forward(self, x: Array) -> Array:
        return np.exp(x)

    def backward(self, gy: Array) -> Array:
        x = self.input.data
        return gy * np.exp(x)


def numerical_diff(f: Callable[[Variable], Variable], x: Variable, eps: float = 1e-4) -> Array:
    """Estimate the slope of an elementwise function at x, from its values just either side."""
    data = np.asarray(x.data, dtype=np.float64)  # float32 has too few digits for so small a nudge
    y0 = f(Variable(data - eps))
    y1 = f(Variable(data + eps))
    return (y1.data - y0.data) / (2 * eps)
