"""Layers that are one matrix."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import cuda
from .. import functions as F
from ..core import Array, Parameter, Variable
from .base import Layer, random_weights
from .habits import check_nobias


class Linear(Layer):
    """Computes x @ W + b. If `in_size` is left out, the first input supplies it."""

    def __init__(
        self,
        out_size: int,
        nobias: bool = False,
        dtype: DTypeLike = np.float32,
        in_size: int | None = None,
    ) -> None:
        check_nobias(out_size, nobias)
        self.out_size = out_size
        self.dtype = dtype
        self.W = Parameter(None if in_size is None else self.draw_W(in_size), name="W")
        self.b = None if nobias else Parameter(np.zeros(out_size, dtype), name="b")

    def draw_W(self, in_size: int) -> Array:
        """Draw the starting weights."""
        return random_weights((in_size, self.out_size), in_size, self.dtype)

    def forward(self, x: Variable | Array) -> Variable:
        if self.W.data is None:
            self.W.data = cuda.get_array_module(x).asarray(self.draw_W(x.shape[-1]))
        return F.linear(x, self.W, self.b)


class EmbedID(Layer):
    """Holds a learned vector of length `out_size` for each whole number below `in_size`."""

    def __init__(self, in_size: int, out_size: int) -> None:
        self.W = Parameter(random_weights((in_size, out_size), 1, np.float32), name="W")

    def forward(self, x: Any) -> Variable:
        return F.embed_id(x, self.W)
