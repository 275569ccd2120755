"""Activations: the bends that we put between linear maps."""

import math

import numpy as np

from ..core import Array, Operand, Variable, as_input
from .arithmetic import mul
from .elementary import exp, tanh
from .elementwise import Elementwise
from .masks import keep


def sigmoid_simple(x: Operand) -> Variable:
    """The same as `sigmoid` on moderate numbers, composed of four functions."""
    return 1 / (1 + exp(mul(-1.0, x)))  # not -x, which wraps round in unsigned integers


class Sigmoid(Elementwise):
    least = 1.0
    formula = "1 / (1 + exp(-{0}))"

    def forward(self, x: Array) -> Array:
        with np.errstate(over="ignore"):  # exp may overflow to inf, and 1 / inf is rightly 0
            return 1 / (1 + np.exp(-1.0 * x))

    def backward(self, gy: Variable) -> Variable:
        y = self.outputs[0]()
        return gy * y * (1 - y)


def sigmoid(x: Operand) -> Variable:
    """Return 1 / (1 + exp(-x)), which rises from 0 to 1."""
    return Sigmoid()(x)


class ReLU(Elementwise):
    least = 0
    formula = "{0} < 0 ? 0 : {0}"  # a comparison with nan is false, so nan gets through

    def forward(self, x: Array) -> Array:
        return np.maximum(x, 0)

    def backward(self, gy: Variable) -> Variable:
        return keep(gy, self.inputs[0] > 0)


def relu(x: Operand) -> Variable:
    """Keep what is positive, and set the rest to 0."""
    return ReLU()(x)


class LeakyReLU(Elementwise):
    least = 1.0
    formula = "{0} > 0 ? {0} : {0} * {slope}"

    def __init__(self, slope: float) -> None:
        self.slope = float(slope)

    def forward(self, x: Array) -> Array:
        return np.where(x > 0, x, x * self.slope)

    def backward(self, gy: Variable) -> Variable:
        x = self.inputs[0]
        rising = keep(gy, x > 0)
        return rising + keep(gy, x <= 0) * self.slope if self.slope else rising


def leaky_relu(x: Operand, slope: float = 0.2) -> Variable:
    """Keep what is positive, and multiply the rest by `slope`."""
    return LeakyReLU(slope)(x)


def gelu(x: Operand) -> Variable:
    """A smooth ReLU: x times the chance that a normal variable is below x, in GPT-2's tanh form."""
    x = as_input(x)
    return 0.5 * x * (1 + tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


class Softplus(Elementwise):
    least = 1.0
    formula = "({0} > 0 ? {0} : 0) + log1p(exp(-fabs({0})))"

    def forward(self, x: Array) -> Array:
        return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(1.0 * x)))  # exp sees nothing positive

    def backward(self, gy: Variable) -> Variable:
        return gy * sigmoid(self.inputs[0])


def softplus(x: Operand) -> Variable:
    """Return log(1 + exp(x)), a smooth ReLU that is always above 0."""
    return Softplus()(x)


def silu(x: Operand) -> Variable:
    """Return x * sigmoid(x), a smooth ReLU that dips a little below 0."""
    return mul(x, sigmoid(x))
