"""Putting arrays together, and taking them apart."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import cuda
from ..core import Array, Function, Operand, Variable, as_input
from ..rows import Rows
from ..specs import Spec
from .picking import GatherEach, ScatterEach
from .shapes import expand_dims, move_axis


def _along(axis: int, index: Any) -> tuple:
    """Make an index that applies to this axis, and leaves those before it whole."""
    return (*[slice(None)] * axis, index)


def _swapped(x: Variable, m: int, n: int) -> Variable:
    """After axis 0, let the first m axes change places with the next n."""
    axes = list(range(x.ndim))
    return x.transpose([0, *axes[1 + m : 1 + m + n], *axes[1 : 1 + m], *axes[1 + m + n :]])


class Gather(Function):
    """Unlike in `GetItem`, the indices are an input, so that another function may compute them."""

    def __init__(self, axis: int) -> None:
        self.axis = axis

    def forward(self, x: Array, indices: Array) -> Array:
        return x[_along(self.axis, indices)]

    def backward(self, gy: Variable) -> tuple[Variable, None]:
        x, indices = self.inputs
        return ScatterAdd(self.axis, x.shape)(gy, indices), None

    def describe(self, x: Variable, indices: Variable) -> Spec:
        return Spec(x.shape[: self.axis] + indices.shape + x.shape[self.axis + 1 :], x.dtype)

    def batch(self, x: Rows, indices: Rows) -> Variable:
        if not indices.mapped:
            return gather(x.value, indices.value, self.axis + 1)
        if not x.mapped:
            return move_axis(gather(x.value, indices.value, self.axis), self.axis, 0)
        y = GatherEach(1)(move_axis(x.value, self.axis + 1, 1), indices.value)
        return _swapped(y, indices.ndim, self.axis)


class ScatterAdd(Function):
    def __init__(self, axis: int, shape: tuple[int, ...]) -> None:
        self.axis = axis
        self.shape = shape

    def forward(self, gy: Array, indices: Array) -> Array:
        xp = cuda.get_array_module(gy)
        gx = xp.zeros(self.shape, gy.dtype)
        xp.add.at(gx, _along(self.axis, indices), gy)
        return gx

    def backward(self, ggx: Variable) -> tuple[Variable, None]:
        return gather(ggx, self.inputs[1], self.axis), None

    def describe(self, gy: Variable, indices: Variable) -> Spec:
        return Spec(self.shape, gy.dtype)

    def batch(self, gy: Rows, indices: Rows) -> Variable:
        before, (size, *after) = self.shape[: self.axis], self.shape[self.axis :]
        scatter = ScatterEach(1, (gy.count, size, *before, *after))
        gx = scatter(_swapped(gy.full(), self.axis, indices.ndim), indices.full())
        return move_axis(gx, 1, self.axis + 1)


def gather(x: Operand, indices: Any, axis: int = 0) -> Variable:
    """Pick the slices of x at these whole-number positions along an axis, as `np.take` does."""
    x = as_input(x)
    if not isinstance(indices, Variable):  # a copy, which later changes cannot reach
        indices = cuda.get_array_module(x, indices).array(indices)
        if indices.size == 0:  # an empty list becomes an array of floats
            indices = indices.astype(int)
    if indices.dtype.kind not in "iu":
        raise TypeError(f"indices must be integers, not {indices.dtype}")
    return Gather(normalize_axis_index(axis, x.ndim))(x, indices)


class Concat(Function):
    def __init__(self, axis: int) -> None:
        self.axis = axis

    def forward(self, *xs: Array) -> Array:
        return np.concatenate(xs, axis=self.axis)

    def backward(self, gy: Variable) -> tuple[Variable, ...]:
        cuts = accumulate(x.shape[self.axis] for x in self.inputs[:-1])
        return tuple(split(gy, list(cuts), self.axis))

    def describe(self, *xs: Variable) -> Spec:
        axis = normalize_axis_index(self.axis, xs[0].ndim)
        sizes = [x.shape[axis] for x in xs]
        shape = (
            *xs[0].shape[:axis],
            None if None in sizes else sum(sizes),
            *xs[0].shape[axis + 1 :],
        )
        return Spec(shape, np.result_type(*[x.dtype for x in xs]))

    def batch(self, *xs: Rows) -> Variable:
        return concat([x.full() for x in xs], *xs[0].shifted(self.axis))


def concat(xs: Sequence[Operand], axis: int = 0) -> Variable:
    """Join arrays end to end along an axis."""
    return Concat(axis)(*xs)


def stack(xs: Sequence[Operand], axis: int = 0) -> Variable:
    """Join arrays of one shape along a new axis."""
    shapes = {as_input(x).shape for x in xs}
    if len(shapes) != 1:
        raise ValueError(
            f"stack needs one or more arrays of one shape, not {sorted(shapes, key=str)}"
        )
    return concat([expand_dims(x, axis) for x in xs], axis)


def split(x: Operand, sections: int | Sequence[int], axis: int = 0) -> list[Variable]:
    """Cut x along an axis: into so many equal parts, or at each of these positions."""
    x = as_input(x)
    axis = normalize_axis_index(axis, x.ndim)
    if isinstance(sections, (int, np.integer)):
        size = x.shape[axis]
        if sections < 1 or size % sections:
            raise ValueError(f"cannot split an axis of size {size} into {sections} equal sections")
        sections = [i * size // sections for i in range(1, sections)]
    return [x[_along(axis, slice(start, stop))] for start, stop in pairwise([0, *sections, None])]


class Unstack(Function):
    """One node with many outputs. A node for each would make a whole array for each gradient."""

    def __init__(self, axis: int) -> None:
        self.axis = axis

    def forward(self, x: Array) -> tuple[Array, ...]:
        return tuple(x[_along(self.axis, i)] for i in range(x.shape[self.axis]))

    def backward(self, *gys: Variable) -> Variable:
        return stack(gys, self.axis)

    def describe(self, x: Variable) -> tuple[Spec, ...]:
        piece = Spec(x.shape[: self.axis] + x.shape[self.axis + 1 :], x.dtype)
        return (piece,) * x.shape[self.axis]

    def batch(self, x: Rows) -> list[Variable]:
        return unstack(x.value, self.axis + 1)


def unstack(x: Operand, axis: int = 0) -> list[Variable]:
    """Take x apart along an axis: the opposite of `stack`."""
    x = as_input(x)
    if x.shape[axis := normalize_axis_index(axis, x.ndim)] is None:
        raise TypeError("cannot unstack along an open size: the number of results is unknown")
    ys = Unstack(axis)(x)
    return ys if isinstance(ys, list) else [ys]
