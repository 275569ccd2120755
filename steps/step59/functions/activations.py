"""Activations: the bends that we put between linear maps."""

import numpy as np

from ..core import Array, Function, Operand, Variable
from .arithmetic import mul
from .elementary import exp
from .masks import keep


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


class ReLU(Function):
    def forward(self, x: Array) -> Array:
        return np.maximum(x, 0)

    def backward(self, gy: Variable) -> Variable:
        return keep(gy, self.inputs[0].data > 0)


def relu(x: Operand) -> Variable:
    """Keep what is positive, and set the rest to 0."""
    return ReLU()(x)


class LeakyReLU(Function):
    def __init__(self, slope: float) -> None:
        self.slope = float(slope)

    def forward(self, x: Array) -> Array:
        return np.where(x > 0, x, x * self.slope)

    def backward(self, gy: Variable) -> Variable:
        x = self.inputs[0].data
        rising = keep(gy, x > 0)
        return rising + keep(gy, x <= 0) * self.slope if self.slope else rising


def leaky_relu(x: Operand, slope: float = 0.2) -> Variable:
    """Keep what is positive, and multiply the rest by `slope`."""
    return LeakyReLU(slope)(x)
