"""Activations: the bends that we put between linear maps."""

import numpy as np

from ..core import Array, Function, Operand, Variable
from .arithmetic import mul
from .elementary import exp


def sigmoid_simple(x: Operand) -> Variable:
    """The same as `sigmoid` on moderate numbers, composed of four functions."""
    return 1 / (1 + exp(mul(-1.0, x)))  # not -x, which wraps round in unsigned integers


class Sigmoid(Function):
    def forward(self, x: Array) -> Array:
        with np.errstate(over="ignore"):  # exp may overflow to inf, and 1 / inf is rightly 0
            return 1 / (1 + np.exp(-1.0 * x))

    def backward(self, gy: Variable) -> Variable:
        y = self.outputs[0]()
        return gy * y * (1 - y)


def sigmoid(x: Operand) -> Variable:
    """Return 1 / (1 + exp(-x)), which rises from 0 to 1."""
    return Sigmoid()(x)
