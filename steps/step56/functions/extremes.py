"""Largest and smallest values. The gradient goes only to the elements that were chosen."""

import numpy as np

from ..core import Array, Axes, Function, Operand, Variable
from .masks import keep
from .reductions import Reduction


class Max(Reduction):
    def forward(self, x: Array) -> Array:
        return x.max(axis=self.axis, keepdims=self.keepdims)

    def backward(self, gy: Variable) -> Variable:
        x, y = self.inputs[0], self.outputs[0]()
        chosen = x.data == self.align(y).data
        ties = chosen.sum(axis=self.axis, keepdims=True).astype(gy.dtype)
        return keep(self.align(gy), chosen) / ties  # a tie is split evenly


def max(x: Operand, axis: Axes = None, keepdims: bool = False) -> Variable:
    """Find the largest element along some axes, or of all."""
    return Max(axis, keepdims)(x)


class Min(Max):
    def forward(self, x: Array) -> Array:
        return x.min(axis=self.axis, keepdims=self.keepdims)


def min(x: Operand, axis: Axes = None, keepdims: bool = False) -> Variable:
    """Find the smallest element along some axes, or of all."""
    return Min(axis, keepdims)(x)


class Clip(Function):
    def __init__(self, x_min: float | None, x_max: float | None) -> None:
        # NumPy's own scalars would drag a float32 array up to float64. Python's numbers don't.
        self.x_min, self.x_max = (
            b.item() if isinstance(b, np.generic) else b for b in (x_min, x_max)
        )

    def forward(self, x: Array) -> Array:
        return np.clip(x, self.x_min, self.x_max)

    def backward(self, gy: Variable) -> Variable:
        x, y = self.inputs[0], self.outputs[0]()
        return keep(gy, x.data == y.data)


def clip(x: Operand, x_min: float | None, x_max: float | None) -> Variable:
    """Pull every element into the range from x_min to x_max. None leaves that side open."""
    return Clip(x_min, x_max)(x)
