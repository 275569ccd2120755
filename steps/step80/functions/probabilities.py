"""Turning scores into probabilities."""

import numpy as np

from ..core import Array, Axes, Function, Operand, Variable, float_type
from ..rows import along_shifted_axis
from ..specs import Spec
from ..utils.arrays import logsumexp, shift_to_zero
from .elementary import exp


def softmax_simple(x: Operand, axis: Axes = 1) -> Variable:
    """Softmax as its formula reads. Large scores overflow."""
    y = exp(x)
    return y / y.sum(axis, keepdims=True)


class Softmax(Function):
    def __init__(self, axis: Axes = 1) -> None:
        self.axis = axis

    def forward(self, x: Array) -> Array:
        y = np.exp(shift_to_zero(x, self.axis))
        return y / y.sum(axis=self.axis, keepdims=True)

    def backward(self, gy: Variable) -> Variable:
        y = self.outputs[0]()
        return y * (gy - (y * gy).sum(self.axis, keepdims=True))

    def describe(self, x: Variable) -> Spec:
        return Spec(x.shape, float_type(x.dtype))

    batch = along_shifted_axis


def softmax(x: Operand, axis: Axes = 1) -> Variable:
    """Turn scores into positive numbers that add up to 1 along an axis."""
    return Softmax(axis)(x)


class LogSoftmax(Function):
    def __init__(self, axis: Axes = 1) -> None:
        self.axis = axis

    def forward(self, x: Array) -> Array:
        x = shift_to_zero(x, self.axis)  # first, so that large scores lose no digits below
        return x - logsumexp(x, self.axis)

    def backward(self, gy: Variable) -> Variable:
        y = self.outputs[0]()
        return gy - exp(y) * gy.sum(self.axis, keepdims=True)

    def describe(self, x: Variable) -> Spec:
        return Spec(x.shape, float_type(x.dtype))

    batch = along_shifted_axis


def log_softmax(x: Operand, axis: Axes = 1) -> Variable:
    """Return log(softmax(x)), even where the probability is too small for a float."""
    return LogSoftmax(axis)(x)
