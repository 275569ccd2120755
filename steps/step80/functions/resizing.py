"""Making an array larger: a border round it, or more pixels for each pixel."""

from typing import Any

import numpy as np

from .. import cuda
from ..core import Array, Function, Operand, Variable, as_input
from ..rows import Rows
from ..specs import Spec
from ..utils.windows import Size, pair
from .gathering import concat


class Pad(Function):
    def __init__(self, widths: list[list[int]], value: float) -> None:
        self.widths, self.value = widths, value

    def inside(self, shape: tuple[int, ...]) -> tuple[slice, ...]:
        """Where an array of this shape lies in the result."""
        return tuple(slice(before, before + size) for (before, _), size in zip(self.widths, shape))

    def forward(self, x: Array) -> Array:
        y = cuda.get_array_module(x).full(self.describe(x).shape, self.value, x.dtype)
        y[self.inside(x.shape)] = x
        return y

    def backward(self, gy: Variable) -> Variable:
        return gy[self.inside(self.inputs[0].shape)]

    def describe(self, x: Variable | Array) -> Spec:
        sizes = zip(x.shape, self.widths)
        return Spec(
            tuple(None if size is None else size + sum(ends) for size, ends in sizes), x.dtype
        )

    def batch(self, x: Rows) -> Variable:
        return Pad([[0, 0], *self.widths], self.value)(x.value)


def pad(x: Operand, pad_width: Any, value: float = 0) -> Variable:
    """Surround x with `value`. As in `np.pad`, give (before, after) for each axis, or for all."""
    x, widths = as_input(x), np.asarray(pad_width)
    if (
        widths.dtype.kind not in "iu"
        or widths.shape not in [(), (2,), (1, 2), (x.ndim, 2)]
        or (widths < 0).any()
    ):
        raise ValueError(
            f"pad_width must hold (before, after) for each of {x.ndim} axes, first axis first, "
            f"in whole numbers from 0 up, but is {pad_width!r}"
        )
    return Pad(np.broadcast_to(widths, (x.ndim, 2)).tolist(), value)(x)


def upsample(x: Operand, scale: Size = 2, mode: str = "nearest") -> Variable:
    """Enlarge images (N, C, H, W) a whole number of times. `mode` is "nearest" or "bilinear"."""
    x, (down, across) = as_input(x), pair(scale)
    if x.ndim != 4 or min(down, across) < 1:
        raise ValueError(f"cannot upsample by {scale} images (N, C, H, W) of shape {x.shape}")
    N, C, H, W = (-1 if size is None else size for size in x.shape)
    if mode == "nearest":
        wide = concat([x.reshape(N, C, H, 1, W, 1)] * across, axis=5)
        return concat([wide] * down, axis=3).reshape(N, C, H * down, W * across)
    if mode != "bilinear":
        raise ValueError(f'mode must be "nearest" or "bilinear", not {mode!r}')
    xp, dtype = cuda.get_array_module(x), np.result_type(x.dtype, 1.0)
    return xp.asarray(_blend(H, down), dtype) @ x @ xp.asarray(_blend(W, across).T, dtype)


def _blend(size: int, scale: int) -> Array:
    """A matrix whose rows mix the two old pixels on either side of each new pixel's centre."""
    centres = ((np.arange(size * scale) + 0.5) / scale - 0.5).clip(0, size - 1)
    return np.maximum(1 - np.abs(centres[:, np.newaxis] - np.arange(size)), 0)
