"""Functions that rearrange elements. Their backward puts each gradient back where it belongs."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ..core import Array, Axes, Function, Operand, Variable, as_input
from ..rows import Rows, reshaped
from ..specs import Spec, count


class Reshape(Function):
    is_view = True
    is_linear = True

    def __init__(self, shape: int | Sequence[int]) -> None:
        self.shape = shape

    def forward(self, x: Array) -> Array:
        return x.reshape(self.shape)

    def backward(self, gy: Variable) -> Variable:
        return reshape(gy, self.inputs[0].shape)

    def describe(self, x: Variable) -> Spec:
        sizes, total = np.atleast_1d(self.shape).tolist(), count(x.shape)
        if None in sizes:
            raise TypeError(f"cannot reshape to {self.shape}: write -1 for the open size")
        rest = math.prod(size for size in sizes if size >= 0)
        left = None if total is None else total // max(rest, 1)
        shape = tuple(size if size >= 0 else left for size in sizes)
        if total not in (None, count(shape)):
            raise ValueError(f"cannot reshape an array of shape {x.shape} to {self.shape}")
        return Spec(shape, x.dtype)

    batch = reshaped


def reshape(x: Operand, shape: int | Sequence[int]) -> Variable:
    """Return the same elements, read in the same order, in a new shape. One size may be -1."""
    x = as_input(x)
    return x if x.shape == shape else Reshape(shape)(x)


class Transpose(Function):
    is_view = True
    is_linear = True

    def __init__(self, axes: Sequence[int] | None = None) -> None:
        self.axes = None if axes is None else tuple(axes)

    def forward(self, x: Array) -> Array:
        return x.transpose(self.axes)

    def backward(self, gy: Variable) -> Variable:
        if self.axes is None:
            return transpose(gy)
        axes = [axis % gy.ndim for axis in self.axes]  # -1 means the last
        return transpose(gy, [axes.index(axis) for axis in range(gy.ndim)])

    def describe(self, x: Variable) -> Spec:
        axes = range(x.ndim)[::-1] if self.axes is None else self.axes
        return Spec(tuple(x.shape[axis] for axis in axes), x.dtype)

    def batch(self, x: Rows) -> Variable:
        axes = x.shifted(None)[::-1] if self.axes is None else x.shifted(self.axes)
        return transpose(x.value, (0, *axes))


def transpose(x: Operand, axes: Sequence[int] | None = None) -> Variable:
    """Put the axes in the order given, or reverse them if none is."""
    return Transpose(axes)(x)


def move_axis(x: Variable, source: int, destination: int) -> Variable:
    """Move one axis to another place, and leave the others in their order."""
    axes = list(range(x.ndim))
    moved = axes.pop(normalize_axis_index(source, x.ndim))
    axes.insert(normalize_axis_index(destination, x.ndim), moved)
    return x if axes == sorted(axes) else transpose(x, axes)


class ExpandDims(Function):
    is_view = True

    def __init__(self, axis: int | tuple[int, ...]) -> None:
        self.axis = axis

    def forward(self, x: Array) -> Array:
        return np.expand_dims(x, self.axis)

    def backward(self, gy: Variable) -> Variable:
        return reshape(gy, self.inputs[0].shape)

    def describe(self, x: Variable) -> Spec:
        shape = list(x.shape)
        for axis in sorted(normalize_axis_tuple(self.axis, x.ndim + np.size(self.axis))):
            shape.insert(axis, 1)
        return Spec(tuple(shape), x.dtype)

    batch = reshaped


def expand_dims(x: Operand, axis: int | tuple[int, ...]) -> Variable:
    """Insert an axis of size 1 at each position given."""
    return ExpandDims(axis)(x)


class Flatten(Function):
    is_view = True

    def forward(self, x: Array) -> Array:
        return x.reshape(len(x), math.prod(x.shape[1:]))

    def backward(self, gy: Variable) -> Variable:
        return reshape(gy, self.inputs[0].shape)

    def describe(self, x: Variable) -> Spec:
        return Spec((x.shape[0], count(x.shape[1:])), x.dtype)

    batch = reshaped


def flatten(x: Operand) -> Variable:
    """Keep axis 0, and merge all the others into one."""
    return Flatten()(x)


def squeeze(x: Operand, axis: Axes = None) -> Variable:
    """Drop these axes, which must have size 1, or else every axis that has."""
    x = as_input(x)
    if axis is None and None in x.shape:
        raise TypeError("an open size may turn out to be 1: say which axes to squeeze")
    ones = {i for i, size in enumerate(x.shape) if size == 1}
    axes = ones if axis is None else set(normalize_axis_tuple(axis, x.ndim))
    if not axes <= ones:
        raise ValueError(f"cannot squeeze axis {axis} of shape {x.shape}: its size is not 1")
    kept = [size for i, size in enumerate(x.shape) if i not in axes]
    return reshape(x, [-1 if size is None else size for size in kept])
