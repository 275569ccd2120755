"""Summing and broadcasting. Each is the other's backward."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ..core import Array, Axes, Function, Operand, Variable, as_input, float_type
from ..rows import Rows, along_shifted_axis
from ..specs import Spec, broadcast, sum_type
from ..utils import arrays
from .shapes import expand_dims


class Reduction(Function):
    """A function that boils some axes of its input down to one number."""

    def __init__(self, axis: Axes = None, keepdims: bool = False) -> None:
        self.axis = axis
        self.keepdims = keepdims

    def align(self, y: Variable) -> Variable:
        """Give a result its lost axes back, with size 1, so that it broadcasts against x."""
        if self.keepdims or y.ndim == 0:
            return y
        return expand_dims(y, self.axis)

    def folded(self, x: Variable) -> tuple:
        """The shape of the result, with its lost axes kept."""
        return Reduction(self.axis, keepdims=True).shape_left(x)

    def shape_left(self, x: Variable) -> tuple:
        """The shape of the result."""
        everything = self.axis is None or x.ndim == 0
        axes = range(x.ndim) if everything else normalize_axis_tuple(self.axis, x.ndim)
        if self.keepdims:
            return tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
        return tuple(size for axis, size in enumerate(x.shape) if axis not in axes)

    batch = along_shifted_axis


class Sum(Reduction):
    fold = "+"
    is_linear = True

    def forward(self, x: Array) -> Array:
        return x.sum(axis=self.axis, keepdims=self.keepdims)

    def backward(self, gy: Variable) -> Variable:
        return broadcast_to(self.align(gy), self.inputs[0].shape)

    def describe(self, x: Variable) -> Spec:
        return Spec(self.shape_left(x), sum_type(x.dtype))


def sum(x: Operand, axis: Axes = None, keepdims: bool = False) -> Variable:
    """Add up the elements along some axes, or all of them."""
    return Sum(axis, keepdims)(x)


class Mean(Sum):
    is_linear = True

    def forward(self, x: Array) -> Array:
        return x.mean(axis=self.axis, keepdims=self.keepdims)

    def backward(self, gy: Variable) -> Variable:
        share = gy.size / max(self.inputs[0].size, 1)  # one over the length of each sum
        return super().backward(gy * share)

    def describe(self, x: Variable) -> Spec:
        return Spec(self.shape_left(x), float_type(x.dtype))

    batch = along_shifted_axis


def mean(x: Operand, axis: Axes = None, keepdims: bool = False) -> Variable:
    """Average the elements along some axes, or all of them."""
    return Mean(axis, keepdims)(x)


average = mean  # another name for it


class BroadcastTo(Function):
    is_view = True
    formula = "{0}"

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = shape

    def forward(self, x: Array) -> Array:
        return np.broadcast_to(x, self.shape)

    def backward(self, gy: Variable) -> Variable:
        return sum_to(gy, self.inputs[0].shape)

    def describe(self, x: Variable) -> Spec:
        shape = tuple(np.atleast_1d(self.shape).tolist())
        if broadcast(x.shape, shape) != shape and None not in x.shape:
            raise ValueError(f"cannot broadcast an array of shape {x.shape} to {shape}")
        return Spec(shape, x.dtype)

    def batch(self, x: Rows) -> Variable:
        shape = self.describe(x).shape  # type: ignore[arg-type]
        return broadcast_to(x.aligned(len(shape)), (x.count, *shape))


def broadcast_to(x: Operand, shape: Sequence[int]) -> Variable:
    """Repeat x, by NumPy's rules of broadcasting, until it has this shape."""
    x = as_input(x)
    return x if x.shape == shape else BroadcastTo(shape)(x)


class SumTo(Function):
    fold = "+"

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = shape

    def forward(self, x: Array) -> Array:
        return arrays.sum_to(x, self.shape)

    def backward(self, gy: Variable) -> Variable:
        return broadcast_to(gy, self.inputs[0].shape)

    def describe(self, x: Variable) -> Spec:
        return Spec(tuple(self.shape), sum_type(x.dtype))

    def folded(self, x: Variable) -> tuple:
        return tuple(self.shape)

    def batch(self, x: Rows) -> Variable:
        ones = [1] * (x.ndim - len(self.shape))
        return sum_to(x.value, (x.count, *ones, *self.shape)).reshape((x.count, *self.shape))


def sum_to(x: Operand, shape: Sequence[int]) -> Variable:
    """Sum x down to a shape from which it could have been broadcast."""
    x = as_input(x)
    return x if x.shape == shape else SumTo(shape)(x)
