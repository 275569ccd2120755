"""A U-Net: it shrinks a picture to see all of it, then enlarges it and puts the detail back."""

import numpy as np

from .. import cuda
from .. import functions as F
from ..core import Array, Variable
from ..layers import Conv2d, Deconv2d, EmbedID, Layer, Linear
from .base import Model

FREQUENCIES = np.geomspace(1, 32, 16)  # slow waves tell far angles apart, and fast ones near angles


class Condition(Layer):
    """Makes one vector of a picture's angle and its label, which is -1 if it has none."""

    def __init__(self, size: int, classes: int) -> None:
        self.angle = Linear(size, in_size=2 * len(FREQUENCIES))
        self.label = EmbedID(classes + 1, size)

    def forward(self, angles: Variable | Array, labels: Variable | Array) -> Variable:
        xp = cuda.get_array_module(angles)
        phases = angles.reshape(-1, 1) * xp.asarray(FREQUENCIES, angles.dtype)
        waves = F.concat([F.sin(phases), F.cos(phases)], axis=1)
        return F.silu(self.angle(waves) + self.label(labels + 1))


class ConditionedBlock(Layer):
    """A residual block in which the condition scales and shifts each channel."""

    def __init__(self, channels: int, size: int) -> None:
        self.first = Conv2d(channels, 3, pad=1, in_channels=channels)
        self.second = Conv2d(channels, 3, pad=1, in_channels=channels)
        self.second.W.data *= 0.1  # so that a new block passes x on, almost unchanged
        self.scale, self.shift = Linear(channels, in_size=size), Linear(channels, in_size=size)

    def forward(self, x: Variable, condition: Variable) -> Variable:
        column = (-1, x.shape[1], 1, 1)
        scale, shift = self.scale(condition).reshape(column), self.shift(condition).reshape(column)
        return x + self.second(F.silu(self.first(F.silu(x)) * (1 + scale) + shift))


class UNet(Model):
    """Maps noisy pictures (N, colours, H, W), their angles and their labels to their velocities."""

    def __init__(self, channels: int = 16, classes: int = 10, colours: int = 1) -> None:
        wide, size = 2 * channels, 4 * channels
        self.condition = Condition(size, classes)
        self.enter = Conv2d(channels, 4, stride=2, pad=1, in_channels=colours)
        self.before = ConditionedBlock(channels, size)
        self.down = Conv2d(wide, 2, stride=2, in_channels=channels)
        self.middle = [ConditionedBlock(wide, size) for _ in range(2)]
        self.up = Deconv2d(channels, 2, stride=2, in_channels=wide)
        self.after = ConditionedBlock(channels, size)
        self.leave = Deconv2d(colours, 4, stride=2, pad=1, in_channels=channels)

    def forward(
        self, noisy: Variable | Array, angles: Variable | Array, labels: Variable | Array
    ) -> Variable:
        if noisy.ndim != 4 or noisy.shape[2] % 4 or noisy.shape[3] % 4:
            raise ValueError(f"pictures of shape {noisy.shape} cannot be halved twice")
        condition = self.condition(angles, labels)
        detail = self.before(self.enter(noisy), condition)  # half the size
        x = self.down(detail)  # a quarter
        for block in self.middle:
            x = block(x, condition)
        return self.leave(self.after(self.up(x) + detail, condition))
