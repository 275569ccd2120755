"""Cutting images into patches, and adding patches back into images: each the other's backward."""

import numpy as np

from ..core import Array, Function, Operand, Variable, as_input
from ..rows import as_one_batch
from ..specs import Spec
from ..utils.windows import Size, Window


class Im2col(Function):
    """Images (N, C, H, W) become patches (N, OH, OW, KH, KW, C): one for each place of a window."""

    is_linear = True

    def __init__(self, window: Window) -> None:
        self.window = window

    def forward(self, x: Array) -> Array:
        shape = (len(x), *self.window.out_size(x.shape), *self.window.kernel, x.shape[1])
        patches = np.empty_like(x, shape=shape, order="C")
        for i, j, pixels in self.window.views(self.window.padded(x)):
            patches[:, :, :, i, j] = pixels.transpose(0, 2, 3, 1)
        return patches

    def backward(self, gy: Variable) -> Variable:
        return Col2im(self.window, self.inputs[0].shape)(gy)

    def describe(self, x: Variable) -> Spec:
        places = self.window.out_size(x.shape)
        return Spec((x.shape[0], *places, *self.window.kernel, x.shape[1]), x.dtype)

    batch = as_one_batch


class Col2im(Function):
    """Patches go back to where they were cut from, and add up where they overlap."""

    def __init__(self, window: Window, shape: tuple[int, ...]) -> None:
        self.window = window
        self.image_shape = shape[1:]

    def forward(self, patches: Array) -> Array:
        whole, inside = self.window.canvas(patches, (len(patches), *self.image_shape))
        for i, j, pixels in self.window.views(whole):
            pixels += patches[:, :, :, i, j].transpose(0, 3, 1, 2)
        return inside

    def backward(self, gy: Variable) -> Variable:
        return Im2col(self.window)(gy)

    def describe(self, patches: Variable) -> Spec:
        return Spec((patches.shape[0], *self.image_shape), patches.dtype)

    batch = as_one_batch


def im2col(
    x: Operand, kernel_size: Size, stride: Size = 1, pad: Size = 0, to_matrix: bool = True
) -> Variable:
    """Cut images into patches: (N·OH·OW, C·KH·KW) as a matrix, or else (N, C, KH, KW, OH, OW)."""
    patches = Im2col(Window(kernel_size, stride, pad))(x)
    KH, KW, C = patches.shape[3:]
    if to_matrix:
        return patches.transpose(0, 1, 2, 5, 3, 4).reshape(-1, C * KH * KW)
    return patches.transpose(0, 5, 3, 4, 1, 2)


def col2im(
    x: Operand,
    input_shape: tuple[int, ...],
    kernel_size: Size,
    stride: Size = 1,
    pad: Size = 0,
    to_matrix: bool = True,
) -> Variable:
    """Add patches, laid out as `im2col` gives them, into images of `input_shape`."""
    x, window = as_input(x), Window(kernel_size, stride, pad)
    (OH, OW), (KH, KW), (N, C) = window.out_size(input_shape), window.kernel, input_shape[:2]
    shape = (N * OH * OW, C * KH * KW) if to_matrix else (N, C, KH, KW, OH, OW)
    if x.shape != shape:
        raise ValueError(f"patches of images {input_shape} have shape {shape}, not {x.shape}")
    if to_matrix:
        patches = x.reshape(N, OH, OW, C, KH, KW).transpose(0, 1, 2, 4, 5, 3)
    else:
        patches = x.transpose(0, 4, 5, 2, 3, 1)
    return Col2im(window, input_shape)(patches)
