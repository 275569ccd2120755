"""A deep learning framework, built from NumPy."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.ndarray


class Variable:
    """A box for an array, its gradient, and the function that created it."""

    def __init__(self, data: Array | None) -> None:
        if not isinstance(data, np.ndarray) and data is not None:
            raise TypeError(f"a Variable holds an array, not {type(data).__name__}: use np.array")
        self.data = data
        self.grad: Array | None = None
        self.creator: Function | None = None

    def set_creator(self, f: Function) -> None:
        """Record that this variable came out of `f`."""
        self.creator = f

    def backward(self) -> None:
        """Find the gradient of this variable with respect to all that it was computed from."""
        if self.grad is None:
            float_type = np.result_type(self.data.dtype, 1.0)  # even an integer's slope is a float
            self.grad = np.ones_like(self.data, dtype=float_type)

        funcs = [] if self.creator is None else [self.creator]
        while funcs:
            f = funcs.pop()
            x, y = f.input, f.output
            x.grad = f.backward(y.grad)
            if x.creator is not None:
                funcs.append(x.creator)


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
        output = Variable(as_array(y))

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


def as_array(x: Any) -> Array:
    """Turn a scalar into a 0-d array. Arithmetic on 0-d arrays gives scalars, so we need this."""
    return np.asarray(x) if isinstance(x, (np.generic, float, int)) else x


class Square(Function):
    def forward(self, x: Array) -> Array:
        return x**2

    def backward(self, gy: Array) -> Array:
        x = self.input.data
        return gy * 2 * x


def square(x: Variable) -> Variable:
    """Return x²."""
    return Square()(x)


class Exp(Function):
    def forward(self, x: Array) -> Array:
        return np.exp(x)

    def backward(self, gy: Array) -> Array:
        x = self.input.data
        return gy * np.exp(x)


def exp(x: Variable) -> Variable:
    """Return e to the power x."""
    return Exp()(x)


def numerical_diff(f: Callable[[Variable], Variable], x: Variable, eps: float = 1e-4) -> Array:
    """Estimate the slope of an elementwise function at x, from its values just either side."""
    data = np.asarray(x.data, dtype=np.float64)  # float32 has too few digits for so small a nudge
    y0 = f(Variable(as_array(data - eps)))
    y1 = f(Variable(as_array(data + eps)))
    return (y1.data - y0.data) / (2 * eps)
