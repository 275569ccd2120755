"""A deep learning framework, built from NumPy."""

from __future__ import annotations

import copy
from collections.abc import Callable

import numpy as np

Array = np.ndarray


class Variable:
    """A box for an array, its gradient, and the function that created it."""

    def __init__(self, data: Array) -> None:
        self.data = data
        self.grad: Array | None = None
        self.creator: Function | None = None

    def set_creator(self, f: Function) -> None:
        """Record that this variable came out of `f`."""
        self.creator = f

    def backward(self) -> None:
        """Find the gradient of this variable with respect to all that it was computed from."""
        f = self.creator
        if f is not None:
            x = f.input
            x.grad = f.backward(self.grad)
            x.backward()


class Function:
    """A computation on variables. A subclass supplies `forward` and its derivative, `backward`.

    Calling the object makes it a node of the graph, linked to what went in and what came out.
    """

    input: Variable | None = None

    def __call__(self, input: Variable) -> Variable:
        if self.input is not None:  # one node stands for one call, so a second call gets a twin
            twin = copy.copy(self)
            twin.input = None
            return twin(input)

        x = input.data
        y = self.forward(x)
        output = Variable(y)

        output.set_creator(self)
        self.input = input
        self.output = output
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
