"""Layers that hold filters."""

import math

import numpy as np
from numpy.typing import DTypeLike

from .. import cuda
from .. import functions as F
from ..core import Array, Parameter, Variable
from ..utils.windows import Size, pair
from .base import Layer, random_weights
from .habits import check_kernel


class Conv2d(Layer):
    """`conv2d`, with its filters. If `in_channels` is left out, the first input supplies it."""

    def __init__(
        self,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        pad: Size = 0,
        nobias: bool = False,
        dtype: DTypeLike = np.float32,
        in_channels: int | None = None,
    ) -> None:
        check_kernel(type(self).__name__, out_channels, kernel_size, stride)
        self.out_channels = out_channels
        self.kernel_size, self.stride, self.pad = pair(kernel_size), stride, pad
        self.dtype = dtype
        self.W = Parameter(None if in_channels is None else self.draw_W(in_channels), name="W")
        self.b = None if nobias else Parameter(np.zeros(out_channels, dtype), name="b")

    def draw_W(self, in_channels: int) -> Array:
        """Draw the starting filters."""
        shape = (self.out_channels, in_channels, *self.kernel_size)
        return random_weights(shape, math.prod(shape[1:]), self.dtype)

    def forward(self, x: Variable | Array) -> Variable:
        if self.W.data is None:
            if x.ndim != 4:
                raise ValueError(f"images must have shape (N, C, H, W), not {x.shape}")
            self.W.data = cuda.get_array_module(x).asarray(self.draw_W(x.shape[1]))
        return self.convolve(x)

    def convolve(self, x: Variable | Array) -> Variable:
        """Apply the filters, which by now have their size."""
        return F.conv2d(x, self.W, self.b, self.stride, self.pad)


class Deconv2d(Conv2d):
    """`deconv2d`, with its filters. It takes the same arguments as `Conv2d`."""

    def draw_W(self, in_channels: int) -> Array:
        return super().draw_W(in_channels).swapaxes(0, 1).copy()

    def convolve(self, x: Variable | Array) -> Variable:
        return F.deconv2d(x, self.W, self.b, self.stride, self.pad)


class Conv1d(Layer):
    """`conv1d`, with its filters. If `in_channels` is left out, the first input supplies it."""

    def __init__(
        self,
        out_channels: int,
        kernel_size: int,
        stride: int = 1,
        pad: int = 0,
        nobias: bool = False,
        dtype: DTypeLike = np.float32,
        in_channels: int | None = None,
    ) -> None:
        check_kernel("Conv1d", out_channels, kernel_size, stride)
        self.out_channels = out_channels
        (self.kernel_size,), self.stride, self.pad = np.ravel(kernel_size).tolist(), stride, pad
        self.dtype = dtype
        self.W = Parameter(None if in_channels is None else self.draw_W(in_channels), name="W")
        self.b = None if nobias else Parameter(np.zeros(out_channels, dtype), name="b")

    def draw_W(self, in_channels: int) -> Array:
        """Draw the starting filters."""
        shape = (self.out_channels, in_channels, self.kernel_size)
        return random_weights(shape, in_channels * self.kernel_size, self.dtype)

    def forward(self, x: Variable | Array) -> Variable:
        if x.ndim != 3:
            raise ValueError(f"sequences must have shape (N, C, length), not {x.shape}")
        if self.W.data is None:
            self.W.data = cuda.get_array_module(x).asarray(self.draw_W(x.shape[1]))
        return F.conv1d(x, self.W, self.b, self.stride, self.pad)
