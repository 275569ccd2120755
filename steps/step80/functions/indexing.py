"""Picking elements out of an array. Backward adds each gradient in where its element came from."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import cuda
from ..core import Array, Function, Operand, Variable, as_tuple
from ..rows import Rows
from ..specs import Spec
from .gathering import gather
from .ranges import Checked
from .shapes import move_axis

HUGE = 2**26  # stands for an open size, which any position may turn out to be within
NEGATIVE_ID = (
    "the id {} counts from the end of the table, and so trains the row of another id. "
    "Give padding an id of its own, from 0 up"
)


def plain_index(part: Any) -> Any:
    """Unwrap and copy one part of an index, so that later changes to it cannot mislead backward."""
    if isinstance(part, Variable):
        part = part.data
    if isinstance(part, (list, tuple)):
        return np.array(part, dtype=None if part else int)
    return part.copy() if hasattr(part, "shape") else part


def _indexed(shape: tuple, index: Sequence[Any]) -> tuple[int, ...]:
    """Ask NumPy what shape an index leaves. An extra axis of size 0 keeps the array empty."""
    empty = np.empty([HUGE if size is None else size for size in shape] + [0], bool)
    parts = [cuda.as_numpy(part) if cuda.is_on_gpu(part) else part for part in index]
    return empty[(*parts, slice(None))].shape[:-1]


class GetItem(Function):
    is_view = True
    is_linear = True

    def __init__(self, slices: Any) -> None:
        self.slices = tuple(plain_index(part) for part in as_tuple(slices))
        self.froze_variable = any(isinstance(part, Variable) for part in as_tuple(slices))

    def forward(self, x: Array) -> Array:
        if on_gpu := [part for part in self.slices if cuda.is_on_gpu(part)]:
            cuda.check_same_device("indexing", [x, *on_gpu])
        return x[self.slices]

    def backward(self, gy: Variable) -> Variable:
        return GetItemGrad(self.slices, self.inputs[0].shape)(gy)

    def describe(self, x: Variable) -> Spec:
        if self.froze_variable:
            raise TypeError(
                "a graph that runs again cannot branch on a variable in this index, "
                "nor see it change: use `where` for a mask, and `gather` for positions"
            )
        whole = [slice(None) if isinstance(part, slice) else part for part in self.slices]
        sizes = zip(_indexed(x.shape, self.slices), _indexed(x.shape, whole))
        return Spec(tuple(None if full == HUGE else size for size, full in sizes), x.dtype)

    def batch(self, x: Rows) -> Variable:
        """Arrays in an index can move axes to the front. The last axis stays where it is."""
        twin = self.unlinked()
        twin.slices = (*self.slices, slice(None))
        return move_axis(twin(move_axis(x.value, 0, -1)), -1, 0)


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

    def describe(self, gy: Variable) -> Spec:
        return Spec(self.shape, gy.dtype)

    def batch(self, gy: Rows) -> Variable:
        twin = self.unlinked()
        twin.slices, twin.shape = (*self.slices, slice(None)), (*self.shape, gy.count)
        return move_axis(twin(move_axis(gy.value, 0, -1)), -1, 0)


def get_item(x: Operand, slices: Any) -> Variable:
    """Return x[slices], for any index that NumPy accepts."""
    *before, last = as_tuple(slices) or [None]
    if isinstance(last, Variable) and last.dtype.kind in "iu":
        if all(isinstance(part, slice) and part == slice(None) for part in before):
            return gather(x, last, len(before))  # takes the index as an input, so it may change
    return GetItem(slices)(x)


def embed_id(x: Any, W: Operand) -> Variable:
    """Look up the row of W for each whole number in x."""
    check = Checked(0, math.inf, NEGATIVE_ID)
    if isinstance(x, Variable):
        return get_item(W, check(x))
    if not isinstance(x, slice):
        check.forward(x if hasattr(x, "ndim") else np.array(x))
    return get_item(W, list(x) if isinstance(x, tuple) else x)  # a tuple would index several axes
