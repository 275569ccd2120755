"""Pooling: one number for each patch of each channel."""

import functools
from collections.abc import Iterator

import numpy as np

from .. import cuda
from ..core import Array, Function, Operand, Variable, as_input, float_type
from ..rows import as_one_batch
from ..specs import Spec
from ..utils import arrays
from ..utils.windows import Size, Window
from .patches import Im2col
from .reductions import mean


def pooling_simple(x: Operand, kernel_size: Size, stride: Size = 1, pad: Size = 0) -> Variable:
    """Max pooling, composed of patches and `max`. Unlike in `pooling`, ties share the gradient."""
    x, window = as_input(x), Window(kernel_size, stride, pad)
    patches = Im2col(window)(x)
    is_pixel = Im2col(window).forward(cuda.get_array_module(x).ones((1, 1, *x.shape[2:]), bool))
    penalty = np.where(is_pixel, 0, -np.inf).astype(float_type(patches.dtype))
    return (patches + penalty).max(axis=(3, 4)).transpose(0, 3, 1, 2)


class Pooling(Function):
    def __init__(self, window: Window) -> None:
        if any(pad >= size for pad, size in zip(window.pad, window.kernel)):
            raise ValueError(f"pad {window.pad} leaves some patches of {window.kernel} no pixel")
        self.window = window

    def candidates(self, x: Array) -> list[Array]:
        """One array for each cell of the window. The padding is so low that it never wins."""
        lowest = -np.inf if x.dtype.kind == "f" else x.min()
        return [pixels for _, _, pixels in self.window.views(self.window.padded(x, lowest))]

    def forward(self, x: Array) -> Array:
        self.window.out_size(x.shape)  # complains if the window does not fit
        return functools.reduce(np.maximum, self.candidates(x))

    def backward(self, gy: Variable) -> Variable:
        return Unpool(self.window)(gy, self.inputs[0], self.outputs[0]())

    def winners(self, x: Array, y: Array) -> Iterator[Array]:
        """Yield a mask for each cell of the window: the patches in which it won."""
        undecided = np.ones_like(y, dtype=bool)
        for pixels in self.candidates(x):
            won = undecided & (pixels == y)  # in a tie, the first takes all
            undecided ^= won
            yield won

    def push(self, i: int, t: Variable) -> Variable:
        return PickWinners(self.window)(t, self.inputs[0], self.outputs[0]())

    def describe(self, x: Variable) -> Spec:
        return Spec((*x.shape[:2], *self.window.out_size(x.shape)), x.dtype)

    batch = as_one_batch


class Unpool(Pooling):
    """Hands each gradient to the pixel that won its patch, when x was pooled into y."""

    def forward(self, gy: Array, x: Array, y: Array) -> Array:
        whole, inside = self.window.canvas(gy, x.shape)
        for won, (_, _, pixels) in zip(self.winners(x, y), self.window.views(whole)):
            pixels += arrays.keep(gy, won)
        return inside

    def backward(self, ggx: Variable) -> tuple[Variable, None, None]:
        return PickWinners(self.window)(ggx, *self.inputs[1:]), None, None

    def describe(self, gy: Variable, x: Variable, y: Variable) -> Spec:
        return Spec(x.shape, gy.dtype)

    batch = as_one_batch


class PickWinners(Pooling):
    """The opposite: from each patch of an image, it takes what stands in the winner's place."""

    def forward(self, image: Array, x: Array, y: Array) -> Array:
        cells = zip(self.winners(x, y), self.window.views(self.window.padded(image)))
        return functools.reduce(np.add, (arrays.keep(pixels, won) for won, (_, _, pixels) in cells))

    def backward(self, gy: Variable) -> tuple[Variable, None, None]:
        return Unpool(self.window)(gy, *self.inputs[1:]), None, None

    def describe(self, image: Variable, x: Variable, y: Variable) -> Spec:
        return Spec(y.shape, image.dtype)

    batch = as_one_batch


def pooling(x: Operand, kernel_size: Size, stride: Size = 1, pad: Size = 0) -> Variable:
    """Keep the largest value of each patch."""
    return Pooling(Window(kernel_size, stride, pad))(x)


def average_pooling(x: Operand, kernel_size: Size, stride: Size = 1, pad: Size = 0) -> Variable:
    """Average each patch. Padding counts as zeros."""
    patches = Im2col(Window(kernel_size, stride, pad))(x)
    return mean(patches, axis=(3, 4)).transpose(0, 3, 1, 2)
