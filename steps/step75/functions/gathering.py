"""Putting arrays together, and taking them apart."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import cuda
from ..core import Array, Function, Operand, Variable, as_input
from ..specs import Spec
from .shapes import expand_dims


def _along(axis: int, index: Any) -> tuple:
    """Make an index that applies to this axis, and leaves those before it whole."""
    return (*[slice(None)] * axis, index)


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
