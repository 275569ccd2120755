"""Layers that keep activations at a steady scale."""

import numpy as np

from .. import cuda
from .. import functions as F
from ..config import Config, using_config
from ..core import Array, Parameter, Variable
from .base import Layer
from .habits import check_eps


class BatchNorm(Layer):
    """`batch_norm`, with its four vectors. The first input supplies their length."""

    def __init__(self, eps: float = 2e-5) -> None:
        check_eps(eps)
        self.eps = eps
        self.gamma = Parameter(None, name="gamma")
        self.beta = Parameter(None, name="beta")
        # These two never get a gradient. They are parameters so that they are moved and saved.
        self.avg_mean = Parameter(None, name="avg_mean")
        self.avg_var = Parameter(None, name="avg_var")

    def forward(self, x: Variable | Array) -> Variable:
        if x.ndim < 2:
            raise ValueError(f"x must have shape (batch, channels, ...), not {x.shape}")
        for param, start in [
            (self.gamma, 1),
            (self.beta, 0),
            (self.avg_mean, 0),
            (self.avg_var, 1),
        ]:
            if param.data is None:
                dtype = np.result_type(x.dtype, np.float32)
                param.data = cuda.get_array_module(x).full(x.shape[1], start, dtype)
        with using_config("train", Config.train and self.avg_mean.needs_grad):  # unless frozen
            return F.batch_norm(x, self.gamma, self.beta, self.avg_mean, self.avg_var, eps=self.eps)


class LayerNorm(Layer):
    """`layer_norm` over vectors of length `size`, with a learned scale and shift."""

    def __init__(self, size: int, eps: float = 1e-5) -> None:
        self.eps = eps
        self.gamma = Parameter(np.ones(size, np.float32), name="gamma")
        self.beta = Parameter(np.zeros(size, np.float32), name="beta")

    def forward(self, x: Variable | Array) -> Variable:
        if x.shape[-1:] != self.gamma.shape:
            raise ValueError(f"x of shape {x.shape} holds no vectors of length {len(self.gamma)}")
        return F.layer_norm(x, self.gamma, self.beta, self.eps)


class GroupNorm(Layer):
    """`group_norm`, with its scale and shift. The first input supplies `channels`, if need be."""

    def __init__(self, groups: int, channels: int | None = None, eps: float = 1e-5) -> None:
        self.groups, self.eps = groups, eps
        self.gamma = Parameter(
            None if channels is None else np.ones(channels, np.float32), name="gamma"
        )
        self.beta = Parameter(
            None if channels is None else np.zeros(channels, np.float32), name="beta"
        )

    def forward(self, x: Variable | Array) -> Variable:
        if x.ndim < 2 or (self.gamma.data is not None and x.shape[1:2] != self.gamma.shape):
            raise ValueError(f"x of shape {x.shape} does not have this layer's channels on axis 1")
        if self.gamma.data is None:
            xp = cuda.get_array_module(x)
            self.gamma.data = xp.ones(x.shape[1], np.float32)
            self.beta.data = xp.zeros(x.shape[1], np.float32)
        return F.group_norm(x, self.groups, self.gamma, self.beta, self.eps)
