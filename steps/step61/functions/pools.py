"""Pooling: one number for each patch of each channel."""

import functools

import numpy as np

from .. import cuda
from ..core import Array, Function, Operand, Variable, as_input, float_type
from ..utils import arrays
from ..utils.windows import Size, Window
from .masks import keep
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
        x, y = self.inputs[0], self.outputs[0]()
        winners = []
        undecided = np.ones_like(y.data, dtype=bool)
        for pixels in self.candidates(x.data):
            winners.append(undecided & (pixels == y.data))  # in a tie, the first takes all
            undecided ^= winners[-1]
        return ToWinners(self.window, winners, x.shape)(gy)


class ToWinners(Function):
    """Hands each gradient to the pixel that won its patch. `winners` has a mask for each cell."""

    def __init__(self, window: Window, winners: list[Array], shape: tuple[int, ...]) -> None:
        self.window, self.winners, self.shape = window, winners, shape

    def forward(self, gy: Array) -> Array:
        whole, inside = self.window.canvas(gy, self.shape)
        for won, (_, _, pixels) in zip(self.winners, self.window.views(whole)):
            pixels += arrays.keep(gy, won)
        return inside

    def backward(self, ggx: Variable) -> Variable:
        patches = Im2col(self.window)(ggx)
        won = np.stack(self.winners).transpose(1, 3, 4, 0, 2).reshape(patches.shape)
        return keep(patches, won).sum(axis=(3, 4)).transpose(0, 3, 1, 2)


def pooling(x: Operand, kernel_size: Size, stride: Size = 1, pad: Size = 0) -> Variable:
    """Keep the largest value of each patch."""
    return Pooling(Window(kernel_size, stride, pad))(x)


def average_pooling(x: Operand, kernel_size: Size, stride: Size = 1, pad: Size = 0) -> Variable:
    """Average each patch. Padding counts as zeros."""
    patches = Im2col(Window(kernel_size, stride, pad))(x)
    return mean(patches, axis=(3, 4)).transpose(0, 3, 1, 2)
