"""Picking elements out of an array. Backward adds each gradient in where its element came from."""

from typing import Any

import numpy as np

from .. import cuda
from ..core import Array, Function, Operand, Variable, as_tuple


def plain_index(part: Any) -> Any:
    """Unwrap and copy one part of an index, so that later changes to it cannot mislead backward."""
    if isinstance(part, Variable):
        part = part.data
    if isinstance(part, (list, tuple)):
        return np.array(part, dtype=None if part else int)
    return part.copy() if hasattr(part, "shape") else part


class GetItem(Function):
    is_linear = True

    def __init__(self, slices: Any) -> None:
        self.slices = tuple(plain_index(part) for part in as_tuple(slices))

    def forward(self, x: Array) -> Array:
        if on_gpu := [part for part in self.slices if cuda.is_on_gpu(part)]:
            cuda.check_same_device("indexing", [x, *on_gpu])
        return x[self.slices]

    def backward(self, gy: Variable) -> Variable:
        return GetItemGrad(self.slices, self.inputs[0].shape)(gy)


class GetItemGrad(Function):
    def __init__(self, slices: tuple, shape: tuple[int, ...]) -> None:
        self.slices = slices
        self.shape = shape

    def forward(self, gy: Array) -> Array:
        xp = cuda.get_array_module(gy)
        gx = xp.zeros(self.shape, gy.dtype)
        if any(hasattr(part, "shape") for part in self.slices):
            xp.add.at(gx, self.slices, gy)  # an array of indices may pick one element twice
        else:
            gx[self.slices] = gy
        return gx

    def backward(self, ggx: Variable) -> Variable:
        return get_item(ggx, self.slices)


def get_item(x: Operand, slices: Any) -> Variable:
    """Return x[slices], for any index that NumPy accepts."""
    return GetItem(slices)(x)


def embed_id(x: Any, W: Operand) -> Variable:
    """Look up the row of W for each whole number in x."""
    return get_item(W, list(x) if isinstance(x, tuple) else x)  # a tuple would index several axes
